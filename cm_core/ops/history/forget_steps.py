"""Erases the steps of conversations that the first release has forgotten. It erases only their messages."""

from cm_core.model.notice import Notice
from cm_core.ops.caller import Caller
from cm_core.ops.history import forget_caches
from cm_core.store.history import erasing_messages


def catch_up(caller: Caller) -> list[Notice]:
    """Call it where `steps.is_behind` says so. Returns warnings."""
    workspace = caller.workspace()
    with workspace.lock_history():
        if erasing_messages.erase_steps(workspace):
            return forget_caches.purge(caller, workspace)
    return []
