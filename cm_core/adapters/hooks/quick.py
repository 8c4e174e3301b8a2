"""Reads a hook's event, and answers those at a tool call from the prepared rules and hints.

They come hundreds of times in a session. So all that they need imports only what Python has loaded anyway or has
built in: `json`, `re` and `signal` together would take longer than Python's own start.
"""

import _signal  # type: ignore[import-not-found]
import os
import sys

from cm_core.config.deadlines import stretched
from cm_core.model.hook_names import AFTER_FAILURE, AFTER_TOOL, BEFORE_TOOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


_READING_SECONDS = 2
# Claude Code sends the second when it stops waiting.
_SIGNALS = (_signal.SIGALRM, _signal.SIGTERM)


def read_event() -> bytes:
    """Returns the event on standard input. Exits if it has been answered, or cannot be read."""
    try:
        for number in _SIGNALS:
            _signal.signal(number, _give_up)
        _signal.setitimer(_signal.ITIMER_REAL, stretched(_READING_SECONDS))
        event = sys.stdin.buffer.read()
        if os.environ.get("CM_HOOKS") == "off":
            os._exit(0)
        _signal.setitimer(_signal.ITIMER_REAL, 0)
    except Exception as error:
        _exit_after(error)
    return event


def exit_if_answered(event: bytes) -> None:
    """Answers an event at a tool call, and exits. Returns for any other, and if something has to be prepared."""
    if b"ToolUse" not in event:
        return
    try:
        from cm_core.adapters.hooks import codex

        sent = _parsed(event)
        fields = codex.translated(sent)
        name = fields["hook_event_name"]
        if name not in (BEFORE_TOOL, AFTER_TOOL, AFTER_FAILURE):
            return
        from cm_core.adapters.hooks import output
        from cm_core.ops.rules.tool_calls import Request
        from cm_core.ops.work import tool_hooks

        verdict = tool_hooks.answer_if_prepared(Request(fields))
    except Exception:
        # The usual way meets the same fault, and logs it.
        return
    if verdict is None:
        return
    try:
        # The answer has to name the event as the client did.
        output.write(sent["hook_event_name"], for_agent=verdict.reminder, refusal=verdict.refusal)
    finally:
        os._exit(0)


class _JsonOptions:
    """What `json.JSONDecoder` hands to its scanner."""

    strict = True
    object_hook = None
    object_pairs_hook = None
    parse_float = float
    parse_int = int
    parse_constant = float


def _parsed(event: bytes) -> "Any":
    """Reads JSON with the scanner that `json.loads` uses."""
    import _json

    scan = _json.make_scanner(_JsonOptions)  # type: ignore[arg-type]
    fields, _ = scan(event.decode(errors="replace").strip(), 0)
    return fields


def _give_up(number: int, frame: object) -> None:
    from cm_core.adapters.hooks.failures import OutOfTime

    _exit_after(OutOfTime())


def _exit_after(error: BaseException) -> "NoReturn":
    try:
        from cm_core.adapters.hooks.failures import log_failure

        log_failure("Reading the event", error)
    finally:
        os._exit(0)
