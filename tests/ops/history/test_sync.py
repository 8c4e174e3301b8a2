"""Two machines exchange notes through a remote."""

from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import KEY, contents, folder_of, git, holders_of, ids, temporary_place, titles, write

from cm_core import BadInput, Conflict, Memory, StoreError, Unavailable
from cm_core.model import relations
from cm_core.store.history import merge_notes
from cm_core.text.markdown import header


@pytest.fixture
def remote(place):
    git(place.folder, "init", "--bare", "remote.git")
    return place.folder / "remote.git"


@pytest.fixture
def second(place, monkeypatch):
    with temporary_place() as other:
        yield other


@pytest.fixture
def pair(memory, second, remote, place, monkeypatch):
    """Two homes that have met once, and a note that both have."""
    second.enter(monkeypatch)
    there = Memory("project")
    place.enter(monkeypatch)
    note = memory.add("Line one\n\nLine two\n\nLine three", title="Shared", tags="a,b")
    memory.sync(remote=str(remote))
    there.sync(remote=str(remote))
    return memory, there, note.id


def shared_files(memory):
    files = contents(folder_of(memory))
    return {path: content for path, content in files.items() if path.parts[0] not in (".git", ".cm")}


def sync_all(here, there):
    """Syncs until both have the same files. Returns the ids of the notes that were in conflict."""
    results = [here.sync(), there.sync(), here.sync()]
    assert shared_files(here) == shared_files(there)
    assert not any(b"<<<<<<<" in data for data in shared_files(here).values())
    assert git(folder_of(here), "rev-parse", "HEAD") == git(folder_of(there), "rev-parse", "HEAD")
    assert git(folder_of(here), "status", "--porcelain") == ""
    assert git(folder_of(there), "status", "--porcelain") == ""
    return list(chain.from_iterable(result.conflicts for result in results))


def test_a_machine_that_joins_keeps_its_notes(memory, remote, place):
    other = Memory("laptop")
    memory.add("From the desk")
    other.add("From the laptop")
    memory.sync(remote="remote.git")
    other.sync(remote=f"file://{remote}")
    assert sync_all(memory, other) == []
    assert sorted(titles(other.recent())) == ["From the desk", "From the laptop"]


def test_offline_work_on_notes_tags_relations_and_other_lines_never_conflicts(pair):
    here, there, shared = pair
    here.update(shared, content="Line 1\n\nLine two\n\nLine three", add_tags="here", remove_tags="a", relevance="high")
    there.update(shared, content="Line one\n\nLine two\n\nLine 3", add_tags="there", confidence="low")
    added = []
    for memory, name in ((here, "here"), (there, "there")):
        added += [memory.add(f"Written {name}").id, memory.entity("Ada", label="Person", properties={name: "yes"}).id]
        for other in added[-2:]:
            memory.relate(shared, "documents", other)
    assert sync_all(here, there) == []
    note = here.get(shared)
    assert note.content == "Line 1\n\nLine two\n\nLine 3"
    assert sorted(note.tags) == ["b", "here", "there"]
    assert note.relevance == "high"
    assert note.confidence == "low"
    assert sorted(ids(note.relations)) == sorted(set(added))
    assert here.get(added[1]).properties == {"label": "Person", "here": "yes", "there": "yes"}


def test_two_appended_paragraphs_both_stay_and_an_edit_follows_a_rename(pair):
    here, there, shared = pair
    here.update(shared, append="Here")
    Path(here.get(shared).path).rename(folder_of(here) / "Renamed.md")
    there.update(shared, append="There")
    assert sync_all(here, there) == []
    note = there.get(shared)
    assert note.content.endswith("three\n\nThere\n\nHere")
    assert note.path.endswith("/Renamed.md")
    assert there.status().nodes == 1


def test_edits_of_the_same_line_become_two_notes(pair):
    here, there, shared = pair
    here.update(shared, content="Ours")
    there.update(shared, content="Theirs")
    assert sync_all(here, there) == [shared]
    notes = [here.get(hit.id) for hit in here.recent()]
    assert {(note.content, note.conflict_of) for note in notes} == {("Theirs", None), ("Ours", shared)}
    (copy,) = (note for note in notes if note.conflict_of)
    assert f"cm merge {shared} {copy.id}" in there.status().problems[0].message
    here.merge(shared, copy.id)
    assert sync_all(here, there) == []
    assert there.status().problems == []


