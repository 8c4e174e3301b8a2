"""Works through the rivals and the conversations that wait for the model."""

import fcntl
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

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
from cm_core.providers.gateway import Gateway
from cm_core.store import files
from cm_core.store.workspace import Workspace

# The author of its commits.
_CLIENT = "background"
_TASK = "The model is working"
# The insights of the first round can have rivals, which the second settles.
_ROUNDS = 2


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
        try:
            had_work = _work_through(caller, is_patient)
        except ContextMemoryError as error:
            files.write(_failure_file(workspace), reason(error).encode(errors="replace"))
            raise
        _failure_file(workspace).unlink(missing_ok=True)
    return had_work


def last_failure(workspace: Workspace) -> str | None:
    """Why the last run stopped, unless it did all its work."""
    data = files.read_plain(_failure_file(workspace))
    return data.decode(errors="replace") if data else None


def _work_through(caller: Caller, is_patient: bool) -> bool:
    """Rivals and conversations take turns, so that many of one kind do not use up the day's calls."""
    pairs = deque(_rivals(caller, is_patient=is_patient))
    names = deque(_conversations(caller))
    total = len(pairs) + len(names)
    while pairs or names:
        caller.report(Progress(_TASK, total - len(pairs) - len(names), total))
        if pairs:
            pair = pairs.popleft()
            if gateway := _gateway(caller, "rivals"):
                rivals.settle(caller, gateway, pair)
        if names:
            gateway = _gateway(caller, "distill")
            has_more = gateway is not None and conversations.distil_next_window(caller, gateway, names[0])
            if not has_more:
                names.popleft()
    return total > 0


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
            report(Progress(_TASK))
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _failure_file(workspace: Workspace) -> Path:
    return workspace.local / "background-failure"
