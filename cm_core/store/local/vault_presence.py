"""Tells a vault whose last note was deleted from the mount point of a drive that is not mounted.

Both are an empty folder, and a vault gets no marker file. But they are not the same folder, so the workspace
records which folder it was that had files in it.
"""

import os
from contextlib import suppress
from pathlib import Path

from cm_core.store import files

FILE = "vault-folder"

# Git's index starts with three fields of four bytes: a signature, a version and the number of its entries.
_INDEX_HEADER_BYTES = 12
_ENTRY_COUNT_OFFSET = 8
_NO_ENTRIES = bytes(4)


def is_present(vault: Path, record: Path, git_folder: Path) -> bool:
    """Whether the vault is really there. `record` is the file that says which folder it was last time."""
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
    if not has_history:
        return True
    # Version 0.1.0 kept no record. If its last commit has no file, nothing can be mistaken for deleted.
    return recorded is None and _tracks_nothing(git_folder)


def accept(vault: Path, record: Path) -> None:
    """Record that this folder is the vault, even if it is empty."""
    files.write(record, _identity(vault))


def _identity(folder: Path) -> bytes:
    # The file system's id, because the device's number can change with each mount.
    return f"{os.statvfs(folder).f_fsid}:{folder.stat().st_ino}".encode()


def _tracks_nothing(git_folder: Path) -> bool:
    """Whether git's index is there, and has no entries."""
    with suppress(OSError), (git_folder / "index").open("rb") as index:
        index_header = index.read(_INDEX_HEADER_BYTES)
        return index_header[_ENTRY_COUNT_OFFSET:] == _NO_ENTRIES
    return False
