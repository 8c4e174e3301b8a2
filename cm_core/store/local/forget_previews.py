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

_KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Shown:
    """The ids and paths that a preview showed. Ask with `name in shown`."""

    hashes: frozenset[str]

    def __contains__(self, name: str) -> bool:
        return _hash(name) in self.hashes


def remember(workspace: Workspace, target: str, names: Iterable[str]) -> None:
    """Record the ids and paths that the preview for `target` showed."""
    # A preview must work where nothing can be written.
    with suppress(OSError):
        make_folder(workspace.home.state)
        hashes = [_hash(name) for name in names]
        files.write(_location(workspace, target), json.dumps(hashes).encode())


def recall(workspace: Workspace, target: str) -> Shown | None:
    """What the preview for `target` showed, or None if there was none in the last day."""
    file = _location(workspace, target)
    with suppress(OSError, ValueError, TypeError):
        age = time.time() - file.stat().st_mtime
        if age < _KEPT_SECONDS:
            return Shown(frozenset(json.loads(file.read_bytes())))
    return None


def discard(workspace: Workspace, target: str) -> None:
    _location(workspace, target).unlink(missing_ok=True)


def _location(workspace: Workspace, target: str) -> Path:
    return workspace.home.state / "previews" / short_hash(ascii((workspace.name, target)))


def _hash(name: str) -> str:
    # `ascii`, because a name may hold characters that cannot be encoded.
    return short_hash(ascii(name))
