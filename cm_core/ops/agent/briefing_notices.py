"""The lines at the top of a briefing, which the user sees too: what is wrong, what is new, and what waits for them."""

from cm_core.client import protocol
from cm_core.model.errors import ContextMemoryError
from cm_core.model.hook_names import CLAUDE_CODE
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.ops.agent import capture, hook_upgrade
from cm_core.ops.caller import Caller
from cm_core.ops.exchange import history_offer
from cm_core.ops.reader import reading
from cm_core.ops.review import summary
from cm_core.store.git import commit_queue
from cm_core.store.history import erasing
from cm_core.store.local import bindings, eval_runs
from cm_core.store.local.hook_state import HookState
from cm_core.store.local.work import hooked_sessions
from cm_core.store.workspace import Workspace
from cm_core.text import naming

_NOTICE_CHARACTERS = 300
# How long the briefing waits for the daemon to say how it is.
_STATUS_SECONDS = 0.3


def at_session_start(caller: Caller, session: str, *, is_new: bool) -> list[str]:
    """`is_new` is false when a session goes on after a compaction."""
    workspace = caller.workspace()
    hooked = hooked_sessions.load(caller.home, session)
    client = hooked.client if hooked else CLAUDE_CODE
    notices = _health_notices(caller, workspace)
    if _must_announce_capture(caller, workspace):
        notices.append(Notice(Code.CAPTURE_IS_ON))
        bindings.save(caller.home, "briefed", {workspace.name: True})
    if is_new and client == CLAUDE_CODE:
        notices += _hook_notices(caller, workspace)
    notices += history_offer.at_session_start(caller, session, client)
    notices += _inbox_notices(caller, workspace)
    return notices


def _must_announce_capture(caller: Caller, workspace: Workspace) -> bool:
    """Whether conversations are being kept, and the user has not yet been told so for this workspace."""
    if workspace.name in bindings.load(caller.home)["briefed"]:
        return False
    return capture.capture(caller).capture


def _hook_notices(caller: Caller, workspace: Workspace) -> list[Notice]:
    """Upgrades an earlier installation's hooks. One may be missing on purpose, so that is said only once a day."""
    notices = hook_upgrade.upgrade(caller.home)
    if any(notice.code is Code.HOOKS_MISSING for notice in notices):
        state = HookState(workspace)
        if state.read("missing-hook") == [caller.today]:
            return []
        state.write("missing-hook", [caller.today])
    return notices


def _inbox_notices(caller: Caller, workspace: Workspace) -> list[str]:
    """Returns the line about the inbox, unless it is empty or a briefing has had that line today."""
    state = HookState(workspace)
    if not workspace.exists or state.read("inbox") == [caller.today]:
        return []
    line = summary.briefing_line(caller)
    if not line:
        return []
    state.write("inbox", [caller.today])
    return [line]


def _health_notices(caller: Caller, workspace: Workspace) -> list[str]:
    """Returns one notice for all that is wrong with the memory, and one if search has got worse."""
    # This raises an error if the settings are invalid, which the briefing then reports.
    caller.home.settings()
    notices: list[str] = []
    problems = _workspace_problems(caller, workspace) + _daemon_problems(caller)
    if problems:
        notices.append(unwell("; ".join(problems)))
    for alarm in eval_runs.alarm(workspace):
        notices.append(naming.shorten(alarm, _NOTICE_CHARACTERS))
    return notices


def _workspace_problems(caller: Caller, workspace: Workspace) -> list[Notice]:
    if not workspace.exists:
        return []
    problems = []
    with reading(caller, workspace, refresh=True) as reader:
        if file_problems := reader.statistics.problems(with_private=True):
            problems.append(Notice(Code.FILES_NEED_A_LOOK, count=len(file_problems)))
    # A single commit in the queue may just be on its way.
    if len(commit_queue.queued(workspace)) > 1:
        problems.append(Notice(Code.COMMITS_WAITING))
    if erasing.unfinished(workspace):
        problems.append(Notice(Code.FORGET_UNFINISHED))
    return problems


def _daemon_problems(caller: Caller) -> list[Notice]:
    try:
        status = caller.daemon.ask(protocol.status(workspaces=[]), seconds=_STATUS_SECONDS)
    except ContextMemoryError:
        # It is normal that the daemon is not running yet.
        return []
    problems = []
    if status.postgres.code is Code.FAILED:
        problems.append(Notice(Code.POSTGRES_FAILED))
    if status.embedder.code is Code.FAILED:
        problems.append(Notice(Code.MODEL_FAILED))
    return problems


def unwell(why: str) -> Notice:
    return Notice(Code.MEMORY_UNWELL, reason=naming.opening_line(why, _NOTICE_CHARACTERS))
