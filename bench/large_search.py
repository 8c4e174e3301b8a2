"""Measures searches in large homes. The homes take turns, and none is asked the same question twice."""

import json
import random
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from http.client import HTTPConnection
from itertools import islice
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any

import numpy as np

from bench import datasets, synthetic
from bench.large_home import TOKEN, LargeHome, await_quiet
from bench.measuring import milliseconds, print_row
from bench.processes import megabytes
from cm_core import Memory
from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.index.vector_copy import VectorCopy
from cm_core.providers.local.embedder import Embedder
from cm_core.search.documents import Floats, chunk_key
from cm_core.search.ranking import unit

_WARM_UP = "Warming up"
_UNFILTERED_QUESTIONS = 400
_FILTERED_QUESTIONS = 100
_FILTERS: dict[str, dict[str, Any]] = {"A third of the notes": {"type": "bug"}, "1% of the notes": {"tag": "team7"}}
_LONG_QUERIES = 40
_PARAGRAPHS_PER_LONG_QUERY = 4

# The recall is the share of the exact best 50 among the index's best 100, as a search asks for them.
_EXACT_BEST = 50
_INDEX_BEST = 100
_RECALL_QUESTIONS = 100
_VECTORS_PER_STEP = 10_000

_ROUNDS = 3
# How many questions each version gets in a round, by the number of clients.
_QUESTIONS_PER_ROUND = {1: 20, 32: 180}


def latency(data: Path, homes: Mapping[int, LargeHome]) -> None:
    """Prints how long searches take in homes with these numbers of chunks, the smallest first."""
    memories = [home.memory() for home in homes.values()]
    pids = []
    first_seconds = []
    for home, memory in zip(homes.values(), memories, strict=True):
        began = time.perf_counter()
        pids.append(home.pid())
        memory.search(_WARM_UP)
        first_seconds.append(time.perf_counter() - began)
        await_quiet(pids[-1])

    print_row("p50 / p95, ms", *[f"{size:,} chunks" for size in homes], "p95, the last against the one before")
    questions = iter(_questions(data))
    _print_times("No filter", memories, islice(questions, _UNFILTERED_QUESTIONS), {})
    for name, options in _FILTERS.items():
        _print_times(name, memories, islice(questions, _FILTERED_QUESTIONS), options)
    _print_times("A query of four paragraphs", memories, _long_queries(data), {})
    print_row("From the daemon's start to its first answer, s", *[f"{seconds:.1f}" for seconds in first_seconds], "")
    print_row("The daemon's memory, MB", *[megabytes(pid, "VmRSS") for pid in pids], "")


def recall(data: Path, home: LargeHome, model: Path) -> float:
    """Puts the home's vectors into the structure that the daemon searches, and compares that with an exact scan."""
    embedder = Embedder(Settings(embedder_model=str(model)), Home.find().cache, lambda step: None)
    queries = np.stack([embedder.query(question) for question in _questions(data)[:_RECALL_QUESTIONS]])
    copy = VectorCopy(synthetic.DIMENSIONS, 0, 0)
    exact_cosines = []
    # Each step's vectors are put in as one document, whose centroid plays no part here.
    for number, vectors in enumerate(_stored_vectors(home), 1):
        copy.add(chunk_key(number, 0) + np.arange(len(vectors)), vectors, unit(vectors[:1]))
        exact_cosines.append(queries @ vectors.T)
    copy.update_index()
    shares = []
    for query, cosines in zip(queries, np.hstack(exact_cosines), strict=True):
        steps, positions = np.divmod(np.argpartition(cosines, -_EXACT_BEST)[-_EXACT_BEST:], _VECTORS_PER_STEP)
        exact = {chunk_key(step + 1, position) for step, position in zip(steps, positions, strict=True)}
        returned = {key for key, _ in copy.nearest(query, _INDEX_BEST)}
        shares.append(len(exact & returned) / len(exact))
    return mean(shares)


