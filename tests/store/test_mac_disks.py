"""Names in two spellings, on a disk that takes them for one and on one that does not. And a Mac's way to sync."""

import fcntl
import os
import unicodedata
from types import SimpleNamespace

import pytest
from support import folder_of, git, write
from support.platforms import mac_disk
from watchdog import events

from cm_core import Conflict, Memory
from cm_core.config.home import Home
from cm_core.daemon.indexer import file_events
from cm_core.daemon.indexer.watcher import Watcher
from cm_core.store.catalog.catalog import open_catalog
from cm_core.store.workspace import Workspace, names

COMPOSED = "Bücher/Café.md"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)
TEXT = "The quokka sleeps under the stairs.\n"


def committed_notes(folder):
    paths = git(folder, "ls-tree", "-r", "-z", "--name-only", "HEAD").split("\0")
    return [path for path in paths if path.endswith(".md")]


def test_an_event_in_either_spelling_means_the_one_note(memory, monkeypatch):
    folder = folder_of(memory)
    mac_disk.pretend(monkeypatch, folder)
    write(folder / DECOMPOSED, TEXT)
    with open_catalog(Workspace.open(Home.find(), "project")) as catalog:
        catalog.refresh()
        for path in (COMPOSED, DECOMPOSED):
            catalog.refresh([path])
            assert [entry.path for entry in catalog.entries()] == [COMPOSED]
        (folder / DECOMPOSED).unlink()
        catalog.refresh([DECOMPOSED])
        assert not list(catalog.entries())


def test_an_event_reaches_a_vault_whose_path_was_typed_in_another_spelling():
    asked = []
    workspace = SimpleNamespace(roots=lambda: {".vault/": "/Users/jürgen/Vault"})
    mirror = SimpleNamespace(has_messages=False, workspace=workspace, reconcile=asked.append)
    file_events.pass_to(mirror, "/Users/ju\u0308rgen/Vault/a/b.md", False)
    file_events.pass_to(mirror, "/Users/ju\u0308rgen/Vaults/c.md", False)
    file_events.pass_to(mirror, "/Users/ju\u0308rgen", True)
    assert asked == [[".vault/a/b.md"], None]


def test_a_rename_to_another_case_has_the_folder_listed(monkeypatch):
    monkeypatch.setattr("cm_core.daemon.indexer.watcher.Observer.start", lambda observer: None)
    changes = []
    Watcher(lambda *change: changes.append(change)).on_any_event(events.FileMovedEvent("/v/plan.md", "/v/Plan.md"))
    assert changes == [("/v", True)]


def test_a_note_that_the_disk_decomposes_is_committed_and_backed_up_once(memory, monkeypatch):
    folder = folder_of(memory)
    write(folder / COMPOSED, TEXT)
    write(folder / "index.md", "See [[Café]].\n")
    memory.history(limit=1)
    before = {hit.title: hit.id for hit in memory.recent()}
    (folder / "Bücher").rename(folder / os.path.dirname(DECOMPOSED))
    (folder / os.path.dirname(DECOMPOSED) / "Café.md").rename(folder / DECOMPOSED)
    mac_disk.pretend(monkeypatch, folder, decomposes=True)
    assert memory.status().uncommitted == 0
    assert [neighbor.id for neighbor in memory.neighbors(before["index"]).neighbors] == [before["Café"]]
    memory.update(before["Café"], append="It snores.")
    assert not memory.backup().warnings
    assert committed_notes(folder) == [COMPOSED, "index.md"]
    assert [copy.kind for copy in memory.forget(before["Café"]).copies] == ["backup"]


@pytest.mark.parametrize("is_then_updated", [False, True])
def test_a_rename_to_another_case_is_committed_as_a_rename(memory, monkeypatch, is_then_updated):
    folder = folder_of(memory)
    mac_disk.pretend(monkeypatch, folder)
    write(folder / "plan.md", TEXT)
    memory.history(limit=1)
    (folder / "plan.md").rename(folder / "Plan.md")
    if is_then_updated:
        (note,) = memory.recent()
        memory.update(note.id, append="It snores.")
    else:
        memory.history(limit=1)
    assert committed_notes(folder) == ["Plan.md"]