def test_an_edit_outlives_a_deletion_on_the_other_side(pair):
    here, there, shared = pair
    other = here.add("Other").id
    here.relate(other, "fixes", shared)
    sync_all(here, there)
    here.delete(shared)
    there.update(shared, append="Still needed")
    sync_all(here, there)
    assert ids(here.get(shared).relations) == [other]
    assert "Still needed" in here.get(shared).content


def test_a_file_that_is_not_committed_is_not_overwritten(pair):
    here, there, shared = pair
    here.update(shared, append="More")
    here.sync()
    file = Path(there.get(shared).path)
    write(file, file.read_text() + KEY)
    with pytest.raises(Conflict, match="not committed"):
        there.sync()
    assert KEY in file.read_text()


def test_a_forgotten_note_does_not_come_back_and_leaves_the_other_home(pair, place, second, remote):
    here, there, shared = pair
    secret = here.add("The quokka sleeps", title="Zanzibar").id
    here.relate(shared, "documents", secret, note="quokka")
    sync_all(here, there)
    there.update(secret, append="A quokka, again")
    pushed = there.add("Pushed by the other")
    there.sync()
    there.update(secret, append="The quokka, offline")
    offline = there.add("Written offline")
    there.index()
    here.forget(secret, yes=True)
    before = git(remote, "rev-parse", "main")
    held = here.sync()
    assert not held.pushed
    assert "--yes" in held.warnings[0]
    assert git(remote, "rev-parse", "main") == before
    assert holders_of("quokka", place.home) == []
    assert here.get(pushed.id)
    assert here.sync(yes=True).pushed
    assert sync_all(here, there) == []
    assert holders_of("quokka", place.folder, second.folder) == []
    assert holders_of("Zanzibar", place.folder, second.folder) == []
    assert set(ids(here.recent())) == {shared, pushed.id, offline.id}
    assert git(folder_of(here), "log", "--format=%s").count(f"Add {shared}") == 1


def test_a_missing_or_foreign_remote_is_a_clear_error(memory, place):
    memory.add("Text")
    with pytest.raises(BadInput, match="--remote"):
        memory.sync()
    with pytest.raises(Unavailable, match=r"nowhere\.git"):
        memory.sync(remote="nowhere.git")
    code = write(place.folder / "code/main.py", "").parent
    for command in (["init"], ["add", "."], ["commit", "-m", "Code"]):
        git(code, *command)
    with pytest.raises(StoreError, match="other than a workspace"):
        memory.sync(remote=str(code))
    assert git(folder_of(memory), "remote") == ""


targets = st.sets(st.sampled_from("abcdef"))


@given(targets, targets, targets)
def test_relations_and_tags_merge_as_sets(base, ours, theirs):
    expected = (ours & theirs) | (ours - base) | (theirs - base)
    lists = [relations.render([{"relation": "fixes", "to": to} for to in side]) or b"" for side in (base, ours, theirs)]
    assert {
        entry["to"] for entry in merge_notes.merge_relations(*(relations.parse(d.decode()) for d in lists))
    } == expected
    texts = [f"---\nid: x # stays\ntags: [{', '.join(sorted(side))}]\n---\nBody\n" for side in (base, ours, theirs)]
    merged, is_whole = merge_notes.merge_texts(*texts, None)
    assert is_whole
    assert set(header.read(merged).values["tags"]) == expected
    assert "# stays" in merged


values = st.dictionaries(st.sampled_from(["title", "rating", "place"]), st.sampled_from(["1.10", "'x'", "\n  deep: 1"]))


@given(values, values, values)
def test_a_header_merge_loses_no_change_silently(base, ours, theirs):
    texts = [
        "---\nid: x\n" + "".join(f"{k}: {v}\n" for k, v in side.items()) + "---\n" for side in (base, ours, theirs)
    ]
    merged, is_whole = merge_notes.merge_texts(*texts, None)
    for side in (ours, theirs) if is_whole else (ours,):
        assert all(f"{key}: {value}\n" in merged for key, value in side.items() if base.get(key) != value)


