import json
import os
import time
import zipfile
from pathlib import Path

import pytest
from support import cm, contents, eventually, folder_of, git, ids, write

from cm_core import BadInput, Conflict, ContextMemoryError, Memory, NotFound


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


def test_merge_keeps_both_texts_and_all_relations(memory):
    kept = memory.add("One", tags="a")
    gone = memory.add("Two", title="Second", tags="b", private=True)
    source = memory.add("See [[Second]]").id
    target = memory.add("Target").id
    child = memory.add("Child", parent=gone.id).id
    for relation in ((source, "fixes", gone.id), (gone.id, "USES", target), (kept.id, "related_to", gone.id)):
        memory.relate(*relation)
    memory.merge(kept.id, gone.id)
    note = memory.get(kept.id)
    assert note.content == "One\n\n## Second\n\nTwo"
    assert note.tags == ["a", "b"]
    assert note.private is True
    assert {(n.relation, n.id) for n in note.relations} == {
        ("fixed_by", source),
        ("linked_from", source),
        ("USES", target),
    }
    assert memory.get(child).parent == kept.id
    assert memory.restore(gone.id).id == gone.id


def test_cleanup_lists_each_kind_and_marks_only_when_asked(live, place):
    folder = folder_of(live)
    # Moved in whole: if the watcher saw it empty first, filling it would count as an edit of today.
    old = write(place.folder / "old.md", "---\nid: old\nupdated: 2020-01-01\n---\nThe fax is in the hall.")
    old.rename(folder / "old.md")
    expired = live.add("Parking is free.", valid_until="2021").id
    twins = [live.add(f"The request timeout of the gateway is {n} seconds.").id for n in (30, 60)]
    same = [live.add(f"{start} the linter before every single commit to main.").id for start in ("Run", "Please run")]
    gone = live.add("Soon gone")
    live.relate(twins[0], "fixes", gone.id)
    Path(gone.path).unlink()
    review = live.cleanup()
    assert ids(review.stale) == ["old"]
    assert ids(review.expired) == [expired]
    assert review.marked == []
    assert [{pair.id, pair.other} for pair in review.contradictions + review.duplicates] == [set(twins), set(same)]
    assert [(pair.id, pair.other) for pair in review.dangling] == [(twins[0], gone.id)]
    assert "old" in ids(review.orphaned)
    assert live.cleanup(older_than="50y").stale == []
    live.unrelate(twins[0], None, gone.id)
    review = live.cleanup(older_than="1y", auto_mark=True)
    assert review.marked == ["old"]
    assert review.dangling == []
    assert live.get("old").status == "outdated"


def test_salience_rises_with_use_fades_and_ranks_only_if_switched_on(live):
    folder = folder_of(live)
    used = live.add("Rotate the signing keys.")
    other = live.add("Rotate the signing certificates.")
    before = {hit.id: hit.score for hit in live.search("rotate signing")}
    for _ in range(5):
        live.get(used.id)
    live.consolidate()
    assert git(folder, "status", "--porcelain") == ""
    assert ids(live.get(used.id).recalled_with) == [other.id]
    assert ids(live.cleanup(older_than=0).stale) == [other.id, used.id]
    assert {hit.id: hit.score for hit in live.search("rotate signing")} == before
    write(folder / "memory.toml", (folder / "memory.toml").read_text() + "[ranking]\nsalience = 0.5\n")
    assert live.search("rotate signing")[0].score > before[used.id] + 0.2
    live.consolidate()
    file = folder / ".cm/usage.json"
    usage = json.loads(file.read_text())
    write(file, json.dumps(usage | {"at": usage["at"] - 30 * 86400}))
    live.consolidate()
    assert json.loads(file.read_text())["salience"][used.id] == pytest.approx(usage["salience"][used.id] / 2, 0.01)


@pytest.mark.small_models
def test_the_daemon_catches_up_on_consolidation_and_backups(memory, place):
    memory.get(memory.add("Text").id)
    place.configure(f'[backup]\nfolder = "{place.folder}/backups"\n')
    made = Path(memory.backup().path)
    mark = made.name.partition("Z")[2]
    old = [write(made.with_name(f"project-2020010{day}T000000.000Z{mark}"), made.read_bytes()) for day in range(1, 9)]
    made.unlink()
    foreign = write(place.folder / "backups/project-2.zip", "")
    for file in old:
        os.utime(file, (time.time() - 2 * 86400,) * 2)
    memory.start_daemon()
    eventually(lambda: not old[1].exists())
    assert len(list(foreign.parent.iterdir())) == 8
    assert foreign.exists()
    assert old[2].exists()
    assert json.loads((folder_of(memory) / ".cm/usage.json").read_text())["salience"]


def test_a_backup_restores_notes_history_and_local_state(memory, place):
    first = memory.add("First").id
    second = memory.add("Second").id
    memory.relate(first, "fixes", second)
    memory.get(first)
    memory.log("Hello", conversation="chat")
    write(folder_of(memory) / "typed.md", "Not yet committed")
    archive = cm("backup", "-w", "project", "--output", "usb")["path"]
    with pytest.raises(Conflict, match="exists"):
        Memory().restore_backup(archive)
    assert cm("backup", "restore", archive, "-w", "again")["nodes"] == 3
    original, restored = (
        {p: d for p, d in contents(place.home / n).items() if ".git" not in p.parts} for n in ("project", "again")
    )
    del original[Path(".cm/backups.txt")]
    assert restored == original
    assert git(place.home / "again", "log") == git(place.home / "project", "log")
    assert git(place.home / "again", "status", "--porcelain") == ""


def test_a_vaults_backup_restores_into_a_new_folder(memory, place):
    memory.init(path=write(place.folder / "vault/deep/A.md", "Text").parent.parent)
    archive = memory.backup().path
    with pytest.raises(BadInput, match="--path"):
        Memory("again").restore_backup(archive)
    assert Memory("again").restore_backup(archive, path="new vault").nodes == 1
    assert contents(place.folder / "new vault") == contents(place.folder / "vault")


def test_a_damaged_backup_is_refused_and_leaves_nothing(memory, place):
    memory.add("Text")
    whole = Path(memory.backup().path)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(place.folder / "cut.zip", "w") as cut:
        for name in source.namelist():
            cut.writestr(name, source.read(name)[: -30 if name.endswith("bundle") else None])
    for file in (place.folder / "cut.zip", write(place.folder / "half.zip", whole.read_bytes()[:500])):
        with pytest.raises(ContextMemoryError, match="damaged"):
            Memory("again").restore_backup(file)
    assert not (place.home / "again").exists()
