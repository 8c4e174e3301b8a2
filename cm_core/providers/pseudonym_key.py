"""Keeps the file with the key to people's pseudonyms."""

import os
from pathlib import Path

from cm_core.config.home import Home
from cm_core.model.errors import Unavailable

_FILE = ".pseudonym-key"
_KEY_BYTES = 32


def of(home: Home) -> bytes:
    """The home's secret, from which a name's pseudonym is derived. It is made on first use."""
    file = home.path / _FILE
    if not file.exists():
        _create(file)
    key = file.read_bytes()
    if len(key) != _KEY_BYTES:
        raise Unavailable(f"{file} is damaged. Delete it, and people get new pseudonyms")
    return key


def _create(file: Path) -> None:
    from filelock import FileLock

    with FileLock(f"{file}.lock", mode=0o600):
        if file.exists():
            # Another process was faster.
            return
        unfinished = f"{file}.new"
        with open(unfinished, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(os.urandom(_KEY_BYTES))
        os.replace(unfinished, file)
