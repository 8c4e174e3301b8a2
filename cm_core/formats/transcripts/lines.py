"""Reads JSON Lines: any client's transcript, and messages in our own format."""

import json
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats import messages, transcripts
from cm_core.formats.messages import Said
from cm_core.formats.transcripts.reader import Did, TranscriptReader
from cm_core.model.errors import BadInput


@dataclass(frozen=True)
class Line:
    """What a line holds, and its time as the client has written it, with the fraction of a second."""

    contents: list[Said | Did]
    timestamp: object = None


class Lines:
    """Reads the lines of one file in their order. The first line of a transcript decides which reader gets them."""

    def __init__(self, default_conversation: str) -> None:
        self._default_conversation = default_conversation
        self._reader: TranscriptReader | None = None
        # The id and the time of the latest message in each conversation.
        self._latest: dict[str, tuple[str | None, str | None]] = {}

    def read(self, text: str, offset: int = 0) -> Line:
        """Raises BadInput if the line is damaged. Only `needed_offsets` depends on `offset`."""
        if not text or text.isspace():
            return Line([])
        record = _record_in(text)
        is_ours = "type" not in record or ("text" in record and "speaker" in record)
        if is_ours and (self._reader is None or "speaker" in record):
            return Line([messages.ours(record)])
        if self._reader is None:
            self._reader = transcripts.reader_for(record, self._default_conversation)
        if "type" not in record:
            raise BadInput('"type" is missing')
        return Line(list(self._reader.read(record, offset)), record.get("timestamp"))

    def needed_offsets(self) -> Collection[int]:
        """See `TranscriptReader.needed_offsets`."""
        return self._reader.needed_offsets() if self._reader else ()

    def in_sequence(self, record: Said | Did) -> Said | Did:
        """Gives a record that lacks a time that of the message before it. Call it only when reading a whole file."""
        previous_id, previous_time = self._latest.get(record.conversation, (None, None))
        if isinstance(record, Did):
            return replace(record, step=replace(record.step, at=record.step.at or previous_time or ""))
        message_id = record.id
        if not message_id and not record.at:
            # It gets the same id in every run, so that a second import adds nothing.
            message_id = short_hash(repr((previous_id, record.speaker, record.text)))
        time = record.at or previous_time
        self._latest[record.conversation] = (message_id, time)
        return replace(record, id=message_id, at=time)


def subagent_files(transcript: Path) -> list[Path]:
    """The transcripts of a session's subagents, which Claude Code keeps in a folder with the session's name."""
    folder = transcript.parent / transcript.stem / "subagents"
    return sorted(file for file in folder.rglob("agent-*.jsonl") if file.is_file())


def _record_in(text: str) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput("this is not JSON") from error
    if not isinstance(record, dict):
        raise BadInput("this is not a JSON object")
    return record
