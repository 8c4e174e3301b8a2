"""The line with which the briefing mentions the inbox."""

from cm_core.ops.caller import Caller


def reminder(caller: Caller) -> str | None:
    """Says in one line what waits in the inbox, or returns None if nothing does. It never calls the daemon."""
    return None
