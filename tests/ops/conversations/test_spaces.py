"""A space shows how things stand in it."""

from pathlib import Path

import pytest
from support import cm, ids, run
from support.inbox import block_daemon

from cm_core import BadInput, Memory, NotFound


@pytest.fixture(autouse=True)
def no_daemon(place):
    block_daemon(place.state)


def test_a_space_shows_its_threads_what_changed_and_what_is_due_each_with_its_source(memory):
    said = memory.log("Staging runs on Valkey since Monday, and production follows in May.", conversation="standup")
    memory.log("Thanks, bye!", conversation="standup")
    thread = memory.thread("Valkey", space="Platform", summary="Staging runs on Valkey.", source_ids=[said.id])
    memory.thread(thread.id, resurface="2020-01-01", conversations="retro")
    overdue = memory.add("Renew the certificate.", type="task", parent=thread.id, properties={"due": "2021-01-01"})
    later = memory.add("Order servers.", type="task", properties={"due": "2999-01-01"})
    insight = memory.insight("Staging runs on Valkey since Monday.", source_ids=[said.id])
    memory.add("Buy milk.", type="task", properties={"due": "2021-01-01"})

    space = memory.space("platform", add=[later.id])
    state = space.present_state
    assert state == memory.get(space.id).present_state
    assert [(shown.id, shown.summary_id, shown.is_summary_behind) for shown in state.threads] == [
        (thread.id, thread.summary_id, True)
    ]
    assert ids(state.due) == [overdue.id, thread.id]
    assert set(ids(state.changed)) == {said.id, thread.id, thread.summary_id, overdue.id, later.id, insight.id}
    assert memory.recent(type="space")[0].snippet.startswith("1 thread, 2 due, last changed on ")
    printed = run("get", space.id, "-w", memory.workspace).stdout
    assert all(text in printed for text in (said.id, overdue.id, f"cm reground {thread.summary_id}"))


def test_notes_go_in_and_out_and_a_hand_edit_counts(memory):
    note = memory.add("Deploys run on Tuesdays.")
    space = cm("space", "Platform", "--add", note.id, "-w", memory.workspace)
    assert [entry["id"] for entry in space["present_state"]["changed"]] == [note.id]
    assert memory.space("Process", add=note.id).warnings[0].startswith(f"{note.id} is no longer below {space['id']}")
    assert memory.space("Process", remove=note.id).present_state.changed == []
    Path(note.path).with_name("By hand.md").write_text(f"---\nparent: {space['id']}\n---\nWritten in Obsidian.\n")
    (entry,) = memory.get(space["id"]).present_state.changed
    assert "Written in Obsidian." in entry.text


def test_an_agent_sees_nothing_private_in_a_space(memory):
    hidden = memory.add("Ada earns 90,000.", type="task", private=True, properties={"due": "2021-01-01"})
    partly = memory.add("The door code is <private>4711-abc</private>.")
    space = memory.space("Office", add=[hidden.id, partly.id])
    seen = Memory(memory.workspace, agent=True).get(space.id).present_state
    assert ids(seen.changed) == [partly.id]
    assert seen.due == []
    assert "4711-abc" not in str(seen)


def test_a_large_space_is_cut_and_says_so(memory):
    space = memory.space("Archive")
    for number in range(25):
        Path(space.path).with_name(f"{number}.md").write_text(f"---\nparent: {space.id}\n---\n{'word ' * 500}")
    state = memory.get(space.id).present_state
    assert state.omitted == {"changed": 15}
    assert max(len(entry.text) for entry in state.changed) <= 200


def test_a_wrong_id_changes_nothing(memory):
    note = memory.add("Deploys run on Tuesdays.")
    with pytest.raises(NotFound, match="dec-missing"):
        memory.space("Platform", add=[note.id, "dec-missing"])
    with pytest.raises(NotFound, match="no space"):
        memory.space("spc-missing")
    assert memory.recent(type="space").hits == []
    space = memory.space("Platform")
    with pytest.raises(BadInput, match="own ancestor"):
        memory.space("Platform", add=space.id)
    with pytest.raises(BadInput, match="cannot be taken out"):
        memory.space("Platform", remove=note.id)
