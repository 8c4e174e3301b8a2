"""Reading a note's history, and going back in it."""

from pathlib import Path

import pytest
from support import cm, ids, write

from cm_core import BadInput, NotFound


def test_history_says_who_did_what_through_a_rename_and_a_deletion(memory):
    added = memory.add("First", title="Note")
    other = memory.add("Other")
    cm("update", added.id, "--content", "Second", "-w", "project")
    memory.relate(other.id, "fixes", added.id)
    Path(added.path).rename(Path(added.path).with_name("Renamed.md"))
    memory.history()
    memory.delete(added.id)
    changes = memory.history(added.id, diff=True).changes
    told = [(change.author, change.summary.split()[0]) for change in changes]
    assert told == [
        ("python", "Delete"),
        ("hand edit", "Edit"),
        ("python", "Relate"),
        ("cli", "Update"),
        ("python", "Add"),
    ]
    assert "-First\n+Second" in changes[3].diff
    assert len(memory.history(limit=2).changes) == 2
    with pytest.raises(NotFound):
        memory.history("dec-aaaaaa")


def test_an_earlier_version_can_be_restored_and_that_can_be_undone(memory):
    added = memory.add("First")
    first = memory.history(added.id).changes[0].commit
    memory.update(added.id, content="Second")
    memory.restore(added.id, to=first[:8])
    assert memory.get(added.id).content == "First"
    memory.restore(added.id, to=memory.history(added.id).changes[1].commit)
    assert memory.get(added.id).content == "Second"
    for commit in ("0" * 40, "--all", f"{first}~1"):
        with pytest.raises(NotFound, match="no commit"):
            memory.restore(added.id, to=commit)
    with pytest.raises(BadInput, match="not deleted"):
        memory.restore(added.id)


def test_an_old_version_does_not_undo_a_correction(memory):
    old = memory.add("Old")
    first = memory.history(old.id).changes[0].commit
    memory.add("New", supersedes=old.id)
    for before in (lambda: None, lambda: memory.delete(old.id)):
        before()
        memory.restore(old.id, to=first)
        assert memory.get(old.id).status == "superseded"


def test_a_vaults_file_comes_back_byte_for_byte_with_its_relations(memory, place):
    file = write(place.folder / "vault/Plain.md", b"Gr\xfc\xdfe\r\n")
    write(file.with_name("Stays.md"), "Text")
    memory.init(path=file.parent)
    plain = next(hit.id for hit in memory.recent() if hit.title == "Plain")
    file.unlink()
    memory.restore(plain)
    assert file.read_bytes() == b"Gr\xfc\xdfe\r\n"
    other = memory.add("Other").id
    memory.relate(other, "fixes", plain)
    memory.delete(plain)
    memory.restore(plain)
    assert ids(memory.neighbors(other).neighbors) == [plain]
