"""Reads messages from JSON Lines: our own format, and Claude Code's transcripts."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from cm_core.model.errors import BadInput
from cm_core.model.vocab import DELIMITER
from cm_core.text import dates

# What the harness, a tool or we ourselves put into a turn. Nobody said it.
_NOT_SAID = re.compile(
    rf"<({DELIMITER}|system-reminder|command-(?:name|message)|local-command-\w+|bash-std(?:out|err)|task-notification"
    r"|(?:user-prompt-submit|session-start)-hook|ide_\w+)(?: [^<>]*)?>(?:(?!<\1>).)*?</\1>"
    r"|</?command-args>|^\[Request interrupted by user[^\]]*\]",
    re.DOTALL,
)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>(?=.*<command-args>\s*[^<\s])", re.DOTALL)
_SKIPPED_IF = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")


@dataclass(frozen=True, kw_only=True)
class Said:
    """A message as it arrives: not yet checked or masked."""

    conversation: str
    speaker: str
    text: str
    id: str | None = None
    at: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)


def parse(line: str, default_conversation: str) -> Said | None:
    """None for a line of a transcript that holds nothing that someone said."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise BadInput("this is not JSON") from error
    if not isinstance(record, dict):
        raise BadInput("this is not a JSON object")
    is_ours = "type" not in record or ("text" in record and "speaker" in record)
    return ours(record) if is_ours else _claude_code(record, default_conversation)


def ours(record: dict[str, Any]) -> Said:
    for name in ("conversation", "speaker", "text"):
        if not isinstance(record.get(name), str | int):
            raise BadInput(f'"{name}" is missing. A message is {{"conversation", "id", "speaker", "text", "at"}}')
    given = record.get("metadata")
    more = {name: value for name, value in record.items() if name not in Said.__dataclass_fields__}
    return Said(
        conversation=str(record["conversation"]),
        speaker=str(record["speaker"]),
        text=str(record["text"]),
        id=None if record.get("id") in (None, "") else str(record["id"]),
        at=time_of(record.get("at")),
        metadata=more | (given if isinstance(given, dict) else {"metadata": given} if given else {}),
    )


def _claude_code(record: dict[str, Any], conversation: str) -> Said | None:
    """The format is no public contract, so what is not known is skipped."""
    message, attached = record.get("message"), record.get("attachment")
    # What the user types while Claude is at work.
    if isinstance(attached, dict) and (attached.get("type"), attached.get("commandMode")) == (
        "queued_command",
        "prompt",
    ):
        record, message = record | {"type": "user"}, {"content": attached.get("prompt")}
    if (
        record["type"] not in ("user", "assistant")
        or not isinstance(message, dict)
        or any(map(record.get, _SKIPPED_IF))
    ):
        return None
    content = message.get("content")
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    texts = (block.get("text") for block in blocks if isinstance(block, dict) and block.get("type") == "text")
    spoken = (_NOT_SAID.sub("", _COMMAND.sub(r"\1 ", text)).strip() for text in texts if isinstance(text, str))
    if not (text := "\n\n".join(filter(None, spoken))) or message.get("model") == "<synthetic>":
        return None
    return Said(
        conversation=str(record.get("sessionId") or conversation),
        speaker=record["type"],
        text=text,
        id=str(record["uuid"]) if record.get("uuid") else None,
        at=time_of(record.get("timestamp")),
    )


def time_of(value: Any) -> str | None:
    if value in (None, ""):
        return None
    if isinstance(value, int | float):
        try:
            # Seconds, or milliseconds, since 1970.
            return dates.stamp(datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC))
        except (ValueError, OverflowError, OSError) as error:
            raise BadInput(f"{value} is not a time") from error
    return dates.parse_time(str(value))
