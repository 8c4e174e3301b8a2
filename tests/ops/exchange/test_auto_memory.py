"""After an import, the notes follow Claude Code's auto memory, whose files are only read."""

import json
import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import KEY, contents, first_release, holders_of, run, write
from support.claude_history import folder_for, remember, repository, said_in, topic

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.formats.histories import auto_memory as memory_files
from cm_core.ops.caller import Caller
from cm_core.ops.exchange import auto_memory
from cm_core.text.privacy.private_spans import without_private


@pytest.fixture
def shop(place):
    return repository(place.folder / "shop")


def notes_of(memory):
    return {hit.title: memory.get(hit.id).content.strip() for hit in memory.recent(limit=50)}


def id_of(memory, title):
    return next(hit.id for hit in memory.recent(limit=50) if hit.title == title)


def follow(memory):
    """What a session's start and `cm index` do, without a daemon."""
    auto_memory.follow(Caller.of_task(Home.find(), memory.capture().workspace, "hook").as_agent())


def test_edits_new_files_and_deletions_arrive_and_a_forgotten_file_does_not(place, shop):
    memory = Memory(folder=shop)
    remember(shop, "MEMORY.md", "# Memory\n\n- [Cache](cache.md) — the platypus\n")
    cache = remember(shop, "cache.md", topic("Cache", "It is called platypus."))
    tests = remember(shop, "tests.md", topic("No mocks", f"Use the real API, with {KEY}", "feedback"))
    # Claude Code has deleted the project's transcripts by now, so only the folder's name says whose memory it is.
    assert Memory(folder=place.folder).import_("claude-code", all=True).nodes == 2
    assert memory.get(id_of(memory, "No mocks")).type == "lesson"

    memory.forget(id_of(memory, "Cache"), yes=True)
    cache.rename(cache.with_name("caching.md"))
    write(tests, topic("No mocks", "Use a real database. <private>It is Ada's.</private>"))
    deploys = remember(shop, "deploys.md", "# Deploys\n\nOn Tuesdays.")
    follow(memory)
    write(tests, tests.read_text().replace("real", "true"))
    remember(shop, "caching.md", topic("Cache", "It is still called platypus."))
    before = contents(folder_for(shop))
    follow(memory)
    assert notes_of(memory) == {
        "No mocks": "Use a true database. <private>It is Ada's.</private>",
        "Deploys": "# Deploys\n\nOn Tuesdays.",
    }
    assert contents(folder_for(shop)) == before

    deploys.unlink()
    follow(memory)
    assert memory.import_("claude-code").nodes == 0
    shutil.rmtree(folder_for(shop))
    follow(memory)
    assert list(notes_of(memory)) == ["No mocks"]
    assert not holders_of(KEY, place.home) + holders_of("platypus", place.home)


def test_what_was_noted_while_capture_was_off_stays_out_when_the_file_grows(place, shop):
    memory = Memory(folder=shop)
    file = remember(shop, "plans.md", "Ship in May.\n")
    memory.import_("claude-code")
    memory.capture(False)
    write(file, "Ship in May.\nSell the company.\n")
    memory.capture(True)
    os.utime(write(file, "Ship in June.\nSell the company.\n"), (4e9, 4e9))
    follow(memory)
    assert notes_of(memory) == {"plans": "Ship in June."}
    assert not holders_of("Sell the company", place.home)


def test_a_folder_from_the_settings_is_read_and_one_that_appears_later(place, shop):
    other = repository(place.folder / "other")
    write(shop / ".claude/settings.local.json", json.dumps({"autoMemoryDirectory": "~/brain"}))
    write(place.folder / "user/brain/MEMORY.md", "Prices are in cents.")
    write(other / ".claude/settings.json", json.dumps({"autoMemoryDirectory": str(place.folder / "diary")}))
    write(place.folder / "diary/monday.md", "No memory of Claude Code's.")
    said_in(shop / "src", "Hello")
    said_in(other, "Hello")
    Memory(folder=shop).import_("claude-code", all=True)
    remember(other, "late.md", "Boats float.")
    follow(Memory(folder=other))
    assert notes_of(Memory(folder=shop)) == {"Auto memory": "Prices are in cents."}
    assert notes_of(Memory(folder=other)) == {"late": "Boats float."}


def test_another_machine_neither_deletes_nor_overwrites_the_notes(place, shop):
    memory = Memory(folder=shop)
    cache = remember(shop, "cache.md", "It is in Redis.")
    deploys = remember(shop, "deploys.md", "On Tuesdays.")
    memory.import_("claude-code")
    # As if the workspace had been copied to a machine whose Claude Code has other files.
    (place.home / ".machine").unlink()
    deploys.unlink()
    write(cache, "It is in Valkey.")
    follow(memory)
    texts = sorted(memory.get(hit.id).content.strip() for hit in memory.recent())
    assert texts == ["It is in Redis.", "It is in Valkey.", "On Tuesdays."]


@pytest.mark.thorough
def test_the_notes_that_the_first_release_imported_are_taken_over(place, shop):
    memory = Memory(folder=shop)
    remember(shop, "MEMORY.md", "- [Cache](cache.md)\n")
    cache = remember(shop, "cache.md", topic("Cache", "It is in Redis."))
    remember(shop, "pet.md", topic("Pet", "A platypus."))
    assert run("import", folder_for(shop), cwd=shop, env=first_release.installed()).returncode == 0
    first_id = id_of(memory, "Cache")
    memory.forget(id_of(memory, "Pet"), yes=True)

    memory.import_("claude-code")
    write(cache, topic("Cache", "It is in Valkey."))
    follow(memory)
    assert notes_of(memory) == {"Cache": "It is in Valkey."}
    assert id_of(memory, "Cache") == first_id


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(["fact", "<private>", "</private>", "xy " * 300]), st.integers(1, 90))))
def test_the_two_parts_of_the_index_hold_all_of_it_and_expose_nothing_private(runs):
    lines = []
    for word, count in runs[:6]:
        lines += [word] if "private" in word else [f"{word}{len(lines) + number}" for number in range(count)]
    text = "\n".join(lines)
    loaded, rest = memory_files.parts_of("MEMORY.md", text)
    assert [*loaded.text.splitlines(), *rest.text.splitlines()] == lines
    assert [*without_private(loaded.text).split(), *without_private(rest.text).split()] == without_private(text).split()
    if "private" not in text:
        assert len(loaded.text.splitlines()) <= 200
        assert len(loaded.text) <= 25_000
