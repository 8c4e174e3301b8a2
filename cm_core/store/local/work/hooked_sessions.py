"""The sessions that have called a hook, each as it was at its latest call. Hooks at a tool call are not recorded.

From this, a new session catches up on one that was killed, and `cm doctor` knows whether the hooks are called.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from cm_core.config.home import Home, make_folder, short_hash
from cm_core.store import files

CLAUDE_CODE = "claude-code"
_SUFFIX = ".session"


@dataclass(frozen=True, kw_only=True)
class HookedSession:
    id: str
    # None if none could be opened.
    workspace: str | None
    client: str
    transcript: str
    # The agent's folder, and the branch that was checked out there.
    folder: str
    branch: str | None
    event: str
    # In seconds since 1970.
    at: float


def record(home: Home, session: HookedSession) -> None:
    """Never raises an error. The file is replaced in one step, since another hook may be reading it."""
    file = _file(home, session.id)
    unfinished = file.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        make_folder(file.parent)
        with open(unfinished, "w", encoding="ascii", opener=files.owner_only) as stream:
            json.dump(asdict(session), stream)
        unfinished.replace(file)


def load(home: Home, session: str) -> HookedSession | None:
    return _read(_file(home, session))


def latest_first(home: Home) -> Iterator[HookedSession]:
    """Yields those of every workspace. Each file is read only when its turn comes."""
    times = {}
    for file in (home.state / "hooks").glob(f"*{_SUFFIX}"):
        with suppress(OSError):
            times[file] = file.stat().st_mtime_ns
    for file in sorted(times, key=times.__getitem__, reverse=True):
        if session := _read(file):
            yield session


def _file(home: Home, session: str) -> Path:
    """It lies among the facts of `hook_state.py`, which deletes old ones."""
    return home.state / "hooks" / f"{short_hash(session)}{_SUFFIX}"


def _read(file: Path) -> HookedSession | None:
    try:
        return HookedSession(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
