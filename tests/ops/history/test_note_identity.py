"""A note is its id: an edit, a restore or a forget reaches that note, and none that only looks like it."""

import re
import shutil

import pytest
from support import holders_of, titles
from support.machines import sync_all

from cm_core import BadInput, Conflict, ContextMemoryError, NotFound

TEMPLATE = "## Who was there\n\n## What we decided in this meeting\n\n## What happens next, and who does it\n\n"
RUNBOOK = "# Runbook {0}\n\n" + "".join(f"{n}. Check the gauge number {n} before you go on.\n\n" for n in range(9))
QUOKKA = "The quokka sleeps under the stairs.\n"
WOMBAT = "A wombat has dug up the lawn again.\n"


@pytest.mark.parametrize("template", ["", TEMPLATE], ids=["empty", "template"])
@pytest.mark.parametrize("is_shared_first", [False, True])
def test_forgetting_a_note_spares_one_that_began_alike(machines, place, template, is_shared_first):
    a, b = machines
    gone = a.jot("Gone.md", QUOKKA, template)
    stays = b.jot("Stays.md", WOMBAT, template)
    if is_shared_first:
        sync_all(a, b)
    assert a.memory.forget(gone).paths == [str(a.folder / "Gone.md"), str(a.folder / "Untitled.md")]
    a.memory.forget(gone, yes=True, copies=True)
    sync_all(a, b, yes=True)
    for machine in machines:
        assert machine.notes() == {"Stays.md": template + WOMBAT}
        assert "wombat" in machine.past_of(stays)
    assert holders_of("quokka", place.folder) == []


def test_a_note_that_is_typed_into_a_shared_empty_file_is_another_note(machines):
    a, b = machines
    a.write("Untitled.md", "")
    sync_all(a, b)
    a.append("Untitled.md", QUOKKA)
    b.append("Untitled.md", WOMBAT)
    a.memory.forget(a.id_of("Untitled.md"), yes=True)
    sync_all(a, b, yes=True)
    assert a.notes() == {"Untitled.md": WOMBAT}
    assert b.notes() == {"Untitled.md": WOMBAT}
    assert a.memory.get(b.id_of("Untitled.md")).content == WOMBAT.strip()


def test_two_notes_at_one_path_both_stay(machines):
    a, b = machines
    a.write("Ideas.md", QUOKKA)
    b.write("Ideas.md", WOMBAT)
    assert "another note at Ideas.md" in " ".join(sync_all(a, b))
    assert sorted(a.notes().values()) == sorted([QUOKKA, WOMBAT])


@pytest.mark.parametrize("has_ids", [True, False])
def test_an_edit_stays_in_its_note_when_a_look_alike_replaces_that(machines, has_ids):
    a, b = machines
    header = "---\nid: doc-{0}\n---\n" if has_ids else ""
    a.write("Runbook staging.md", (header + RUNBOOK).format("staging"))
    sync_all(a, b)
    (a.folder / "Runbook staging.md").unlink()
    production = (header + RUNBOOK).format("production")
    a.write("Runbook production.md", production)
    b.append("Runbook staging.md", QUOKKA)
    sync_all(a, b)
    assert a.read("Runbook production.md") == production
    assert a.read("Runbook staging.md").endswith(QUOKKA)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("change", ["private", "superseded"])
def test_a_note_that_is_renamed_here_and_changed_there_stays_one_note(machines, change, first):
    a, b = machines
    note = a.memory.add("Short.").id
    sync_all(a, b)
    a.move(a.path_of(note), "Renamed.md", adding="\n" + QUOKKA * 20)
    if change == "private":
        b.memory.update(note, private=True)
    else:
        b.memory.add("It is otherwise now.", supersedes=note)
    sync_all(machines[first], machines[1 - first])
    for machine in machines:
        assert [path for path, text in machine.notes().items() if f"id: {note}" in text] == ["Renamed.md"]
        merged = machine.memory.get(note)
        assert "quokka" in merged.content
        assert merged.private == (change == "private")
        assert merged.status == ("active" if change == "private" else "superseded")


