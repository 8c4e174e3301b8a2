"""Stores the messages and steps that have been added to an agent's transcript since the last time.

It needs no daemon. A hook reads a short addition itself, and leaves a long one to a process of its own.
"""

import math
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from cm_core.client import protocol
from cm_core.config import process
from cm_core.formats.transcripts.lines import Line
from cm_core.formats.transcripts.reader import report_of
from cm_core.model.errors import ContextMemoryError, StoreError
from cm_core.model.results.health import Capture
from cm_core.ops.agent.transcript_tail import SessionTranscripts
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages, sessions
from cm_core.ops.conversations.transcripts import Intake
from cm_core.ops.declaration import internal_operation, operation
from cm_core.ops.notes.drafts import Draft
from cm_core.store import steps
from cm_core.store.local import capture_switch, forgotten_sentences, hook_state
from cm_core.store.local.hook_state import HookState
from cm_core.store.local.work import capture_jobs, followed_memory
from cm_core.store.local.work.capture_jobs import CaptureJob
from cm_core.text import dates

# How long the end of a session waits for the daemon.
_DAEMON_SECONDS = 0.2
_BACKGROUND_MODULE = "cm_core.adapters.hooks.background"


@operation
def capture(caller: Caller, on: bool | None = None) -> Capture:
    """Say whether the hooks keep this workspace's conversations on this machine. With `on`, switch that on or off."""
    workspace = caller.workspace()
    if on is not None:
        capture_switch.turn(workspace, on=on)
        if followed_memory.is_following(workspace):
            from cm_core.ops.exchange import auto_memory

            # Only now can the files' times tell what was written before the switch from what comes after it.
            with suppress(ContextMemoryError, OSError):
                auto_memory.follow(caller)
    return Capture(workspace.name, capture_switch.is_on(workspace))


@internal_operation
def capture_transcript(
    caller: Caller, session: str, transcript: Path, *, subagent_transcript: str = "", ends: bool = False
) -> bool:
    """Store what is new in a session's transcripts, except what falls into a pause of capture or is forgotten.

    Returns False if that has been left to the background. With `ends`, the session's checkpoint then follows there.
    """
    workspace = caller.workspace()
    forgotten_sentences.expire(workspace)
    if _began_while_off(caller, session):
        return True
    transcripts = SessionTranscripts(caller, session, transcript, subagent_transcript)
    job = CaptureJob(
        workspace=workspace.name,
        session=session,
        transcript=str(transcript),
        folder=str(caller.folder),
        subagent_transcript=subagent_transcript,
        ends=ends,
    )
    # Another job may hold the workspace's conversations for seconds. If its process has died, the new one does it.
    is_busy = bool(capture_jobs.waiting(caller.home, workspace.name))
    if is_busy or transcripts.take_long() or steps.is_behind(workspace):
        _leave_to_the_background(caller, job)
        return False
    try:
        with capture_jobs.lock(caller.home, session):
            transcripts.store_new_lines()
    except BaseException as error:
        if not isinstance(error, Exception):
            # The hook's time is up, and it may have been the session's last.
            _leave_to_the_background(caller, job)
        raise
    return True


@internal_operation
def capture_report(caller: Caller, session: str, subagent: str, report: str) -> None:
    """Store the report of a subagent that has just stopped. The transcript gets it only later, if at all."""
    if _began_while_off(caller, session):
        return
    now = datetime.fromtimestamp(time.time(), UTC)
    intake = Intake(caller, capture_switch.pauses(caller.workspace()), Draft(caller.today))
    intake.add(Line([report_of(session, subagent, report, dates.stamp(now))], now.isoformat(timespec="microseconds")))
    intake.store()


@internal_operation
def capture_final_report(caller: Caller, session: str, subagent_transcript: Path) -> None:
    """Store the report of a subagent that has stopped, from its own transcript."""
    if _began_while_off(caller, session):
        return
    intake = Intake(caller, capture_switch.pauses(caller.workspace()), Draft(caller.today))
    intake.add_final_report(subagent_transcript, session)
    intake.store()


@internal_operation
def finish_captures(caller: Caller) -> None:
    """Do what hooks have left to the background, in any workspace, or wait for the process that is doing it."""
    for file in capture_jobs.waiting(caller.home):
        job = capture_jobs.load(file)
        if job is None:
            file.unlink(missing_ok=True)
            continue
        while file.exists():
            # Waiting for the lock gives up after two minutes, and a long transcript on a busy machine takes longer.
            with suppress(StoreError), capture_jobs.lock(caller.home, job.session):
                if file.exists():
                    _attempt(replace(caller, name=job.workspace, folder=Path(job.folder)), job)
                    file.unlink(missing_ok=True)


@internal_operation
def end_conversation(caller: Caller, session: str) -> None:
    """Tell the daemon that the session is over. If its conversation has been kept, write a checkpoint for it."""
    with suppress(ContextMemoryError):
        caller.daemon.ask(protocol.session(name=session, is_open=False), seconds=_DAEMON_SECONDS)
    workspace = caller.workspace()
    if not capture_switch.is_on(workspace) or not messages.has_conversation(workspace, session):
        return
    start_times = HookState(workspace, session).read("started")
    started = start_times[0] if start_times else None
    # A conversation can be resumed, and each time is a session of its own.
    name = f"{session} {started}" if started else session
    try:
        sessions.session(caller, name.strip(), conversations=[session], end=True, _started=started)
    except BaseException as error:
        if not isinstance(error, Exception):
            # The hook's time is up. Claude Code gives a plugin only 1.5 seconds for this event.
            job = CaptureJob(
                workspace=workspace.name,
                session=session,
                transcript="",
                folder=str(caller.folder),
                ends=True,
            )
            _leave_to_the_background(caller, job)
        raise


def _attempt(caller: Caller, job: CaptureJob) -> None:
    try:
        _do(caller, job)
    except Exception as error:
        # The position is saved, so the session's next hook tries again.
        hook_state.log_failure(caller.home, "Capturing in the background", error)


def _do(caller: Caller, job: CaptureJob) -> None:
    from cm_core.ops.agent import before_tool
    from cm_core.ops.history import forget_steps

    SessionTranscripts(caller, job.session, Path(job.transcript), job.subagent_transcript).store_new_lines()
    if job.subagent_transcript:
        capture_final_report(caller, job.session, Path(job.subagent_transcript))
    if job.ends:
        end_conversation(caller, job.session)
    if steps.is_behind(caller.workspace()):
        forget_steps.catch_up(caller)
    before_tool.prepare_rules_and_hints(caller)


def _leave_to_the_background(caller: Caller, job: CaptureJob) -> None:
    """The job is on disk first. So if the process dies, the next one or `cm index` does its work."""
    capture_jobs.add(caller.home, job)
    # The client waits until the hook's output is closed, and ends the hook's whole process group.
    subprocess.Popen(
        process.python_command(_BACKGROUND_MODULE),
        cwd="/",
        env=os.environ | {"CM_HOME": str(caller.home.path), "CM_STATE": str(caller.home.state)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _began_while_off(caller: Caller, session: str) -> bool:
    """Whether capture has been off since before a hook first saw the session. Its transcript is then not even read."""
    pauses = capture_switch.pauses(caller.workspace())
    if not pauses:
        return False
    last_pause = pauses[-1]
    is_still_off = last_pause.end == math.inf
    if not is_still_off:
        return False
    beginning = hook_state.beginning(caller.home, session)
    return beginning is None or beginning.at >= last_pause.start
