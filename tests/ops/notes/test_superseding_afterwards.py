"""`update NEW --supersedes OLD` settles later what the save did not say."""

import pytest
from support import cm, folder_of, ids, write
from support.inbox import note_files

from cm_core import BadInput, Conflict, Memory, NotFound
from cm_core.model.notice_codes import Code


def write_note(memory, note_id, day):
    write(folder_of(memory) / f"{note_id}.md", f"---\nid: {note_id}\ncreated: {day}T12:00:00Z\n---\nWe use {note_id}.")


def test_the_old_note_ends_where_the_new_one_was_saved(memory):
    write_note(memory, "redis", "2024-01-10")
    write_note(memory, "valkey", "2025-03-01")
    updated = cm("update", "valkey", "--supersedes", "redis", "-w", "project")
    old = memory.get("redis")
    assert (old.status, old.valid_until, ids(old.superseded_by)) == ("superseded", "2025-02-28", ["valkey"])
    assert updated["revision"] == memory.get("valkey").revision
    before = note_files(folder_of(memory))
    memory.update("valkey", supersedes="redis")
    assert note_files(folder_of(memory)) == before


def test_a_first_day_in_the_same_call_counts(memory):
    write_note(memory, "redis", "2024-01-10")
    new = memory.add("We use Valkey").id
    updated = memory.update(new, supersedes="redis", valid_from="2025-06-01", append="It is free.")
    assert memory.get("redis").valid_until == "2025-05-31"
    assert memory.get(new).content == "We use Valkey\n\nIt is free."
    assert updated.revision == memory.get(new).revision


def test_what_cannot_be_right_changes_nothing(memory):
    first = memory.add("We use Redis").id
    second = memory.add("We use Valkey", supersedes=first).id
    third = memory.add("We use Dragonfly").id
    elsewhere = Memory("global").add("We use Memcached").id
    before = note_files(folder_of(memory))
    for new, old, error in (
        (third, third, BadInput),
        (third, elsewhere, BadInput),
        (third, "missing", NotFound),
        (third, first, Conflict),
        (first, second, Conflict),
    ):
        with pytest.raises(error):
            memory.update(new, supersedes=old, append="More.")
    assert note_files(folder_of(memory)) == before


def test_privacy_is_handed_on_or_pointed_out_and_an_agent_reaches_nothing_private(memory):
    public = memory.add("We use Redis").id
    private = memory.add("We use Valkey", private=True).id
    latest = memory.add("We use Dragonfly").id
    for new, old in ((latest, private), (private, public)):
        with pytest.raises(NotFound):
            Memory("project", agent=True).update(new, supersedes=old)
    assert memory.update(private, supersedes=public).warnings[0].code is Code.REPLACED_BY_PRIVATE
    assert memory.update(latest, supersedes=private).warnings[0].code is Code.SUCCESSOR_MADE_PRIVATE
    assert memory.get(latest).private


@pytest.mark.parametrize("by_its_old_successor", [True, False])
def test_a_note_that_was_made_active_again_can_be_superseded_again(memory, by_its_old_successor):
    first = memory.add("We use Redis").id
    new = memory.add("We use Valkey", supersedes=first).id
    memory.update(first, status="active", valid_until="")
    if not by_its_old_successor:
        new = memory.add("We use Dragonfly").id
    memory.update(new, supersedes=first)
    assert memory.get(first).status == "superseded"
