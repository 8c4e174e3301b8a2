"""A vault with no notes is told apart from one whose drive is missing."""

import subprocess

import pytest
from support import cm, first_release, git, write

from cm_core import Memory, StoreError


@pytest.fixture
def vault(place):
    return write(place.folder / "vault/Only.md", "---\nid: only\n---\nThe only note of this vault.").parent


@pytest.mark.parametrize("way", ["delete", "forget", "hand"])
def test_without_its_last_note_a_vault_is_empty_and_works(memory, vault, way):
    memory.init(path=vault)
    if way == "delete":
        memory.delete("only")
    elif way == "forget":
        memory.forget("only", yes=True)
    else:
        (vault / "Only.md").unlink()
    assert memory.status().nodes == 0
    assert Memory("again").restore_backup(memory.backup().path, path="other vault").nodes == 0
    assert list(vault.iterdir()) == []
    assert memory.get(memory.add("A new start.").id).path.startswith(str(vault))


def test_a_vault_that_the_first_release_emptied_works_again(memory, vault, place):
    old = first_release.installed()
    cm("init", "project", "--path", vault, env=old)
    cm("delete", "only", "-w", "project", env=old)
    assert memory.status().nodes == 0


def test_an_empty_folder_in_the_place_of_a_vault_of_the_first_release_is_refused(memory, vault, place):
    cm("init", "project", "--path", vault, env=first_release.installed())
    vault.rename(place.folder / "away")
    vault.mkdir()
    with pytest.raises(StoreError, match="Mount its drive"):
        memory.status()


@pytest.mark.parametrize("is_emptied", [False, True])
def test_the_mount_point_of_a_drive_is_not_its_vault(memory, place, is_emptied):
    point = place.folder / "drive"
    point.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", point], capture_output=True).returncode:
        pytest.skip("A file system cannot be mounted here")
    try:
        write(point / "Only.md", "---\nid: only\n---\nText")
        memory.init(path=point)
        if is_emptied:
            memory.delete("only")
            assert memory.status().nodes == 0
    finally:
        subprocess.run(["umount", "--lazy", point], check=True)
    history = git(place.home / "project/.vault.git", "log")
    for operation in (memory.status, memory.backup, lambda: memory.add("Text")):
        with pytest.raises(StoreError, match="Mount its drive"):
            operation()
    assert git(place.home / "project/.vault.git", "log") == history
    assert list(point.iterdir()) == []


def test_an_emptied_vault_takes_no_note_into_another_folder_in_its_place(memory, vault, place):
    memory.init(path=vault)
    memory.delete("only")
    vault.rename(place.folder / "away")
    vault.mkdir()
    with pytest.raises(StoreError, match="Mount its drive"):
        memory.add("Text")
    write(vault / "First.md", "Typed by hand")
    assert memory.status().nodes == 1
