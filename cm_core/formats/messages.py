"""A message as it arrives, and our own format for one."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from cm_core.model.errors import BadInput
from cm_core.text import dates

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
