"""Remembers when the notes that state no date began. A file's time says that only until its first edit.

The time is kept in `.cm/`, for the files that have been edited. Each is there twice: under a hash of its path, and
under its revision, by which it is found after a rename.
"""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cm_core.config.home import short_hash
from cm_core.store import files, scan
from cm_core.store.workspace import Workspace


def of(workspace: Workspace, path: str, revision: str) -> str | None:
    """When the note with this path or this revision began, if that is recorded."""
    times = _load(workspace)
    if not times:
        return None
    return times.get(short_hash(path)) or times.get(revision)


def keep(workspace: Workspace, path: str, created: str, old_revision: str, revision: str) -> None:
    """Record when a note began, because an edit has changed it from `old_revision` to `revision`."""
    times = dict(_load(workspace))
    times.pop(old_revision, None)
    times[short_hash(path)] = created
    times[revision] = created
    _save(workspace, times)


def release(workspace: Workspace, path: str) -> None:
    """Drop the time of a path whose file is gone. The next file there is another note."""
    times = dict(_load(workspace))
    if times.pop(short_hash(path), None):
        _save(workspace, times)


def _location(workspace: Workspace) -> Path:
    return workspace.local / "first-days.json"


def _load(workspace: Workspace) -> dict[str, str]:
    """The recorded times. The dictionary is cached, so copy it before you change it."""
    file = _location(workspace)
    stamp = scan.stamp_of(file)
    return _parsed(file, stamp) if stamp else {}


@lru_cache(maxsize=8)
def _parsed(file: Path, stamp: str) -> dict[str, str]:
    """`stamp` is only part of the cache's key, so that a changed file is read again."""
    with suppress(OSError, ValueError, AttributeError):
        return {name: at for name, at in json.loads(file.read_bytes()).items() if isinstance(at, str)}
    return {}


def _save(workspace: Workspace, times: dict[str, str]) -> None:
    # A read must work where nothing can be written.
    with suppress(OSError):
        files.write(_location(workspace), json.dumps(times).encode())
