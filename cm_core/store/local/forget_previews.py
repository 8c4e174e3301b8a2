"""Remembers for a day what a forget's preview showed, so that its confirmation erases nothing that came since.

Only hashes of ids and paths are kept.
"""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cm_core.config.home import make_folder, short_hash
from cm_core.store import files
from cm_core.store.workspace import Workspace

_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Shown:
    hashes: frozenset[str]

    def __contains__(self, name: str) -> bool:
        return short_hash(ascii(name)) in self.hashes


def remember(workspace: Workspace, target: str, names: Iterable[str]) -> None:
    # A preview must work where nothing can be written.
    with suppress(OSError):
        make_folder(workspace.home.state)
        files.write(_location(workspace, target), json.dumps([short_hash(ascii(name)) for name in names]).encode())


def recall(workspace: Workspace, target: str) -> Shown | None:
    file = _location(workspace, target)
    with suppress(OSError, ValueError, TypeError):
        if time.time() - file.stat().st_mtime < _SECONDS:
            return Shown(frozenset(json.loads(file.read_bytes())))
    return None


def discard(workspace: Workspace, target: str) -> None:
    _location(workspace, target).unlink(missing_ok=True)


def _location(workspace: Workspace, target: str) -> Path:
    return workspace.home.state / "previews" / short_hash(ascii((workspace.name, target)))
