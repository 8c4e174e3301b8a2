"""Searches run side by side, and each still sees what was saved before it."""

import threading
from concurrent.futures import ThreadPoolExecutor

from support import ids

from cm_core import Memory

SEARCHERS = 6


def test_saves_and_privacy_count_at_once_while_others_search(live):
    lasting = live.add("The cache holds 2 GB.")
    live.log("The cache is full.", conversation="c")
    agent = Memory(agent=True)
    is_over = threading.Event()

    def keep_searching():
        while not is_over.is_set():
            results = agent.search("cache")
            assert lasting.id in ids(results)
            assert not results.warnings

    with ThreadPoolExecutor(SEARCHERS) as threads:
        searchers = [threads.submit(keep_searching) for _ in range(SEARCHERS)]
        try:
            for animal in ("quokka", "zebra", "penguin"):
                note = live.add(f"The {animal} has its own cache.")
                best = agent.search(animal, kind="note").hits[0]
                assert best.id == note.id
                assert {"keyword", "vector"} <= set(best.channels)
                live.update(note.id, private=True)
                assert note.id not in ids(agent.search(animal))
        finally:
            is_over.set()
        for searcher in searchers:
            searcher.result()