@pytest.mark.thorough
def test_a_decomposed_name_from_linux_stays_one_note_through_edits_on_both_sides(machines, monkeypatch):
    linux, mac = machines
    mac_disk.pretend(monkeypatch, mac.folder)
    linux.write(DECOMPOSED, TEXT)
    note_id = linux.id_of(DECOMPOSED)
    linux.sync()
    mac.sync()
    linux.append(DECOMPOSED, "It snores.\n")
    linux.sync()
    mac.sync()
    linux.sync()
    for machine in machines:
        assert committed_notes(machine.folder) == [COMPOSED]
        assert machine.memory.get(note_id).content.endswith("It snores.")


@pytest.mark.parametrize(
    ("new_path", "added"),
    [("Plans/Plan.md", ""), pytest.param("plans/PLAN.md", "It snores.\n", marks=pytest.mark.thorough)],
)
def test_a_rename_that_a_mac_cannot_see_does_not_delete_the_note_there(machines, monkeypatch, new_path, added):
    linux, mac = machines
    mac_disk.pretend(monkeypatch, mac.folder)
    linux.write("plans/plan.md", TEXT)
    linux.sync()
    mac.sync()
    (linux.folder / new_path).parent.mkdir(exist_ok=True)
    linux.move("plans/plan.md", new_path, adding=added)
    linux.sync()
    mac.sync()
    assert mac.notes() == {new_path: TEXT + added}
    assert committed_notes(mac.folder) == [new_path]


@pytest.mark.parametrize(
    ("other", "arrives_later"), [(DECOMPOSED, False), pytest.param(COMPOSED.lower(), True, marks=pytest.mark.thorough)]
)
def test_two_notes_that_a_mac_takes_for_one_are_refused_by_name(machines, monkeypatch, other, arrives_later):
    linux, mac = machines
    mac_disk.pretend(monkeypatch, mac.folder)
    linux.write(COMPOSED, TEXT)
    if arrives_later:
        linux.sync()
        mac.sync()
    linux.write(other, "Another note.\n")
    linux.sync()
    with pytest.raises(Conflict, match="takes their names for one"):
        mac.sync()
    assert mac.notes() == ({COMPOSED: TEXT} if arrives_later else {})


@pytest.mark.thorough
def test_on_linux_two_spellings_are_two_notes_and_both_sync(machines):
    first, second = machines
    first.write(COMPOSED, TEXT)
    first.write(DECOMPOSED, "Another note.\n")
    first.sync()
    second.sync()
    assert second.notes() == {COMPOSED: TEXT, DECOMPOSED: "Another note.\n"}


@pytest.mark.parametrize(("pattern", "path"), [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED)])
def test_a_pattern_hides_a_name_in_either_spelling(memory, pattern, path):
    write(folder_of(memory) / ".cmignore", f"{os.path.dirname(pattern)}/\n")
    write(folder_of(memory) / path, TEXT)
    assert memory.status().nodes == 0


def test_a_workspace_with_a_decomposed_folder_is_listed(place, monkeypatch):
    Memory("café").add(TEXT)
    (place.home / "café").rename(place.home / "cafe\u0301")
    mac_disk.pretend(monkeypatch, place.home)
    assert names(Home.find()) == ["café"]


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_save_asks_a_mac_once_to_empty_the_cache_of_its_drive(memory, monkeypatch, is_refused):
    folder = folder_of(memory)
    notes_at_each_request = []

    def full_sync(descriptor, request):
        assert request == fcntl.F_FULLFSYNC
        notes_at_each_request.append(len(list(folder.glob("nodes/*.md"))))
        if is_refused:
            raise OSError("Operation not supported")

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", full_sync)
    memory.add(TEXT)
    assert notes_at_each_request == [1]
