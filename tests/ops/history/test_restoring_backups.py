"""A backup brings a whole workspace back, or nothing."""

import zipfile
from pathlib import Path

import pytest
from support import cm, contents, folder_of, git, write

from cm_core import BadInput, Conflict, ContextMemoryError, Memory


def files_outside_git(folder):
    return {path: content for path, content in contents(folder).items() if ".git" not in path.parts}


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
    original = files_outside_git(place.home / "project")
    restored = files_outside_git(place.home / "again")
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
            content = source.read(name)
            if name.endswith("bundle"):
                content = content[:-30]
            cut.writestr(name, content)
    for file in (place.folder / "cut.zip", write(place.folder / "half.zip", whole.read_bytes()[:500])):
        with pytest.raises(ContextMemoryError, match="damaged"):
            Memory("again").restore_backup(file)
    assert not (place.home / "again").exists()
