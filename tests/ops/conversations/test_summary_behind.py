"""A thread's summary is marked as behind when a conversation joins the thread."""

from pathlib import Path

import pytest
from support import run
from support.inbox import block_daemon
from support.machines import sync_all


@pytest.fixture
def thread(memory, place):
    block_daemon(place.state)
    return summarised_thread(memory)


def summarised_thread(memory):
    said = memory.log("Staging runs on Valkey since Monday.", conversation="standup")
    memory.log("Production moved to Valkey on 4 May.", conversation="retro", id="1")
    memory.thread("Move to Valkey", conversations="kickoff", resurface="2020-01-01")
    return memory.thread("Move to Valkey", summary="Staging runs on Valkey.", source_ids=[said.id])


def test_a_summary_covers_what_its_thread_had_when_it_was_written(memory, thread):
    assert thread.conversations == ["kickoff", "standup"]
    assert thread.summary_behind == []
    assert memory.get(thread.summary_id).needs_regrounding is None


def test_the_mark_and_the_way_to_renew_are_shown_wherever_the_summary_is(memory, thread):
    assert memory.thread(thread.id, conversations="retro").summary_behind == ["retro"]
    renewal = f"cm reground {thread.summary_id}"
    assert "retro" in memory.get(thread.summary_id).needs_regrounding
    assert [hit.status for hit in memory.search("Valkey", type="summary")] == ["needs_regrounding"]
    assert any(renewal in problem.message for problem in memory.status().problems)
    assert renewal in memory.context().text
    assert renewal in memory._briefing("session", is_new=True)[0]
    memory.thread(thread.id, resurface="")
    assert renewal in memory.context("Staging runs on Valkey").text
    memory.update(thread.summary_id, relevance="critical")
    assert renewal in memory.context().text
    for arguments in (["get", thread.summary_id], ["search", "Staging", "--type", "summary"], ["thread"]):
        assert renewal in run(*arguments, "-w", memory.workspace).stdout


def test_a_hand_edit_sets_the_mark_and_another_clears_it(memory, thread):
    file = Path(memory.get(thread.id).path)
    original = file.read_text()
    file.write_text(original.replace("kickoff, ", "kickoff, retro, "))
    assert "retro" in memory.get(thread.summary_id).needs_regrounding
    file.write_text(original)
    assert memory.get(thread.summary_id).needs_regrounding is None


def test_renewing_shows_and_cites_the_new_conversation_and_clears_the_mark(memory, thread):
    memory.thread(thread.id, conversations=["retro", "not-on-this-machine"])
    assert "retro#1" in [message.id for message in memory.reground(thread.summary_id).messages]
    renewed = memory.reground(thread.summary_id, "Production moved to Valkey on 4 May.")
    assert "retro#1" in memory.get(renewed.id).source_ids
    assert memory.get(renewed.id).needs_regrounding is None
    assert memory.thread(thread.id).summary_behind == []
    assert memory.status().problems == []


def test_a_long_conversation_adds_only_its_closest_messages(memory, thread):
    memory.log("Valkey needs more memory on staging.", conversation="long", id="first")
    for number in range(20):
        memory.log(f"Lunch order {number}.", conversation="long")
    renewed = memory.thread(thread.id, conversations="long", summary="Staging runs on Valkey, and needs more memory.")
    source_ids = memory.get(renewed.summary_id).source_ids
    assert "long#first" in source_ids
    assert len(source_ids) == 13


@pytest.mark.thorough
def test_a_conversation_that_joins_on_another_machine_counts_after_a_sync(machines):
    a, b = machines
    for machine in machines:
        block_daemon(machine.root / "state")
    thread = summarised_thread(a.memory)
    sync_all(a, b)
    b.memory.thread(thread.id, conversations="retro")
    sync_all(b, a)
    assert a.memory.threads().threads[0].summary_behind == ["retro"]
