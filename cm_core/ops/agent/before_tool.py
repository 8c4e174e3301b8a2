"""What an agent is told before a tool call, when the rules have to be prepared first."""

from typing import Any

from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.ops.rules import preparing, tool_calls


@internal_operation
def check_tool_call(caller: Caller, event: dict[str, Any]) -> tuple[str, str]:
    """Return the reason for which a guard refuses the call of this event, and the reminder of the rules it concerns."""
    scopes = preparing.prepared_scopes(caller)
    verdict = tool_calls.judge(tool_calls.Request(event), scopes, str(caller.home.state))
    return verdict.refusal, verdict.reminder


@internal_operation
def prepare_rules(caller: Caller) -> None:
    """Bring the prepared rules up to date now, so that neither the next prompt nor a tool call has to wait for that."""
    preparing.prepared_scopes(caller)
