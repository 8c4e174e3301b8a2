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
# A slash command counts as said only if it has arguments.
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>(?=.*<command-args>\s*[^<\s])", re.DOTALL)
_SKIPPED_IF = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
# As seconds since 1970, a larger number would be a time after the year 5000.
_MAX_SECONDS = 1e11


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
    """Reads one line in either format. Returns None for a transcript's line in which nobody says anything."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise BadInput("this is not JSON") from error
    if not isinstance(record, dict):
        raise BadInput("this is not a JSON object")
    is_ours = "type" not in record or ("text" in record and "speaker" in record)
    if is_ours:
        return ours(record)
    return _from_claude_code(record, default_conversation)


def ours(record: dict[str, Any]) -> Said:
    """Reads a message in our own format. Fields that it does not know become metadata."""
    for name in ("conversation", "speaker", "text"):
        if not isinstance(record.get(name), str | int):
            raise BadInput(f'"{name}" is missing. A message is {{"conversation", "id", "speaker", "text", "at"}}')
    metadata = {name: value for name, value in record.items() if name not in Said.__dataclass_fields__}
    given = record.get("metadata")
    if isinstance(given, dict):
        metadata |= given
    elif given:
        metadata["metadata"] = given
    return Said(
        conversation=str(record["conversation"]),
        speaker=str(record["speaker"]),
        text=str(record["text"]),
        id=None if record.get("id") in (None, "") else str(record["id"]),
        at=time_of(record.get("at")),
        metadata=metadata,
    )


def time_of(value: Any) -> str | None:
    """A time in UTC, from a date as text, or from seconds or milliseconds since 1970."""
    if value in (None, ""):
        return None
    if not isinstance(value, int | float):
        return dates.parse_time(str(value))
    try:
        seconds = value / 1000 if value > _MAX_SECONDS else value
        return dates.stamp(datetime.fromtimestamp(seconds, UTC))
    except (ValueError, OverflowError, OSError) as error:
        raise BadInput(f"{value} is not a time") from error


def _from_claude_code(record: dict[str, Any], default_conversation: str) -> Said | None:
    """Reads a line of a transcript. The format is no public contract, so what is not known is skipped."""
    speaker = record["type"]
    message = record.get("message")
    if _is_queued_prompt(record.get("attachment")):
        speaker = "user"
        message = {"content": record["attachment"].get("prompt")}
    if speaker not in ("user", "assistant") or not isinstance(message, dict):
        return None
    if any(record.get(flag) for flag in _SKIPPED_IF):
        return None
    text = _spoken_text(message.get("content"))
    if not text or message.get("model") == "<synthetic>":
        return None
    return Said(
        conversation=str(record.get("sessionId") or default_conversation),
        speaker=speaker,
        text=text,
        id=str(record["uuid"]) if record.get("uuid") else None,
        at=time_of(record.get("timestamp")),
    )


def _is_queued_prompt(attachment: object) -> bool:
    """Whether this is what the user typed while Claude was at work."""
    if not isinstance(attachment, dict):
        return False
    return attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt"


def _spoken_text(content: Any) -> str:
    """The text of a message, without tool calls and without what the harness put into it."""
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    paragraphs = []
    for block in blocks:
        if not isinstance(block, dict) or block.get("type") != "text" or not isinstance(block.get("text"), str):
            continue
        with_commands = _COMMAND.sub(r"\1 ", block["text"])
        if spoken := _NOT_SAID.sub("", with_commands).strip():
            paragraphs.append(spoken)
    return "\n\n".join(paragraphs)
