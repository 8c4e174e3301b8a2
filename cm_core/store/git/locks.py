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

_PREFIX = "cm-running-"
_LOCKS = (
    "*.lock",
    "refs/**/*.lock",
    "reftable/*.lock",
    "logs/**/*.lock",
    "objects/info/**/*.lock",
    "packed-refs.new",
    "gc.pid",
)
_ORPHAN_SECONDS = 20
# Someone else's git may have taken a lock since the crash. It would not keep it for this long.
_GRACE_SECONDS = 0.5


@contextmanager
def marked(folder: Path) -> Iterator[int]:
    """Gives the descriptor for git to inherit."""
    recover(folder)
    marker = folder / f"{_PREFIX}{os.getpid()}-{os.urandom(4).hex()}"
    descriptor = os.open(marker, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        marker.unlink(missing_ok=True)
        os.close(descriptor)


def free(folder: Path, older_than: float) -> None:
    for lock in _locks(folder):
        with suppress(FileNotFoundError):
            # `abs`, because a clock that was wrong must not keep it for years.
            if abs(time.time() - lock.stat().st_mtime) >= older_than:
                lock.unlink()


def recover(folder: Path) -> None:
    crashed = [marker for marker in folder.glob(f"{_PREFIX}*") if not _is_alive(marker) and _is_let_go(marker)]
    if crashed and any(_locks(folder)):
        time.sleep(_GRACE_SECONDS)
        free(folder, _GRACE_SECONDS)
    for marker in crashed:
        marker.unlink(missing_ok=True)


def _locks(folder: Path) -> list[Path]:
    return [lock for pattern in _LOCKS for lock in folder.glob(pattern)]


def _is_alive(marker: Path) -> bool:
    """A process that has the number now, and does not hold the marker, is another one."""
    try:
        os.kill(int(marker.name.split("-")[2]), 0)
        return abs(time.time() - marker.stat().st_mtime) < 2 or not _is_let_go(marker, 0)
    except (OSError, ValueError, IndexError):
        return False


def _is_let_go(marker: Path, seconds: float = _ORPHAN_SECONDS) -> bool:
    """Its git may have outlived it, and is then left to finish."""
    deadline = time.monotonic() + seconds
    with suppress(FileNotFoundError), marker.open("rb") as stream:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return True
            if time.monotonic() >= deadline:
                break
            time.sleep(0.02)
    return False
