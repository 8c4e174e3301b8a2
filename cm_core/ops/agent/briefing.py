"""What an agent is told when a session starts. It is built from the files, so it does not wait for the daemon."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from cm_core.client import protocol
from cm_core.config import launcher
from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.agent import Context
from cm_core.model.vocab import DELIMITER, SEARCH_FIRST
from cm_core.ops.agent import capture, context, hook_upgrade
from cm_core.ops.agent.session_budget import budget_of
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.reader import reading
from cm_core.ops.review import summary
from cm_core.store.git import commit_queue
from cm_core.store.history import erasing
from cm_core.store.local import bindings, eval_runs, forgotten_sentences, hook_state, shown_rules
from cm_core.store.local.hook_state import HookState
from cm_core.store.local.work.budget import BRIEFING, Budget
from cm_core.store.workspace import Workspace
from cm_core.text import dates, naming, quoting

_TOKENS = 1500
_NOTICE_CHARACTERS = 300
# How long the briefing waits for the daemon to say how it is.
_STATUS_SECONDS = 0.3
# A line from `quoting.line` whose quotation has not been cut short with "…". The group is the note's id.
_LINE_WITH_WHOLE_TEXT = re.compile(r'^- \[([\w-]+), .*[^…]"$', re.MULTILINE)


@internal_operation
def briefing(caller: Caller, session: str, *, is_new: bool) -> tuple[str, str]:
    """Return the text for the agent, and the notices that its user should see too.

    `is_new` is false when a session goes on after a compaction.
    """
    recalled = ""
    try:
        forgotten_sentences.expire_all(caller.home)
        workspace = caller.workspace()
        session_budget = budget_of(caller, session)
        if is_new:
            _record_start(workspace, session)
        else:
            session_budget.start_over()
            shown_rules.forget_reminders(str(caller.home.state), session)
        notices = _health_notices(caller, workspace)
        with suppress(ContextMemoryError):
            caller.daemon.tell(protocol.session(name=session, is_open=True))
        if _must_announce_capture(caller, workspace):
            notices.append(Notice(Code.CAPTURE_IS_ON))
            bindings.save(caller.home, "briefed", {workspace.name: True})
        if is_new:
            notices += _hook_notices(caller, workspace)
        notices += _inbox_notices(caller, workspace)
        # One token is for the line break after the opening.
        budget = _TOKENS - quoting.tokens(_opening(notices)) - 1
        shown_proposals = shown_rules.ShownProposals(str(workspace.local), session)
        composed = context.compose(caller, None, budget, shown_proposals.allows)
        recalled = composed.context.text
        shown_proposals.record(composed.proposals)
        _record_as_seen(session_budget, composed.context)
    except (ContextMemoryError, OSError) as error:
        hook_state.log_failure(caller.home, "SessionStart", error)
        notices = [_unwell(reason(error))]
    for_agent = f"{_opening(notices)}\n{recalled}".strip()
    for_user = launcher.runnable("\n".join(notices))
    return for_agent, for_user


def _record_start(workspace: Workspace, session: str) -> None:
    """Notes when this session began, and removes what the hooks have noted about old sessions."""
    now = dates.stamp(datetime.now(UTC))
    HookState(workspace, session).write("started", [now])
    hook_state.drop_old(workspace)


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


def _record_as_seen(budget: Budget, recalled: Context) -> None:
    """Notes which notes the agent has been given in full, so that they do not arrive again with a prompt.

    The list of rules does not count. A rule comes once more with a prompt that it concerns, which can be hours later.
    """
    rule_ids = {item.id for item in recalled.items if item.section == context.RULES_HEADING}
    note_ids = [note_id for note_id in _LINE_WITH_WHOLE_TEXT.findall(recalled.text) if note_id not in rule_ids]
    budget.spend("SessionStart", BRIEFING, [item.id for item in recalled.items], recalled.tokens, keys=note_ids)


def _opening(notices: list[str]) -> str:
    text = launcher.runnable("\n".join([SEARCH_FIRST, *notices]))
    # A notice can quote an error, which must not be able to open a block of recalled text.
    return text.replace(f"<{DELIMITER}", "")


def _health_notices(caller: Caller, workspace: Workspace) -> list[str]:
    """Returns one notice for all that is wrong with the memory, and one if search has got worse."""
    # This raises an error if the settings are invalid, which the briefing then reports.
    caller.home.settings()
    notices: list[str] = []
    problems = _workspace_problems(caller, workspace) + _daemon_problems(caller)
    if problems:
        notices.append(_unwell("; ".join(problems)))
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


def _unwell(why: str) -> Notice:
    one_line = " ".join(why.split())
    return Notice(Code.MEMORY_UNWELL, reason=naming.shorten(one_line, _NOTICE_CHARACTERS))
