"""What `.gitignore` covers stays on its machine, with a history of its own."""

import pytest
from support import holders_of, ids
from support.machines import sync_all

from cm_core import Conflict

QUOKKA = "The quokka sleeps under the stairs."


@pytest.fixture
def local(machines):
    a, _ = machines
    a.append(".gitignore", "journal/\n")
    a.write("journal/Monday.md", f"# The quokka's day\n\n{QUOKKA}\n")
    return a.id_of("journal/Monday.md")


def elsewhere(machines, place):
    sync_all(*machines)
    return holders_of("quokka", machines[1].root, place.folder / "remote.git")


def test_updating_and_deleting_it_reaches_no_remote_and_can_be_undone(machines, local, place):
    a, _ = machines
    shared = a.memory.add("Shared")
    a.memory.relate(shared.id, "documents", local)
    a.memory.update(local, content="The quokka has moved out.")
    a.memory.delete(local)
    assert elsewhere(machines, place) == []
    a.memory.restore(local)
    assert ids(a.memory.get(local).relations) == [shared.id]
    first = next(change for change in a.memory.history(local, diff=True).changes if f"+{QUOKKA}" in change.diff)
    a.memory.restore(local, to=first.commit)
    assert QUOKKA in a.read("journal/Monday.md")
    assert elsewhere(machines, place) == []
    assert a.memory.status().uncommitted == 0


def test_a_canvas_stays_here_too(machines, local, place):
    machines[0].write("journal/Board.canvas", f'{{"nodes": [{{"text": "{QUOKKA}"}}]}}')
    assert elsewhere(machines, place) == []
    assert machines[0].memory.status().uncommitted == 0


def test_forget_erases_its_local_history(machines, local, place):
    a, _ = machines
    a.memory.update(local, content="Nothing any more")
    a.memory.forget(local, yes=True)
    assert holders_of("quokka", place.folder) == []


def test_a_note_that_is_ignored_before_its_first_sync_stays_here_with_its_past(machines, place):
    a, _ = machines
    note = a.memory.add(QUOKKA, title="Mine, " + "and long " * 5 + "about the quokka" + ", and longer" * 9)
    a.memory.update(note.id, content="The quokka has moved out.")
    kept = a.memory.add("Shared")
    a.append(".gitignore", f"{note.id}*\n")
    assert elsewhere(machines, place) == []
    assert machines[1].memory.get(kept.id)
    assert QUOKKA in a.past_of(note.id)


def test_ignoring_a_shared_note_leaves_each_machine_its_file(machines, place):
    a, b = machines
    a.write("Plan.md", "Shared so far\n")
    sync_all(a, b)
    a.append(".gitignore", "Plan.md\n")
    a.append("Plan.md", QUOKKA)
    assert "Plan.md is in .gitignore now" in " ".join(sync_all(a, b))
    assert elsewhere(machines, place) == []
    assert b.read("Plan.md") == "Shared so far\n"


def test_it_is_shared_once_it_is_no_longer_ignored(machines, local):
    a, b = machines
    a.write(".gitignore", a.read(".gitignore").replace("journal/\n", ""))
    sync_all(a, b)
    assert QUOKKA in b.read("journal/Monday.md")


def test_it_is_not_merged_into_a_shared_note(machines, local):
    a, _ = machines
    with pytest.raises(Conflict, match="gitignore"):
        a.memory.merge(a.memory.add("Shared").id, local)


def test_it_is_restored_to_an_ignored_path_when_its_own_is_taken(machines, local, place):
    a, _ = machines
    a.memory.update(local, append="More")
    a.memory.delete(local)
    a.write("journal/Monday.md", "---\nid: note-another\n---\nAnother Monday\n")
    assert "/journal/" in a.memory.restore(local).path
    assert elsewhere(machines, place) == []


@pytest.mark.parametrize("first", [0, 1])
def test_a_note_that_is_ignored_here_and_edited_there_leaves_no_two_files_with_one_id(machines, place, first):
    a, b = machines
    note = a.memory.add("Shared so far")
    sync_all(a, b)
    a.append(".gitignore", "Mine.md\n")
    a.move(a.path_of(note.id), "Mine.md", adding=QUOKKA)
    a.memory.update(note.id, private=True)
    b.memory.update(note.id, append="From there")
    sync_all(machines[first], machines[1 - first])
    assert a.memory.get(a.id_of("Mine.md")).conflict_of == note.id
    assert "From there" in a.memory.get(note.id).content
    assert a.agent.recent(all=True).hits == []
    assert elsewhere(machines, place) == []


@pytest.mark.parametrize("has_own_commits", [False, True])
def test_a_pattern_that_arrives_with_a_rename_leaves_no_two_files_with_one_id(machines, has_own_commits):
    a, b = machines
    a.write("Plan.md", "---\nid: ref-abcdef\n---\nShared so far\n")
    sync_all(a, b)
    a.move("Plan.md", "Renamed.md", adding="From there\n")
    a.append(".gitignore", "Plan.md\n")
    if has_own_commits:
        b.write("Other.md", "Something else\n")
    sync_all(a, b)
    assert b.path_of("ref-abcdef") == "Renamed.md"
    assert "id: ref-abcdef" not in b.read("Plan.md")
    assert b.memory.get(b.id_of("Plan.md")).conflict_of == "ref-abcdef"
    assert "Plan.md" not in a.notes()


def test_a_note_that_is_ignored_here_and_renamed_there_stays_there(machines):
    a, b = machines
    a.write("Plan.md", "Shared so far\n")
    sync_all(a, b)
    a.append(".gitignore", "Plan.md\n")
    b.move("Plan.md", "Renamed.md")
    sync_all(a, b)
    assert b.notes() == {"Renamed.md": "Shared so far\n"}
