"""`cm hook`: one event of Claude Code on standard input. Whatever happens, it exits 0 and prints only valid output."""

import _thread
import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from cm_core.config.deadlines import stretched

if TYPE_CHECKING:
    from cm_core.memory import Memory

# Python takes about this long to get here.
_START = 0.08
_SECONDS = {"UserPromptSubmit": 1.0, "SessionStart": 5.0, "Stop": 8.0, "PostCompact": 8.0, "SessionEnd": 8.0}
_READING_SECONDS = 2
# For what is left to do after the time is up. Claude Code waits at least two seconds more.
_GRACE_SECONDS = 1.5
# Claude Code sends the second when it stops waiting.
_SIGNALS = (signal.SIGALRM, signal.SIGTERM)


class OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way can swallow it."""


def main(workspace: str | None = None) -> NoReturn:
    began, name = time.monotonic() - _START, "Reading the event"
    try:
        for number in _SIGNALS:
            signal.signal(number, _give_up)
        signal.setitimer(signal.ITIMER_REAL, stretched(_READING_SECONDS))
        event = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        if event["hook_event_name"] in _SECONDS:
            name = event["hook_event_name"]
            _answer(name, event, workspace, began + stretched(_SECONDS[name]))
    except BaseException as error:
        _log(name, error)
    finally:
        os._exit(0)


def _answer(name: str, event: dict[str, Any], workspace: str | None, deadline: float) -> None:
    seconds = max(deadline - time.monotonic(), 0.01)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    _thread.start_new_thread(_end_after, (name, seconds + stretched(_GRACE_SECONDS)))
    text, notice = _handle(name, event, workspace, deadline)
    signal.setitimer(signal.ITIMER_REAL, 0)
    if text:
        output = {"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}}
        print(json.dumps(output | ({"systemMessage": notice} if notice else {})), flush=True)


def _handle(name: str, event: dict[str, Any], workspace: str | None, deadline: float) -> tuple[str, str]:
    from cm_core.model.vocab import SEARCH_FIRST

    session = str(event.get("session_id") or "unknown")
    if name == "SessionStart":
        try:
            return _memory(event, workspace)._briefing(session, is_new=event.get("source") != "compact")
        except BaseException as error:
            _log(name, error)
            return SEARCH_FIRST, ""
    memory = _memory(event, workspace)
    if name == "UserPromptSubmit":
        prompt = event["prompt"] + ""
        try:
            return memory._recall_for_prompt(session, prompt, max(deadline - time.monotonic() - 0.05, 0.05)), ""
        except BaseException as error:
            _log(name, error)
            with suppress(Exception):
                memory._count_missed_prompt()
            return "", ""
    try:
        memory._capture_transcript(session, _transcript(event))
    except BaseException as error:
        _log(name, error)
    if name == "SessionEnd":
        memory._end_conversation(session)
    return "", ""


def _memory(event: dict[str, Any], workspace: str | None) -> "Memory":
    from cm_core.config.home import Home, absolute
    from cm_core.memory import Memory
    from cm_core.ops.agent.session_workspace import workspace_and_folder

    name, folder = workspace_and_folder(
        Home.find(),
        str(event.get("session_id") or "") or None,
        asked=workspace,
        current=absolute(event.get("cwd") or "."),
        transcript=_transcript(event),
        is_new=event.get("source") == "startup",
    )
    return Memory(name, folder=folder, client="hook", agent=True)


def _transcript(event: dict[str, Any]) -> Path:
    return Path(event.get("transcript_path") or "").expanduser()


def _log(name: str, error: BaseException) -> None:
    with suppress(BaseException):
        # The alarm must not cut this short. `_end_after` still sets a limit.
        signal.setitimer(signal.ITIMER_REAL, 0)
        from cm_core.config.home import Home
        from cm_core.store.local import hook_state

        hook_state.log_failure(Home.find(), name, error)


def _give_up(number: int, frame: object) -> None:
    raise OutOfTime


def _end_after(name: str, seconds: float) -> None:
    """A signal does not interrupt a wait inside a library, such as SQLite's for a lock."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    time.sleep(seconds)
    _log(name, OutOfTime())
    os._exit(0)
