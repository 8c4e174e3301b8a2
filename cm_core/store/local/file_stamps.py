"""Stamps that show whether a file or a folder has changed since something was worked out from it.

Unlike those of `store/scan.py`, they follow links. The hook at a tool call uses this, so it imports nothing that takes
time.
"""

import os

# A file's time is coarse, and can be this far behind the clock.
CLOCK_TICK_NANOSECONDS = 10_000_000

# The stamp of each file or folder, by its absolute path.
Stamps = dict[str, str]


def stamp_of(path: str) -> str:
    """A text that changes when the file does, or the list of a folder's names. It is empty if there is neither."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_ctime_ns}:{status.st_mtime_ns}:{status.st_size}:{status.st_ino}"


def changed_at(stamp: str) -> int:
    """When the file with this stamp last changed, in nanoseconds since 1970. It is 0 for a missing one."""
    return int(stamp.partition(":")[0] or 0)


def are_unchanged(stamps: Stamps) -> bool:
    return all(stamp_of(path) == stamp for path, stamp in stamps.items())