def test_an_edit_follows_a_plain_rename_of_a_file_with_no_id(machines):
    a, b = machines
    a.write("Plan.md", QUOKKA)
    sync_all(a, b)
    a.move("Plan.md", "Better name.md")
    b.append("Plan.md", WOMBAT)
    sync_all(a, b)
    assert a.notes() == {"Better name.md": QUOKKA + WOMBAT}


def test_later_versions_of_a_forgotten_note_go_on_the_other_machine(machines, place):
    a, b = machines
    with_id = a.memory.add(QUOKKA).id
    a.write("Plain.md", "The quokka has no header in this file.\n")
    sync_all(a, b)
    b.move(b.path_of(with_id), "Moved.md", adding=WOMBAT)
    b.append("Plain.md", WOMBAT)
    for note in (with_id, a.id_of("Plain.md")):
        a.memory.forget(note, yes=True)
    sync_all(a, b, yes=True)
    assert b.notes() == {}
    assert holders_of("quokka", place.folder) == []
    assert holders_of("wombat", place.folder) == []


def test_what_another_machine_wrote_before_it_deleted_the_note_is_its_past_too(machines, place):
    a, b = machines
    a.write("Plan.md", RUNBOOK)
    sync_all(a, b)
    a.append("Plan.md", WOMBAT)
    b.append("Plan.md", QUOKKA)
    b.remove("Plan.md")
    sync_all(a, b)
    note = a.id_of("Plan.md")
    assert "quokka" in a.past_of(note)
    a.memory.forget(note, yes=True)
    sync_all(a, b, yes=True)
    assert holders_of("quokka", place.folder) == []


def test_a_machine_that_cannot_tell_keeps_the_file_and_says_so(machines):
    a, b = machines
    a.write("Plain.md", QUOKKA)
    sync_all(a, b)
    b.write("Plain.md", WOMBAT)
    a.memory.forget(a.id_of("Plain.md"), yes=True)
    assert "Plain.md was kept" in " ".join(sync_all(a, b, yes=True))
    assert a.notes() == {"Plain.md": WOMBAT}
    assert b.notes() == {"Plain.md": WOMBAT}


def kept_in_the_history(warnings):
    (name,) = set(re.findall(r"was kept in the history as (past-\w+)", " ".join(warnings)))
    return name


def test_a_deleted_note_that_a_machine_cannot_tell_is_named_too(machines, place):
    a, b = machines
    a.write("Plain.md", QUOKKA)
    sync_all(a, b)
    b.write("Plain.md", WOMBAT)
    b.remove("Plain.md")
    a.memory.forget(a.id_of("Plain.md"), yes=True)
    name = kept_in_the_history(sync_all(a, b, yes=True))
    assert "wombat" in a.past_of(name)
    b.memory.forget(name, yes=True)
    sync_all(b, a, yes=True)
    assert holders_of("wombat", a.root, b.root) == []


def test_a_new_text_that_a_sync_has_merged_with_the_note_is_named_too(machines, place):
    a, b = machines
    a.write("Plain.md", QUOKKA)
    sync_all(a, b)
    backup = a.memory.backup(place.folder / "a.zip").path
    a.write("Plain.md", WOMBAT)
    b.append("Plain.md", "It snores.\n")
    sync_all(a, b)
    shutil.rmtree(a.folder)
    a.memory.restore_backup(backup)
    a.memory.forget(a.id_of("Plain.md"), yes=True)
    name = kept_in_the_history(a.sync(remote=str(place.folder / "remote.git"), yes=True).warnings)
    sync_all(a, b, yes=True)
    assert a.notes() == {}
    assert b.notes() == {}
    assert "wombat" in b.past_of(name)
    a.memory.forget(name, yes=True)
    sync_all(a, b, yes=True)
    assert holders_of("wombat", a.root, b.root) == []


