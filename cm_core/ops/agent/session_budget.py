"""Opens a session's budget for the hooks that have the time to read the settings."""

from contextlib import suppress

from cm_core.model.errors import ContextMemoryError
from cm_core.ops.caller import Caller
from cm_core.store.local.work.budget import Budget


def budget_of(caller: Caller, session: str, subagent: str = "") -> Budget:
    """If the settings are invalid, the last valid limit holds."""
    budget = Budget(str(caller.home.state), session, subagent)
    with suppress(ContextMemoryError):
        budget.open(caller.workspace().name, caller.home.settings().hooks_session_tokens)
    return budget
