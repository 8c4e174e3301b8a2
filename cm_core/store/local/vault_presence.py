"""Tells a vault whose last note was deleted from the mount point of a drive that is not mounted.

Both are an empty folder, and a vault gets no marker file. But they are not the same folder, so the workspace
records which folder it was that had files in it.
"""

import os
from contextlib import suppress
from pathlib import Path

from cm_core.store import files

FILE = "vault-folder"


def is_present(vault: Path, record: Path, git_folder: Path) -> bool:
    try:
        identity = _identity(vault)
        names = os.listdir(vault)
        recorded = files.read_plain(record)
    except OSError:
        return False
    if identity == recorded:
        return True
    if any(name == ".obsidian" or not name.startswith(".") for name in names):
        # A read works even if this cannot be saved.
        with suppress(OSError):
            files.write(record, identity)
        return True
    has_history = (git_folder / "logs").exists()
    # Version 0.1.0 kept no record. If its last commit has no file, nothing can be mistaken for deleted.
    return not has_history or (recorded is None and _tracks_nothing(git_folder))


def accept(vault: Path, record: Path) -> None:
    """This folder is the vault, even if it is empty."""
    files.write(record, _identity(vault))


def _identity(folder: Path) -> bytes:
    # The file system's id, because the device's number can change with each mount.
    return f"{os.statvfs(folder).f_fsid}:{folder.stat().st_ino}".encode()


def _tracks_nothing(git_folder: Path) -> bool:
    """Git's index starts with a signature, a version and the number of its entries."""
    with suppress(OSError), (git_folder / "index").open("rb") as index:
        return index.read(12)[8:] == bytes(4)
    return False