def test_a_deleted_copy_is_named_as_it_is_without_the_forgotten_id(machines):
    a, b = machines
    note = a.memory.add(QUOKKA, title="Animal")
    sync_all(a, b)
    b.write("Copy.md", b.read(b.path_of(note.id)) + WOMBAT)
    b.remove("Copy.md")
    a.memory.forget(note.id, yes=True)
    assert "wombat" in a.past_of(kept_in_the_history(sync_all(a, b, yes=True)))


def test_a_later_note_with_the_same_typed_id_is_another(machines):
    a, b = machines
    a.write("First.md", f"---\nid: intro\n---\n{QUOKKA}")
    sync_all(a, b)
    b.move("First.md", "Moved.md", adding="More\n")
    a.memory.forget("intro", yes=True)
    a.write("Second.md", f"---\nid: intro\n---\n{WOMBAT}")
    sync_all(a, b, yes=True)
    b.memory.forget(b.memory.add("Something else").id, yes=True)
    sync_all(b, a, yes=True)
    assert list(b.notes()) == ["Second.md"]
    assert a.memory.get("intro").content == WOMBAT.strip()


def test_an_entity_of_the_same_name_that_the_preview_never_showed_stays(machines):
    a, b = machines
    a.memory.forget(a.memory.entity("Alex", label="Person", content=QUOKKA).id, yes=True)
    other = b.memory.entity("Alex", label="Person", content=WOMBAT)
    assert "was kept" in " ".join(sync_all(a, b, yes=True))
    assert "wombat" in a.memory.get(other.id).content


def test_a_rename_with_an_edit_elsewhere_is_kept_and_named(machines):
    a, b = machines
    a.write("Plain.md", QUOKKA)
    sync_all(a, b)
    b.move("Plain.md", "Other.md", adding=WOMBAT)
    a.memory.forget(a.id_of("Plain.md"), yes=True)
    a.sync(yes=True)
    assert "Other.md was kept" in " ".join(b.sync().warnings)


def test_an_edited_copy_of_a_file_outlives_the_original(machines):
    a, b = machines
    note = a.memory.add(QUOKKA)
    shutil.copy(note.path, a.folder / "Copy.md")
    a.write("Copy.md", a.read("Copy.md").replace(QUOKKA, WOMBAT).replace("quokka", "wombat"))
    sync_all(a, b)
    assert "Copy.md has the same id" in a.memory.forget(note.id).warnings[0]
    assert str(a.folder / "Copy.md") not in a.memory.forget(note.id, yes=True).paths
    sync_all(a, b, yes=True)
    assert list(b.notes()) == ["Copy.md"]
    assert note.id not in b.read("Copy.md")


@pytest.mark.parametrize("first", [0, 1])
def test_a_copy_that_is_forgotten_here_stays_so_when_its_original_is_forgotten_there(machines, place, first):
    a, b = machines
    note = a.memory.add(WOMBAT, title="Animal")
    a.write("Copy.md", a.read(a.path_of(note.id)).replace(WOMBAT, QUOKKA))
    sync_all(a, b)
    a.memory.forget(a.id_of("Copy.md"), yes=True)
    b.memory.forget(note.id, yes=True)
    sync_all(machines[first], machines[1 - first], yes=True)
    assert a.notes() == {}
    assert b.notes() == {}
    assert holders_of("quokka", place.folder) == []


def test_a_copy_that_has_become_a_note_of_its_own_elsewhere_is_named(machines):
    a, b = machines
    note = a.memory.add(QUOKKA)
    sync_all(a, b)
    b.write("Twin.md", b.read(b.path_of(note.id)))
    b.memory.delete(note.id)
    a.memory.forget(note.id, yes=True)
    assert "Twin.md was kept" in " ".join(sync_all(a, b, yes=True))


def test_a_note_that_was_restored_elsewhere_is_forgotten_there_too(machines, place):
    a, b = machines
    a.write("Plan.md", QUOKKA)
    sync_all(a, b)
    note = a.id_of("Plan.md")
    b.append("Plan.md", WOMBAT)
    b.sync()
    a.remove("Plan.md")
    a.memory.restore(note)
    b.memory.forget(note, yes=True)
    sync_all(b, a, yes=True)
    assert holders_of("quokka", place.folder) == []


