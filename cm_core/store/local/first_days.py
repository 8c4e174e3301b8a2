"""When the notes that state no date began. A file's time says that only until its first edit.

It is kept in `.cm/`, for the files that have been edited: by a hash of the path, and by revision for a rename.
"""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from cm_core.config.home import short_hash
from cm_core.store import files, scan
from cm_core.store.workspace import Workspace


def of(workspace: Workspace, path: str, revision: str) -> str | None:
    known = _load(workspace)
    return (known.get(short_hash(path)) or known.get(revision)) if known else None


def keep(workspace: Workspace, path: str, created: str, old_revision: str, revision: str) -> None:
    known = {name: at for name, at in _load(workspace).items() if name != old_revision}
    _save(workspace, known | {short_hash(path): created, revision: created})


def release(workspace: Workspace, path: str) -> None:
    """The next file at this path is another note."""
    known = dict(_load(workspace))
    if known.pop(short_hash(path), None):
        _save(workspace, known)


def _location(workspace: Workspace) -> Path:
    return workspace.local / "first-days.json"


def _load(workspace: Workspace) -> dict[str, str]:
    file = _location(workspace)
    stamp = scan.stamp_of(file)
    return _parsed(file, stamp) if stamp else {}


@lru_cache(maxsize=8)
def _parsed(file: Path, stamp: str) -> dict[str, str]:
    with suppress(OSError, ValueError, AttributeError):
        return {name: at for name, at in json.loads(file.read_bytes()).items() if isinstance(at, str)}
    return {}


def _save(workspace: Workspace, known: dict[str, str]) -> None:
    # A read must work where nothing can be written.
    with suppress(OSError):
        files.write(_location(workspace), json.dumps(known).encode())
