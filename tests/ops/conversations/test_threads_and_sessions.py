"""Threads, spaces and sessions, which group conversations."""

from support import folder_of, ids, titles, write
from support.samples import log_standup


def test_a_persons_own_session_note_is_not_hidden(memory):
    write(folder_of(memory) / "Therapy.md", "---\ntype: session\n---\nText")
    assert titles(memory.recent()) == ["Therapy"]


def test_threads_spaces_candidates_and_versioned_summaries(memory):
    sources = log_standup(memory)
    thread = memory.thread("Release day", conversations="planning", space="Process", resurface="2020-01-01")
    first = memory.thread(
        "release day", summary="We move it to Tuesday.", source_ids=sources[:1], state="Waiting for Ada"
    )
    second = memory.thread(thread.id, summary="Tuesday: support has 2 people on Friday.", source_ids=sources[1:])
    assert second.id == thread.id
    assert second.state == "waiting-for-ada"
    assert second.conversations == ["planning", "standup"]
    assert ids(memory.get(first.summary_id).superseded_by) == [second.summary_id]
    assert memory.get(second.summary_id).source_ids == sources
    candidate = memory.thread("Support rota", conversations="standup", candidate=True)
    assert ids(memory.threads(conversation="standup").threads) == [thread.id]
    assert ids(memory.threads(space="process", due=True).threads) == [thread.id]
    assert candidate.id not in ids(memory.recent())
    memory.thread(candidate.id, confirm=True)
    assert len(memory.threads(conversation="standup").threads) == 2
    assert "/nodes/" in memory.get(candidate.id).path
    memory.thread(thread.id, state="closed")
    assert memory.threads(due=True).threads == []
    assert not memory.space("process").created


def test_a_sessions_end_writes_a_checkpoint_and_closes_no_thread(memory):
    memory.session("monday", conversations="standup")
    sources = log_standup(memory)
    thread = memory.thread("Release day", conversations="standup")
    assert memory.intent("standup", "Pick a day").id == memory.intent("standup", "Pick the release day").id
    ended = memory.session("monday", conversations="review", end=True)
    checkpoint = memory.get(ended.checkpoint)
    assert ended.conversations == ["standup", "review"]
    assert checkpoint.source_ids == sources
    assert ended.ended
    assert "release to Tuesday" in checkpoint.content
    assert thread.id in checkpoint.content
    assert memory.threads().threads[0].state == "open"
    handoff = memory.get(memory.handoff("Tell support.", sources, kind="action", reference="OPS-1").id)
    assert handoff.source_ids == sources
    assert handoff.properties == {"handoff": "action", "reference": "OPS-1"}
