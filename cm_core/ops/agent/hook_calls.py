"""Records each session's latest call of a hook, and captures the sessions that have ended without one."""

import time
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from cm_core.model.errors import ContextMemoryError
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation
from cm_core.store.local.work import hooked_sessions
from cm_core.store.local.work.hooked_sessions import HookedSession
from cm_core.store.project import refs

# A new session waits while so many of the latest are captured.
_MOST_CAUGHT_UP = 3
# They are looked for among so many, of all workspaces.
_LATEST_SESSIONS = 200


@internal_operation
def record_hook_call(caller: Caller, session: str, event: str, client: str, transcript: Path) -> None:
    """Record that a session has called a hook."""
    workspace = None
    with suppress(ContextMemoryError):
        workspace = caller.workspace().name
    hooked = HookedSession(
        id=session,
        workspace=workspace,
        client=client,
        transcript=str(transcript),
        folder=str(caller.folder),
        branch=refs.branch_in(caller.folder),
        event=event,
        at=time.time(),
    )
    hooked_sessions.record(caller.home, hooked)


@internal_operation
def capture_unended(caller: Caller, session: str) -> None:
    """Capture the workspace's latest other sessions that have had no SessionEnd.

    One that was killed in the middle of a turn has had no Stop either, and its last work is only in its transcript.
    """
    from cm_core.ops.agent import capture

    workspace = caller.workspace().name
    latest = islice(hooked_sessions.latest_first(caller.home), _LATEST_SESSIONS)
    others = (hooked for hooked in latest if hooked.workspace == workspace and hooked.id != session)
    for hooked in islice(others, _MOST_CAUGHT_UP):
        if hooked.event != "SessionEnd":
            session_caller = replace(caller, name=workspace, folder=Path(hooked.folder))
            capture.capture_transcript(session_caller, hooked.id, Path(hooked.transcript))