def test_another_persons_file_of_the_same_name_is_not_erased(pair):
    here, there, _ = pair
    for memory, text in ((here, "The quokka"), (there, "Buy bread")):
        write(folder_of(memory) / "Todo.md", text)
    here.forget(here.neighbors("Todo").id, yes=True)
    here.sync()
    sync_all(here, there)
    assert (folder_of(here) / "Todo.md").read_text() == "Buy bread"


@pytest.mark.parametrize("mover", [0, 1])
def test_a_forgotten_file_with_no_id_is_recognised_after_a_rename(pair, place, second, mover):
    here, there, _ = pair
    write(folder_of(here) / "Diary.md", "The quokka sleeps.\n")
    sync_all(here, there)
    (folder_of(pair[mover]) / "Diary.md").rename(folder_of(pair[mover]) / "Journal.md")
    there.sync()
    here.forget(here.neighbors("Diary" if mover else "Journal").id, yes=True)
    here.sync(yes=True)
    sync_all(here, there)
    assert holders_of("quokka", place.folder, second.folder) == []


def test_the_other_version_keeps_a_correction_and_is_forgotten_with_its_note(pair, place, second):
    here, there, shared = pair
    here.update(shared, content="One quokka")
    there.update(shared, content="Two quokkas", private=True)
    new = there.add("None", supersedes=shared)
    here.sync()
    there.sync()
    assert ids(there.recent()) == [new.id]
    here.forget(shared, yes=True)
    here.sync(yes=True)
    sync_all(here, there)
    assert holders_of("quokka", place.folder, second.folder) == []


def test_a_plain_git_pull_does_not_revive_a_forgotten_note(pair, place, second):
    here, there, _ = pair
    secret = here.add("The quokka").id
    sync_all(here, there)
    here.forget(secret, yes=True)
    here.sync(yes=True)
    git(folder_of(there), "pull", "--no-rebase", "--no-edit", "origin", "main")
    there.sync(yes=True)
    sync_all(here, there)
    assert holders_of("quokka", place.folder, second.folder) == []


def test_an_edit_with_an_addition_merges_and_so_does_one_entity_made_twice(pair):
    here, there, shared = pair
    here.update(shared, content="Line 1\n\nLine two\n\nLine three\n\nHere")
    there.update(shared, append="There")
    ada = here.entity("Ada", content="Likes tea.").id
    there.entity("ada", content="Likes maths.")
    assert sync_all(here, there) == []
    assert here.get(shared).content == "Line 1\n\nLine two\n\nLine three\n\nThere\n\nHere"
    assert here.get(ada).content == "Likes maths.\n\nLikes tea."


def test_dialogue_goes_only_to_its_own_remote_and_forgetting_follows(pair, place, second, remote):
    here, there, _ = pair
    here.log("The quokka sleeps", conversation="chat", id="1", at="2026-01-01T10:00:00")
    there.log("Good to know", conversation="chat", id="2", at="2026-01-01T10:01:00")
    here.sync()
    assert holders_of("quokka", remote) == []
    git(place.folder, "init", "--bare", "dialogue.git")
    for memory in (here, there, here):
        memory.sync(dialogue_remote=str(place.folder / "dialogue.git"))
    assert ids(here.messages("chat").messages) == ["chat#1", "chat#2"]
    assert ids(there.messages("chat").messages) == ["chat#1", "chat#2"]
    there.forget("chat#1", yes=True)
    here.log("Written offline", conversation="chat", id="3")
    assert not there.sync().pushed
    for memory in (there, here, there):
        assert memory.sync(yes=True).pushed
    assert ids(here.messages("chat").messages) == ["chat#2", "chat#3"]
    assert ids(there.messages("chat").messages) == ["chat#2", "chat#3"]
    assert holders_of("quokka", place.folder, second.folder) == []


def test_two_versions_of_a_summary_are_marked_and_not_merged(pair):
    here, there, shared = pair
    first = here.insight("Line one", [shared]).id
    sync_all(here, there)
    ours = here.reground(first, "Line two").id
    theirs = there.reground(first, "Line three").id
    sync_all(here, there)
    assert theirs in here.get(ours).needs_regrounding
    assert here.get(ours).content == "Line two"
    last = here.reground(ours, "Line two and line three")
    assert ids(here.recent(type="insight")) == [last.id]
    assert here.status().problems == []
