"""Reading can write to the catalog. That must work in the middle of a list, also if another process has written."""

import pytest
from support import folder_of, write

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.ops.conversations import space_state
from cm_core.store.catalog.catalog import open_catalog
from cm_core.store.catalog.names import Names
from cm_core.store.workspace import Workspace

WRITES = {
    "a refresh": lambda catalog: catalog.refresh(["Edited.md"]),
    "a departure": lambda catalog: catalog.record_departure("ref-gone", is_private=True),
    "dropping departures": lambda catalog: catalog.drop_public_departures(),
    "dropping names": lambda catalog: Names(catalog).drop_outdated(),
}


@pytest.mark.parametrize("kind", WRITES)
def test_a_list_goes_on_as_it_began_after_two_writes(memory, kind):
    saved = [memory.add(f"Note {number}.").id for number in range(4)]
    with open_catalog(Workspace.open(Home.find(), memory.workspace)) as catalog:
        entries = catalog.entries()
        listed = [next(entries)]
        memory.add("Saved by another process.")
        write(folder_of(memory) / "Edited.md", "Written by hand.")
        WRITES[kind](catalog)
        listed += entries
    assert sorted(entry.note.id for entry in listed) == sorted(saved)


def test_spaces_are_listed_while_another_process_saves(memory, monkeypatch):
    for number in range(3):
        memory.add(f"An older note, number {number}.")
    source = memory.add("Staging listens on port 8443.")
    memory.thread("Move staging", space="Platform", summary="It listens on 8443.", source_ids=[source.id])
    state_of = space_state.state_of

    def after_a_save(reader, space):
        Memory("project").add("Saved by another process.")
        return state_of(reader, space)

    monkeypatch.setattr(space_state, "state_of", after_a_save)
    assert [hit.title for hit in memory.recent(type="space")] == ["Platform"]
