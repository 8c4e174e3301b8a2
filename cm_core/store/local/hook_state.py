"""What hooks remember between events. It is in the state folder: losing it repeats work, and loses nothing."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cm_core.config.home import PACKAGE, Home, make_folder, short_hash
from cm_core.store.workspace import Workspace

_KEPT_SECONDS = 30 * 86400
# scripts/_hook_log.py writes to the same log, in the same form.
_LOG_BYTES, _LOG_LINES_KEPT = 64_000, 100
_TIME = "%Y-%m-%dT%H:%M:%SZ"


@dataclass(frozen=True)
class HookState:
    """A file for each fact, because two hooks of one session can run at once. Writes never fail."""

    workspace: Workspace
    session: str = ""

    def read(self, fact: str) -> list[str]:
        return _read(self._file(fact))

    def write(self, fact: str, lines: list[str], *, append: bool = False) -> None:
        _write(self._file(fact), lines, append=append)

    def _file(self, fact: str) -> Path:
        return _file(self.workspace.home, f"{self.workspace.name}/{self.session}", fact)


@dataclass(frozen=True)
class Beginning:
    """The workspace of a session, and when a hook first saw it."""

    workspace: str
    at: float


def begin(home: Home, session: str, found: Beginning) -> None:
    _write(_file(home, session, "beginning"), [found.workspace, str(found.at)])


def beginning(home: Home, session: str) -> Beginning | None:
    file = _file(home, session, "beginning")
    try:
        workspace, at = _read(file)
        found = Beginning(workspace, float(at))
    except ValueError:
        return None
    with suppress(OSError):
        # A session that goes on is not old.
        os.utime(file)
    return found


def count_miss(workspace: Workspace) -> None:
    HookState(workspace).write("misses", [str(int(time.time()))], append=True)


def misses(workspace: Workspace) -> int:
    """In the last 30 days."""
    return sum(
        line.isdigit() and int(line) > time.time() - _KEPT_SECONDS for line in HookState(workspace).read("misses")
    )


def drop_old(workspace: Workspace) -> None:
    for file in (workspace.home.state / "hooks").glob("*"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _KEPT_SECONDS:
                file.unlink()


def failures_log(home: Home) -> Path:
    return home.state / "hooks.log"


def log_failure(home: Home, event: str, error: BaseException) -> None:
    """Its kind and its place in our code. An error's own words are left out, since they can quote a prompt."""
    log = failures_log(home)
    with suppress(OSError):
        if log.stat().st_size > _LOG_BYTES:
            _write(log, _read(log)[-_LOG_LINES_KEPT:])
    line = f"{datetime.now(UTC):{_TIME}} {event}: {_kind(error)}{_place(error)}"
    _write(log, [line], append=True)


def recent_failures(home: Home) -> list[str]:
    """The log's lines of the last seven days."""
    since = f"{datetime.now(UTC) - timedelta(7):{_TIME}}"
    return [line for line in _read(failures_log(home)) if line[:1].isdigit() and line >= since]


def _kind(error: BaseException) -> str:
    name = type(error).__name__
    cause = error if isinstance(error, OSError) else error.__cause__
    return f"{name} ({os.strerror(cause.errno)})" if isinstance(cause, OSError) and cause.errno else name


def _place(error: BaseException) -> str:
    import traceback

    package = f"{PACKAGE}/"
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    ours = [f"{file.removeprefix(package)}:{line}" for file, line in frames if file.startswith(package)]
    return f" at {' > '.join(ours[-4:])}" if ours else ""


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
        with open(file, mode, encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as out:
            out.writelines(f"{line}\n" for line in lines)