def other_name(machine, note_id):
    with pytest.raises(ContextMemoryError) as refused:
        machine.memory.restore(note_id)
    return re.search(r"past-\w+", str(refused.value))[0]


@pytest.mark.parametrize("is_deleted_too", [False, True])
def test_a_copy_that_has_inherited_the_id_is_forgotten_without_the_original(machines, place, is_deleted_too):
    a, b = machines
    note = a.memory.add(WOMBAT, title="Animal")
    original = a.path_of(note.id)
    a.write("Copy.md", a.read(original).replace(WOMBAT, QUOKKA))
    a.remove(original)
    sync_all(a, b)
    if is_deleted_too:
        a.memory.delete(note.id)
    assert "wombat" not in a.past_of(note.id)
    assert [note.path for note in a.memory.forget(note.id, yes=True).kept] == [note.path]
    sync_all(a, b, yes=True)
    assert holders_of("quokka", place.folder) == []
    assert b.memory.get(b.memory.restore(note.id).id).content == WOMBAT


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_deleted_note_whose_id_has_gone_to_a_new_file_can_still_be_restored(machines, is_forgotten):
    a, _ = machines
    a.write("Untitled.md", WOMBAT)
    note = a.id_of("Untitled.md")
    a.memory.update(note, append="More")
    a.move("Untitled.md", "First.md")
    a.memory.delete(note)
    a.write("Untitled.md", QUOKKA)
    if is_forgotten:
        a.memory.forget(note, yes=True)
    assert a.memory.restore(other_name(a, note)).path.endswith("First.md")
    assert WOMBAT in a.read("First.md")


def test_a_new_file_in_the_place_of_a_deleted_one_has_a_past_of_its_own(machines):
    a, _ = machines
    a.write("Scratch.md", QUOKKA)
    with_quokka = a.git("rev-parse", "HEAD").strip()
    a.remove("Scratch.md")
    a.write("Scratch.md", WOMBAT)
    note = a.id_of("Scratch.md")
    assert "quokka" not in a.past_of(note)
    restored = a.memory.restore(note, to=with_quokka)
    assert a.read("Scratch.md") == WOMBAT
    assert a.memory.get(restored.id).content == QUOKKA.strip()
    a.memory.forget(note, yes=True)
    assert a.memory.get(restored.id).content == QUOKKA.strip()


def test_the_old_id_of_a_renamed_file_says_where_it_went(machines):
    a, _ = machines
    a.write("Plan.md", QUOKKA)
    old = a.id_of("Plan.md")
    a.move("Plan.md", "Moved.md")
    for request in (a.memory.restore, a.memory.forget):
        with pytest.raises(NotFound, match=f"It is now {a.id_of('Moved.md')}"):
            request(old)


def test_a_confirmation_does_not_reach_a_note_that_has_taken_the_place_of_the_previewed_one(machines):
    a, _ = machines
    a.write("Untitled.md", QUOKKA)
    note = a.id_of("Untitled.md")
    a.memory.forget(note)
    a.move("Untitled.md", "Named.md")
    a.write("Untitled.md", WOMBAT)
    with pytest.raises(Conflict, match="another note than the preview showed"):
        a.memory.forget(note, yes=True)
    assert len(a.notes()) == 2


def test_a_rename_with_an_edit_is_shown_and_can_be_left_out(machines, place):
    a, _ = machines
    a.write("Draft.md", QUOKKA)
    a.move("Draft.md", "Final.md", adding=WOMBAT * 5)
    note = a.id_of("Final.md")
    shown = a.memory.forget(note)
    (earlier,) = shown.included
    assert earlier.path == str(a.folder / "Draft.md")
    assert earlier.path in shown.paths
    with pytest.raises(BadInput, match="not among the copies"):
        a.memory.forget(note, yes=True, keep="note-unknown")
    a.memory.forget(note, yes=True, keep=[earlier.id])
    a.memory.restore(earlier.id)
    assert titles(a.memory.recent()) == ["Draft"]
    assert holders_of("wombat", place.folder) == []


