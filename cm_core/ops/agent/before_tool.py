"""What an agent is told at a tool call, when the rules or the hints have to be prepared first."""

import math
import os
import time
from typing import Any

from cm_core.config.deadlines import stretched
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.rules import preparing
from cm_core.ops.rules.tool_calls import Request, Verdict
from cm_core.ops.work import preparing as preparing_hints
from cm_core.ops.work.prepared_work import BranchNotPrepared
from cm_core.ops.work.project_folder import ProjectFolder
from cm_core.ops.work.tool_hooks import ToolHook
from cm_core.store.local import prepared_rules
from cm_core.store.local.prepared_rules import Prepared
from cm_core.store.local.work.tool_index import NotPrepared, Seal

# For how long new hints are worded, while a tool call waits and in any other hook. The rest is left to the next.
_SECONDS_AT_TOOL_CALL = 0.7
_SECONDS_IN_OTHER_HOOKS = 2
# One answer has no more hints than these, and each may be from a branch of its own.
_MOST_ATTEMPTS = 20


@internal_operation
def check_tool_call(caller: Caller, event: dict[str, Any]) -> tuple[str, str]:
    """Return the reason for which a guard refuses the call of this event, and what else the agent is to be told."""
    deadline = time.monotonic() + stretched(_SECONDS_AT_TOOL_CALL)
    verdict = _answer(caller, Request(event), preparing.prepared_scopes(caller), deadline)
    return verdict.refusal, verdict.reminder


@internal_operation
def prepare_rules_and_hints(caller: Caller) -> None:
    """Bring the prepared rules and hints up to date now, so that neither a prompt nor a tool call has to wait."""
    deadline = time.monotonic() + stretched(_SECONDS_IN_OTHER_HOOKS) if caller.is_hook else math.inf
    preparing.prepared_scopes(caller)
    preparing_hints.prepare(caller, ProjectFolder.of_call(str(caller.folder)), deadline, trusts_seal=True)
    # A look at every file may have found a change, which has discarded the rules.
    preparing.prepared_scopes(caller)


@internal_operation
def prepare_again(caller: Caller) -> None:
    """Bring the prepared rules and hints up to date after a write, if they have ever been needed in this workspace."""
    if os.path.isdir(prepared_rules.folder_of(str(caller.home.state), caller.workspace().name)):
        prepare_rules_and_hints(caller)


def _answer(caller: Caller, request: Request, scopes: list[Prepared], deadline: float) -> Verdict:
    """Prepares only what the answer turns out to need. So a guard never waits for the hints."""
    state = str(caller.home.state)
    workspace = caller.workspace().name
    seals: dict[str, Seal] | None = None
    for _ in range(_MOST_ATTEMPTS):
        hook = ToolHook(request, state, workspace, scopes, seals)
        try:
            return hook.answer()
        except BranchNotPrepared as missing:
            preparing_hints.ask_about_branches(caller, hook.project(), [missing.origin])
        except NotPrepared:
            if seals is not None:
                break
            seals = preparing_hints.prepare(caller, hook.project(), deadline, trusts_seal=False)
    return ToolHook(request, state, workspace, scopes, preparing_hints.without_hints(caller)).answer()
