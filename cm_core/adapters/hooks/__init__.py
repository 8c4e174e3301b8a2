"""`cm hook`: answers one event of Claude Code, which comes on standard input.

Whatever happens, it ends in time, exits 0 and prints only valid output. `events.py` says what each event does.
"""

import _thread
import json
import os
import signal
import sys
import time
from typing import NoReturn

from cm_core.adapters.hooks.events import EVENTS, Answer, Event
from cm_core.adapters.hooks.failures import OutOfTime, log_failure
from cm_core.config.deadlines import stretched

# Python takes about this long to get here.
_START_SECONDS = 0.08
_READING_SECONDS = 2
# A timer of zero seconds would never ring.
_LEAST_SECONDS = 0.01
# For what is left to do after the time is up. Claude Code waits at least two seconds more.
_GRACE_SECONDS = 1.5
# Claude Code sends the second when it stops waiting.
_SIGNALS = (signal.SIGALRM, signal.SIGTERM)


def main(workspace: str | None = None) -> NoReturn:
    began = time.monotonic() - _START_SECONDS
    step = "Reading the event"
    try:
        for number in _SIGNALS:
            signal.signal(number, _give_up)
        signal.setitimer(signal.ITIMER_REAL, stretched(_READING_SECONDS))
        fields = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        name = fields["hook_event_name"]
        if name in EVENTS:
            step = name
            deadline = began + stretched(EVENTS[name].seconds)
            answer = _handle_in_time(Event(name, fields, workspace, deadline))
            _print(name, answer)
    except BaseException as error:
        log_failure(step, error)
    finally:
        os._exit(0)


def _handle_in_time(event: Event) -> Answer:
    seconds = max(event.deadline - time.monotonic(), _LEAST_SECONDS)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    _thread.start_new_thread(_end_after, (event.name, seconds + stretched(_GRACE_SECONDS)))
    answer = EVENTS[event.name].handle(event)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return answer


def _print(name: str, answer: Answer) -> None:
    output: dict[str, object] = {}
    if answer.for_agent:
        output["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": answer.for_agent}
    if answer.for_user:
        output["systemMessage"] = answer.for_user
    if output:
        print(json.dumps(output), flush=True)


def _give_up(number: int, frame: object) -> None:
    raise OutOfTime


def _end_after(name: str, seconds: float) -> None:
    """A signal does not interrupt a wait inside a library, such as SQLite's for a lock."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    time.sleep(seconds)
    log_failure(name, OutOfTime())
    os._exit(0)
