"""The sessions that have called a hook, each as it was at its latest call. Hooks at a tool call are not recorded.

From this, a new session catches up on one that was killed, and `cm doctor` knows whether the hooks are called.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass

from cm_core.config.home import Home, make_folder, short_hash
from cm_core.store import quick_files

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
    """Never raises an error."""
    with suppress(OSError):
        make_folder(home.state)
        quick_files.replace(_file(home, session.id), json.dumps(asdict(session)).encode())


def load(home: Home, session: str) -> HookedSession | None:
    return _read(_file(home, session))


def latest_first(home: Home) -> Iterator[HookedSession]:
    """Yields those of every workspace. Each file is read only when its turn comes."""
    for file in quick_files.latest_first(f"{home.state}/hooks", _SUFFIX):
        if session := _read(file):
            yield session


def _file(home: Home, session: str) -> str:
    """It lies among the facts of `hook_state.py`, which deletes old ones."""
    return f"{home.state}/hooks/{short_hash(session)}{_SUFFIX}"


def _read(file: str) -> HookedSession | None:
    try:
        return HookedSession(**json.loads(quick_files.read(file)))
    except (ValueError, TypeError):
        return None
