"""Opens a session's budget for the hooks that have the time to read the settings."""

from contextlib import suppress

from cm_core.model.errors import ContextMemoryError
from cm_core.ops.caller import Caller
from cm_core.ops.rules import preparing
from cm_core.store.local.work import hooked_sessions, loaded_notes
from cm_core.store.local.work.budget import Budget


def budget_of(caller: Caller, session: str, subagent: str = "") -> Budget:
    """What the agent has loaded by itself counts as had. If the settings are invalid, the last valid limit holds."""
    budget = Budget(str(caller.home.state), session, subagent, _loaded_ids(caller, session, subagent))
    with suppress(ContextMemoryError):
        budget.set_limit(caller.home.settings().hooks_session_tokens)
    return budget


def _loaded_ids(caller: Caller, session: str, subagent: str) -> set[str]:
    hooked = hooked_sessions.load(caller.home, session)
    if hooked is None:
        return set()
    with suppress(ContextMemoryError, OSError):
        # The list of such notes is kept up to date along with the rules.
        preparing.prepared_scopes(caller)
    state = str(caller.home.state)
    return loaded_notes.loaded_ids(state, caller.workspace().name, hooked.client, hooked.transcript, subagent)
