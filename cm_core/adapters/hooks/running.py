"""Runs one event within its time limit, prints the answer, and exits with 0 whatever happens."""

import _thread
import json
import os
import signal
import time
from typing import NoReturn

from cm_core.adapters.hooks import codex, output
from cm_core.adapters.hooks.events import EVENTS, Answer, Event
from cm_core.adapters.hooks.failures import OutOfTime, log_failure
from cm_core.config.deadlines import stretched

# Python takes about this long to get here.
_START_SECONDS = 0.08
# A timer of zero seconds would never ring.
_LEAST_SECONDS = 0.01
# For what is left to do after the time is up. Claude Code waits at least two seconds more.
_GRACE_SECONDS = 1.5
# Claude Code sends the second when it stops waiting.
_SIGNALS = (signal.SIGALRM, signal.SIGTERM)


def main(event: bytes, workspace: str | None = None) -> NoReturn:
    """`event` is what `quick.read_event` has returned."""
    began = time.monotonic() - _START_SECONDS
    step = "Reading the event"
    try:
        for number in _SIGNALS:
            signal.signal(number, _give_up)
        sent = json.loads(event.decode("utf-8-sig", "replace"))
        fields = codex.translated(sent)
        name = fields["hook_event_name"]
        if name in EVENTS:
            step = name
            deadline = began + stretched(EVENTS[name].seconds)
            answer = _handle_in_time(Event(name, fields, workspace, deadline))
            # The answer has to name the event as the client did.
            name = sent["hook_event_name"]
            output.write(name, for_agent=answer.for_agent, for_user=answer.for_user, refusal=answer.refusal)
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


def _give_up(number: int, frame: object) -> None:
    raise OutOfTime


def _end_after(name: str, seconds: float) -> None:
    """A signal does not interrupt a wait inside a library, such as SQLite's for a lock."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    time.sleep(seconds)
    log_failure(name, OutOfTime())
    os._exit(0)