def throughput(data: Path, commit: str, earlier: LargeHome, current: LargeHome) -> None:
    """Prints how many searches a second `cm serve` answers, at an earlier commit and now."""
    questions = iter(_questions(data))
    with ExitStack() as stack:
        addresses = [stack.enter_context(home.served()) for home in (earlier, current)]
        for home, address in zip((earlier, current), addresses, strict=True):
            _is_answered(address, _WARM_UP)
            await_quiet(home.pid())
        print_row("Clients of `cm serve`", f"Searches a second, {commit}", "Now", "Ratio", "Errors, then / now")
        for clients, count in _QUESTIONS_PER_ROUND.items():
            seconds = dict.fromkeys(addresses, 0.0)
            errors = dict.fromkeys(addresses, 0)
            for _ in range(_ROUNDS):
                batch = list(islice(questions, count))
                for address in addresses:
                    with ThreadPoolExecutor(clients) as threads:
                        began = time.perf_counter()
                        answered = list(threads.map(partial(_is_answered, address), batch))
                    seconds[address] += time.perf_counter() - began
                    errors[address] += answered.count(False)
            before, now = [_ROUNDS * count / seconds[address] for address in addresses]
            error_counts = " / ".join(str(errors[address]) for address in addresses)
            print_row(clients, f"{before:.1f}", f"{now:.1f}", f"{now / before:.2f}", error_counts)


def _questions(data: Path) -> list[str]:
    """Shuffled, since the data set has all questions about one subject in a row."""
    texts = sorted({question.text for question in datasets.xquad(data, "en", "en").questions})
    random.Random(1).shuffle(texts)
    return texts


def _long_queries(data: Path) -> Iterator[str]:
    paragraphs = list(datasets.xquad(data, "en", "en").texts.values())
    chance = random.Random(1)
    for _ in range(_LONG_QUERIES):
        yield "\n\n".join(chance.sample(paragraphs, _PARAGRAPHS_PER_LONG_QUERY))


def _print_times(name: str, memories: list[Memory], queries: Iterator[str], options: dict[str, Any]) -> None:
    times: dict[Memory, list[float]] = {memory: [] for memory in memories}
    for turn, query in enumerate(queries):
        # Whichever goes second finds this process warm.
        for memory in memories if turn % 2 == 0 else reversed(memories):
            times[memory].append(milliseconds(partial(_search, memory, query, options)))
    slow_times = [quantiles(taken, n=20)[-1] for taken in times.values()]
    cells = [f"{median(taken):.1f} / {slow:.1f}" for taken, slow in zip(times.values(), slow_times, strict=True)]
    ratio = f"{slow_times[-1] / slow_times[-2]:.2f}" if len(memories) > 1 else ""
    print_row(name, *cells, ratio)


def _search(memory: Memory, query: str, options: dict[str, Any]) -> None:
    if warnings := memory.search(query, **options).warnings:
        raise SystemExit(f"This was no full search: {warnings[0]}")


def _stored_vectors(home: LargeHome) -> Iterator[Floats]:
    home.pid()
    with home.connect() as server, server.cursor("vectors", binary=True) as cursor:
        cursor.execute("SELECT halfvec_send(embedding) FROM context_memory.vectors")
        while rows := cursor.fetchmany(_VECTORS_PER_STEP):
            halves = np.frombuffer(b"".join(vector for (vector,) in rows), ">f2").reshape(len(rows), -1)
            # Each begins with a header.
            yield halves[:, -synthetic.DIMENSIONS :].astype(np.float32)


def _is_answered(address: str, query: str) -> bool:
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with closing(HTTPConnection(address, timeout=120)) as client:
        client.request("POST", "/api/retrieval/search", json.dumps({"query": query}), headers)
        reply = json.load(client.getresponse())
    return bool(reply.get("hits")) and not reply["warnings"]
