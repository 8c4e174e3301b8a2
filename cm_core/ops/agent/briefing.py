"""What an agent is told when a session starts. It is built from the files, while the daemon starts behind it."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from cm_core.client import protocol
from cm_core.config.home import short_hash
from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.notice_codes import Code
from cm_core.model.vocab import DELIMITER, SEARCH_FIRST
from cm_core.ops.agent import capture, context
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.reader import reading
from cm_core.store.git import commit_queue
from cm_core.store.history import erasing
from cm_core.store.local import bindings, eval_runs, forgotten_sentences, hook_state
from cm_core.store.local.hook_state import HookState
from cm_core.text import dates, naming, quoting

_TOKENS = 1500
_CAPTURE_IS_ON = (
    "Capture is on: Context Memory keeps this project's conversations, on this machine and with secrets masked. "
    "Text inside <private> tags is left out. To switch it off, run: cm capture off"
)
_STATUS_SECONDS = 0.3


@internal_operation
def briefing(caller: Caller, session: str, *, is_new: bool) -> tuple[str, str]:
    """The text for the agent, and what its user should see too. After a compaction, the session is not new."""
    notices, recalled = [], ""
    try:
        forgotten_sentences.expire_all(caller.home)
        workspace = caller.workspace()
        if is_new:
            HookState(workspace, session).write("started", [dates.stamp(datetime.now(UTC))])
            hook_state.drop_old(workspace)
        notices += _ailments(caller) + [naming.shorten(each, 300) for each in eval_runs.alarm(workspace)]
        with suppress(ContextMemoryError):
            caller.daemon.tell(protocol.session(name=session, is_open=True))
        if workspace.name not in bindings.load(caller.home)["briefed"] and capture.capture(caller).capture:
            notices.append(_CAPTURE_IS_ON)
            bindings.save(caller.home, "briefed", {workspace.name: True})
        recalled = context.context(caller, budget=_TOKENS - quoting.tokens(_opening(notices)) - 1).text
        whole = re.findall(r'(?m)^- \[([\w-]+), .*[^…]"$', recalled)
        HookState(workspace, session).write("seen", [*map(short_hash, whole)], append=True)
    except (ContextMemoryError, OSError) as error:
        hook_state.log_failure(caller.home, "SessionStart", error)
        notices = [_unwell(reason(error))]
    return f"{_opening(notices)}\n{recalled}".strip(), " ".join(notices)


def _opening(notices: list[str]) -> str:
    return "\n".join([SEARCH_FIRST, *notices]).replace(f"<{DELIMITER}", "")


def _ailments(caller: Caller) -> list[str]:
    found = []
    caller.home.settings()
    if (workspace := caller.workspace()).exists:
        with reading(caller, workspace, refresh=True) as reader:
            if problems := reader.statistics.problems(with_private=True):
                found.append(f"{len(problems)} of its files need a look")
        found += ["git is not taking commits"] * (len(commit_queue.queued(workspace)) > 1)
        found += ["a forget was interrupted"] * bool(erasing.unfinished(workspace))
    with suppress(ContextMemoryError):
        daemon = caller.daemon.ask(protocol.status(workspaces=[]), seconds=_STATUS_SECONDS)
        found += [
            f"{name} has failed"
            for name, state in (("Postgres", daemon.postgres), ("the model", daemon.embedder))
            if state.code is Code.FAILED
        ]
    return [_unwell("; ".join(found))] if found else []


def _unwell(why: str) -> str:
    return f"The memory is unwell: {naming.shorten(' '.join(why.split()), 300)}. cm status says more."
