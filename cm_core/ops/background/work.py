"""Works through the rivals and the conversations that wait for the model."""

import fcntl
import json
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from cm_core.config import process
from cm_core.config.home import Home
from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.pair import Pair
from cm_core.model.progress import Progress, Report
from cm_core.ops import provider_access
from cm_core.ops.background import conversations, rivals
from cm_core.ops.caller import Caller
from cm_core.ops.review.pairs import await_pairs
from cm_core.providers.gateway import Gateway, OverLimit
from cm_core.store import files
from cm_core.store.workspace import Workspace

# The author of its commits.
_CLIENT = "background"
_PROGRESS = "The model is working"
# The insights of the first round can have rivals, which the second settles.
_ROUNDS = 2

# A pair of rivals, or the name of a conversation.
_Task = Pair | str


class _Stop(NamedTuple):
    """Why the last run ended early, and how many runs in a row have failed. Reaching a limit is no failure."""

    reason: str | None
    failures: int


def is_waiting(workspace: Workspace) -> bool:
    """Whether `main` would find something to do."""
    caller = Caller.of_task(workspace.home, workspace.name, _CLIENT)
    return any(_rivals(caller, is_patient=True)) or any(_conversations(caller))


def main() -> None:
    """Does the work of the workspace whose name is the process's first argument."""
    process.serve_task(lambda report: run(Workspace.open(Home.find(), sys.argv[1]), report, is_patient=True))


def catch_up(caller: Caller) -> list[Notice]:
    """Does now what waits in the caller's workspace and in `global`. Returns a warning if that stops early."""
    for workspace in caller.scopes():
        if not caller.home.settings().background_work(workspace.name):
            continue
        try:
            for _ in range(_ROUNDS):
                await_pairs(caller, workspace)
                if not run(workspace, caller.report, is_patient=False):
                    break
        except ContextMemoryError as error:
            return [Notice(Code.BACKGROUND_STOPPED, reason=reason(error))]
    return []


def run(workspace: Workspace, report: Report, *, is_patient: bool) -> bool:
    """Does all that waits, and returns whether there was anything. It stops at the first failure, and raises that.

    A patient run leaves new rivals to the agent that has saved them for a while.
    """
    caller = replace(Caller.of_task(workspace.home, workspace.name, _CLIENT), report=report)
    with _one_run_at_a_time(workspace, report):
        tasks = _tasks(caller, is_patient=is_patient)
        has_work = bool(tasks)
        try:
            _work_through(caller, tasks)
        except ContextMemoryError as error:
            _record_stop(workspace, error)
            raise
        _stop_file(workspace).unlink(missing_ok=True)
    return has_work


def last_failure(workspace: Workspace) -> str | None:
    """Why the last run stopped, unless it did all its work."""
    return _last_stop(workspace).reason


def _work_through(caller: Caller, tasks: deque[_Task]) -> None:
    total = len(tasks)
    while tasks:
        caller.report(Progress(_PROGRESS, total - len(tasks), total))
        task = tasks.popleft()
        if isinstance(task, Pair):
            if gateway := _gateway(caller, "rivals"):
                rivals.settle(caller, gateway, task)
        elif gateway := _gateway(caller, "distill"):
            has_more = conversations.distil_next_window(caller, gateway, task)
            if has_more:
                tasks.append(task)


def _tasks(caller: Caller, *, is_patient: bool) -> deque[_Task]:
    """Rivals and conversations take turns, so that many of one kind do not use up the day's calls."""
    tasks: deque[_Task] = deque()
    for turn in zip_longest(_rivals(caller, is_patient=is_patient), _conversations(caller)):
        tasks.extend(task for task in turn if task)
    # A run ends at its first failure. The next begins further on, so that one text cannot hold up all the others.
    tasks.rotate(-_last_stop(caller.workspace()).failures)
    return tasks


def _rivals(caller: Caller, *, is_patient: bool) -> Iterator[Pair]:
    if _is_on(caller, "rivals"):
        wait_seconds = 60 * caller.home.settings().background_wait_minutes if is_patient else 0
        yield from rivals.waiting(caller, wait_seconds)


def _conversations(caller: Caller) -> Iterator[str]:
    if _is_on(caller, "distill"):
        yield from conversations.waiting(caller)


def _is_on(caller: Caller, kind: str) -> bool:
    return kind in caller.home.settings().background_work(caller.workspace().name)


def _gateway(caller: Caller, kind: str) -> Gateway | None:
    """Each call gets its own, since the user may have switched the work off, or have added a person, in between."""
    if not _is_on(caller, kind):
        return None
    return provider_access.gateway(caller.home, caller.workspace().name, "answerer", in_background=True)


@contextmanager
def _one_run_at_a_time(workspace: Workspace, report: Report) -> Iterator[None]:
    """Waits for as long as another run takes, which can be longer than `files.locked` would."""
    file = workspace.home.path / ".locks" / f".{workspace.name}.background"
    files.make_folders(file.parent)
    with open(file, "ab", opener=files.owner_only) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            report(Progress(_PROGRESS))
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _last_stop(workspace: Workspace) -> _Stop:
    try:
        stored = json.loads(_stop_file(workspace).read_bytes())
        return _Stop(str(stored["reason"]), int(stored["failures"]))
    except (OSError, ValueError, KeyError, TypeError):
        return _Stop(None, 0)


def _record_stop(workspace: Workspace, error: ContextMemoryError) -> None:
    failures = 0 if isinstance(error, OverLimit) else _last_stop(workspace).failures + 1
    files.write(_stop_file(workspace), json.dumps({"reason": reason(error), "failures": failures}).encode())


def _stop_file(workspace: Workspace) -> Path:
    return workspace.local / "background-stop.json"
