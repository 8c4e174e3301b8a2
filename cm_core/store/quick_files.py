"""Reads and writes the small files that hooks share. Unlike `files.py`, it does not wait for the disk.

The hook at a tool call uses this, so it imports nothing that takes time.
"""

import fcntl
import os


def read(path: str, most_bytes: int = -1) -> bytes:
    """Returns a file's bytes, or none if it cannot be read."""
    try:
        with open(path, "rb", buffering=0) as stream:
            return stream.read(most_bytes)
    except (OSError, ValueError):
        return b""


def read_text(path: str) -> str:
    return read(path).decode(errors="replace")


def replace(path: str, data: bytes) -> None:
    """Writes a file in one step, since another hook may be reading it. Only its owner can read it."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    unfinished = f"{path}.{os.urandom(4).hex()}"
    with open(os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
        stream.write(data)
    os.replace(unfinished, path)


def latest_first(folder: str, suffix: str) -> list[str]:
    """Returns the paths of a folder's files that end like this, the one that was written last first."""
    from contextlib import suppress

    times = {}
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(suffix):
                with suppress(OSError):
                    times[entry.path] = entry.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


class Appending:
    """Holds a file's lock for a block, because an agent makes several tool calls at once."""

    def __init__(self, path: str) -> None:
        os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
        self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)

    def __enter__(self) -> "Appending":
        fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        return self

    def append(self, text: str) -> None:
        os.write(self._descriptor, text.encode(errors="replace"))

    def __exit__(self, *error: object) -> None:
        os.close(self._descriptor)