def test_a_probable_earlier_version_leaves_a_living_note_its_past(machines):
    a, b = machines
    a.write("Old.md", QUOKKA)
    sync_all(a, b)
    b.append("Old.md", "A second line that is long enough.\n")
    b.move("Old.md", "New.md", adding=WOMBAT)
    a.write("Old.md", "Something else altogether.\n")
    sync_all(a, b)
    assert a.id_of("Old.md") in [mention.id for mention in a.memory.forget(a.id_of("New.md"), yes=True).mentions]
    assert "quokka" in a.past_of(a.id_of("Old.md"))


def test_an_unchanged_copy_goes_on_a_machine_where_another_note_has_had_its_id(machines, place):
    a, b = machines
    for machine, text in ((a, QUOKKA), (b, WOMBAT)):
        machine.write("Untitled.md", text)
        note = machine.id_of("Untitled.md")
        machine.memory.update(note, append="More")
    b.memory.delete(note)
    a.write("Twin.md", a.read("Untitled.md"))
    a.sync()
    b.sync()
    assert str(a.folder / "Twin.md") in a.memory.forget(note, yes=True).paths
    sync_all(a, b, yes=True)
    assert holders_of("quokka", place.folder) == []


def test_a_look_alike_from_elsewhere_is_not_named_for_the_lines_that_all_of_them_have(machines):
    a, b = machines
    a.write("First.md", RUNBOOK.format("first"))
    a.write("Second.md", RUNBOOK.format("second") + QUOKKA)
    sync_all(a, b)
    b.write("Third.md", RUNBOOK.format("third") + WOMBAT)
    a.memory.forget(a.id_of("Second.md"), yes=True)
    assert "Third.md" not in " ".join(sync_all(a, b, yes=True))


def test_a_save_does_not_tear_another_notes_rename_apart(machines):
    a, _ = machines
    note = a.memory.add(WOMBAT)
    a.write("Plan.md", QUOKKA)
    for old, new in (("Plan.md", "Moved.md"), (a.path_of(note.id), "Animal.md")):
        (a.folder / old).rename(a.folder / new)
    a.memory.update(note.id, append="More")
    assert len(a.memory.history(a.id_of("Moved.md")).changes) == 2


def test_an_original_that_comes_back_beside_its_copy_has_its_past(machines):
    a, _ = machines
    note = a.memory.add(QUOKKA, title="Animal")
    path = a.path_of(note.id)
    text = a.read(path)
    a.write("Copy.md", text.replace(QUOKKA, WOMBAT))
    a.remove(path)
    a.write("Back.md", text + "More\n")
    assert a.path_of(note.id) == "Back.md"
    assert a.memory.history(note.id).changes[-1].summary.startswith("Add")


def test_a_deleted_look_alike_is_only_suggested(machines):
    a, _ = machines
    a.write("Runbook staging.md", RUNBOOK.format("staging") + QUOKKA)
    staging = a.id_of("Runbook staging.md")
    (a.folder / "Runbook staging.md").unlink()
    a.write("Runbook production.md", RUNBOOK.format("production"))
    assert [note.id for note in a.memory.forget(a.id_of("Runbook production.md"), yes=True).kept] == [staging]
    assert "quokka" in a.memory.get(a.memory.restore(staging).id).content


def test_a_restored_backup_obeys_the_tombstones_at_its_first_sync(machines, place):
    a, b = machines
    gone = a.jot("Gone.md", QUOKKA)
    stays = a.jot("Stays.md", WOMBAT)
    sync_all(a, b)
    backup = b.memory.backup(place.folder / "b.zip").path
    a.memory.forget(gone, yes=True)
    a.sync(yes=True)
    shutil.rmtree(b.folder)
    b.memory.restore_backup(backup)
    with pytest.raises(BadInput, match=r"cm sync --remote \S+remote\.git"):
        b.sync()
    assert b.sync(remote=str(place.folder / "remote.git")).pushed
    assert holders_of("quokka", b.root, place.folder / "remote.git") == []
    assert b.memory.get(stays)
