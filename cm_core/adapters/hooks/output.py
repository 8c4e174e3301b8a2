"""Writes a hook's answer as Claude Code expects it. It is used by `quick.py`, and so does without `json`."""

import sys
from _json import encode_basestring_ascii as quoted


def write(event: str, *, for_agent: str = "", for_user: str = "", refusal: str = "") -> None:
    """Writes nothing if there is nothing to say. Only a `refusal` decides on a permission."""
    specific = {}
    if refusal:
        from cm_core.config import launcher

        specific = {"permissionDecision": "deny", "permissionDecisionReason": launcher.runnable(refusal)}
    elif for_agent:
        specific = {"additionalContext": for_agent}
    members = []
    if specific:
        fields = [f'"{name}": {quoted(text)}' for name, text in {"hookEventName": event, **specific}.items()]
        members.append(f'"hookSpecificOutput": {_as_object(fields)}')
    if for_user:
        members.append(f'"systemMessage": {quoted(for_user)}')
    if members:
        sys.stdout.write(_as_object(members) + "\n")
        sys.stdout.flush()


def _as_object(members: list[str]) -> str:
    return "{" + ", ".join(members) + "}"
