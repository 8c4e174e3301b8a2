"""Frees the locks of a git of ours that was killed, and leaves everyone else's alone.

While we run git, a marker names our process, and git holds a file lock on it. A marker whose process is gone, and
which nobody holds, is that of a crash.
"""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MARKER_PREFIX = "cm-running-"
_LOCK_PATTERNS = (
    "*.lock",
    "refs/**/*.lock",
    "reftable/*.lock",
    "logs/**/*.lock",
    "objects/info/**/*.lock",
    "packed-refs.new",
    "gc.pid",
)
# How long we wait for a git that has outlived the process which started it.
_ORPHAN_SECONDS = 20
_POLL_SECONDS = 0.02
# A marker is created first and locked then, so one that is younger than this may not be locked yet.
_NEW_MARKER_SECONDS = 2
# Someone else's git may have taken a lock since the crash. It would not keep it for this long.
_GRACE_SECONDS = 0.5


@contextmanager
def marked(folder: Path) -> Iterator[int]:
    """Keeps a locked marker in a git folder during the block, and gives its descriptor, for git to inherit."""
    recover(folder)
    marker = folder / f"{_MARKER_PREFIX}{os.getpid()}-{os.urandom(4).hex()}"
    descriptor = os.open(marker, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        marker.unlink(missing_ok=True)
        os.close(descriptor)


def free(folder: Path, older_than: float) -> None:
    """Deletes git's lock files that are older than so many seconds."""
    for lock in _locks(folder):
        with suppress(FileNotFoundError):
            # `abs`, because a clock that was wrong must not keep it for years.
            if abs(time.time() - lock.stat().st_mtime) >= older_than:
                lock.unlink()


def recover(folder: Path) -> None:
    """Deletes the markers that crashes have left, and git's lock files if there was a crash."""
    crashed = []
    for marker in folder.glob(f"{_MARKER_PREFIX}*"):
        if not _is_owner_alive(marker) and _is_released(marker, wait_seconds=_ORPHAN_SECONDS):
            crashed.append(marker)
    if crashed and _locks(folder):
        time.sleep(_GRACE_SECONDS)
        free(folder, _GRACE_SECONDS)
    for marker in crashed:
        marker.unlink(missing_ok=True)


def _locks(folder: Path) -> list[Path]:
    locks: list[Path] = []
    for pattern in _LOCK_PATTERNS:
        locks.extend(folder.glob(pattern))
    return locks


def _is_owner_alive(marker: Path) -> bool:
    """Whether the process that made a marker still runs. One with its id that does not hold the marker is another."""
    try:
        pid, _, _ = marker.name.removeprefix(_MARKER_PREFIX).partition("-")
        os.kill(int(pid), 0)
        is_new = abs(time.time() - marker.stat().st_mtime) < _NEW_MARKER_SECONDS
        return is_new or not _is_released(marker, wait_seconds=0)
    except (OSError, ValueError):
        return False


def _is_released(marker: Path, *, wait_seconds: float) -> bool:
    """Whether nobody holds the marker, now or within the wait. A git that has outlived its owner is left to finish."""
    deadline = time.monotonic() + wait_seconds
    with suppress(FileNotFoundError), marker.open("rb") as stream:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return True
            if time.monotonic() >= deadline:
                break
            time.sleep(_POLL_SECONDS)
    return False
