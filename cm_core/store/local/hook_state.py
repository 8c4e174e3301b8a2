"""What hooks remember between events. It is in the state folder: losing it repeats work, and loses nothing."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cm_core.config.home import PACKAGE, Home, make_folder, short_hash
from cm_core.store import files
from cm_core.store.workspace import Workspace

_KEPT_SECONDS = 30 * 86400
# scripts/_hook_log.py writes to the same log, in the same form.
_MAX_LOG_BYTES = 64_000
_LOG_LINES_KEPT = 100
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%SZ"
_RECENT_DAYS = 7
_FRAMES_LOGGED = 4


@dataclass(frozen=True)
class HookState:
    """Named facts about a session, or about the workspace if `session` is empty. A write never raises an error.

    Each fact is a file of lines of its own, because two hooks of one session can run at once.
    """

    workspace: Workspace
    session: str = ""

    def read(self, fact: str) -> list[str]:
        return _read(self._file(fact))

    def write(self, fact: str, lines: list[str], *, append: bool = False) -> None:
        _write(self._file(fact), lines, append=append)

    def _file(self, fact: str) -> Path:
        return _file(self.workspace.home, f"{self.workspace.name}/{self.session}", fact)


class Beginning(NamedTuple):
    """The workspace of a session, and when a hook first saw it."""

    workspace: str
    at: float


def begin(home: Home, session: str, start: Beginning) -> None:
    """Record where and when a session began."""
    _write(_file(home, session, "beginning"), [start.workspace, str(start.at)])


def beginning(home: Home, session: str) -> Beginning | None:
    """Where and when a session began, or None if that is not recorded."""
    file = _file(home, session, "beginning")
    try:
        workspace, at = _read(file)
        start = Beginning(workspace, float(at))
    except ValueError:
        return None
    with suppress(OSError):
        # This keeps `drop_old` from deleting the file of a session that goes on.
        os.utime(file)
    return start


def count_miss(workspace: Workspace) -> None:
    """Record that the prompt hook failed or ran out of time, and so recalled nothing."""
    now = int(time.time())
    HookState(workspace).write("misses", [str(now)], append=True)


def misses(workspace: Workspace) -> int:
    """How often `count_miss` was called in the last 30 days."""
    lines = HookState(workspace).read("misses")
    since = time.time() - _KEPT_SECONDS
    recent = [line for line in lines if line.isdigit() and int(line) > since]
    return len(recent)


def drop_old(workspace: Workspace) -> None:
    """Delete the facts, of any workspace, that have not been written for 30 days."""
    for file in (workspace.home.state / "hooks").glob("*"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()


def last_capture(home: Home) -> float | None:
    """When a hook last saved how far it has read a transcript, in seconds since 1970."""
    times = []
    for file in (home.state / "hooks").glob("*.offset"):
        with suppress(OSError):
            times.append(file.stat().st_mtime)
    return max(times, default=None)


def failures_log(home: Home) -> Path:
    return home.state / "hooks.log"


def log_failure(home: Home, event: str, error: BaseException) -> None:
    """Log an error's kind and its place in our code. Its own words are left out, since they can quote a prompt."""
    log = failures_log(home)
    with suppress(OSError):
        if log.stat().st_size > _MAX_LOG_BYTES:
            _write(log, _read(log)[-_LOG_LINES_KEPT:])
    line = f"{datetime.now(UTC):{_TIME_FORMAT}} {event}: {_kind(error)}{_place(error)}"
    _write(log, [line], append=True)


def recent_failures(home: Home) -> list[str]:
    """The log's lines of the last seven days."""
    since = f"{datetime.now(UTC) - timedelta(days=_RECENT_DAYS):{_TIME_FORMAT}}"
    return [line for line in _read(failures_log(home)) if line[:1].isdigit() and line >= since]


def _kind(error: BaseException) -> str:
    """The error's class, with the system's explanation if an `OSError` is behind it."""
    name = type(error).__name__
    cause = error if isinstance(error, OSError) else error.__cause__
    if isinstance(cause, OSError) and cause.errno:
        return f"{name} ({os.strerror(cause.errno)})"
    return name


def _place(error: BaseException) -> str:
    """The last lines of our own code that the error came through, as ` at file:line > file:line`."""
    import traceback

    package = f"{PACKAGE}/"
    places = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if file.startswith(package):
            places.append(f"{file.removeprefix(package)}:{line}")
    if not places:
        return ""
    return " at " + " > ".join(places[-_FRAMES_LOGGED:])


def _file(home: Home, owner: str, fact: str) -> Path:
    return home.state / "hooks" / f"{short_hash(owner)}.{fact}"


def _read(file: Path) -> list[str]:
    with suppress(OSError, ValueError):
        return file.read_text(encoding="utf-8", errors="replace").splitlines()
    return []


def _write(file: Path, lines: list[str], *, append: bool = False) -> None:
    with suppress(OSError, ValueError):
        make_folder(file.parent)
        mode = "a" if append else "w"
        with open(file, mode, encoding="utf-8", opener=files.owner_only) as stream:
            stream.writelines(f"{line}\n" for line in lines)
