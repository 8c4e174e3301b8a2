"""What the first release really wrote: its tombstones, workspace, index and backup."""

import pytest
from support import cm, first_release, holders_of, write
from support.machines import sync_all

from cm_core import Memory

TEMPLATE = "## Who was there\n\n## What we decided in this meeting\n\n"
QUOKKA = "The quokka sleeps under the stairs.\n"
WOMBAT = "A wombat has dug up the lawn again.\n"


@pytest.fixture
def old(place):
    variables = first_release.installed() | {"CM_WORKSPACE": "project"}
    return lambda machine, *arguments: cm(*arguments, env=variables | (machine.variables if machine else {}))


def jot(old, machine, name, text, template):
    for content in (template, template + text):
        write(machine.folder / "Untitled.md", content)
        old(machine, "history")
    (machine.folder / "Untitled.md").rename(machine.folder / name)
    old(machine, "history")
    return machine.id_of(name)


@pytest.mark.parametrize("template", ["", TEMPLATE], ids=["empty", "template"])
def test_its_tombstones_erase_the_note_that_they_meant_and_no_other(machines, old, place, template):
    a, b = machines
    gone = jot(old, a, "Gone.md", QUOKKA, template)
    with_id = old(a, "add", "Another quokka, with an id in its file.")["id"]
    old(a, "sync")
    b.sync()
    b.append("Gone.md", "The quokka has woken up.\n")
    b.memory.update(with_id, append="More on the quokka")
    earlier = b.jot("Earlier.md", WOMBAT, template)
    for note in (gone, with_id):
        old(a, "forget", note, "--yes")
    old(a, "sync", "--yes")
    assert any(file.name.startswith("version-") for file in (a.folder / "forgotten").iterdir())
    b.sync()
    later = a.jot("Later.md", WOMBAT * 2, template)
    sync_all(a, b)
    assert a.notes() == {"Earlier.md": template + WOMBAT, "Later.md": template + WOMBAT * 2}
    assert b.notes() == {"Earlier.md": template + WOMBAT, "Later.md": template + WOMBAT * 2}
    assert "wombat" in a.past_of(earlier)
    assert "wombat" in b.past_of(later)
    assert holders_of("quokka", a.root, b.root, place.folder / "remote.git") == []


def test_a_machine_that_is_not_upgraded_goes_on_syncing_and_obeys_a_forget(machines, old, place):
    a, b = machines
    gone = a.memory.add(QUOKKA)
    stays = a.memory.add(WOMBAT)
    a.sync()
    old(b, "sync")
    old(b, "update", stays.id, "--append", "From the old machine")
    a.memory.forget(gone.id, yes=True)
    a.sync(yes=True)
    old(b, "sync", "--yes")
    a.sync(yes=True)
    assert a.memory.get(stays.id).content.endswith("From the old machine")
    assert holders_of("quokka", a.root, b.root, place.folder / "remote.git") == []


@pytest.mark.small_models
def test_its_workspace_index_and_backup_open_whole(old, memory):
    first = old(None, "add", "We use Redis.", "--tags", "cache")["id"]
    second = old(None, "add", "We use Valkey.", "--supersedes", first)["id"]
    private = old(None, "add", QUOKKA, "--private")["id"]
    deleted = old(None, "add", WOMBAT)["id"]
    message_id = old(None, "log", "The kiln cracked on Monday.", "--conversation", "chat")["id"]
    old(None, "delete", deleted)
    old(None, "index")
    notes = {note: old(None, "get", note) for note in (first, second, private)}
    backup = old(None, "backup")["path"]
    again = Memory("again")
    again.restore_backup(backup)
    for name, opened in (("project", memory), ("again", again)):
        for note, before in notes.items():
            after = cm("get", note, "-w", name)
            assert all(after[key] == before[key] for key in before.keys() - {"path", "workspace", "similar"})
        opened.index()
        assert opened.search("Which cache do we use?")[0].id == second
        assert opened.search("kiln", kind="message")[0].id == message_id
        assert opened.get(opened.restore(deleted).id).content == WOMBAT
        assert opened.status().problems == []
