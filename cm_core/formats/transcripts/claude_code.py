"""Reads Claude Code's transcripts."""

from collections.abc import Collection, Iterator
from typing import Any

from cm_core.formats import messages
from cm_core.formats.messages import Said
from cm_core.formats.transcripts.reader import Did, TranscriptReader


class ClaudeCodeReader(TranscriptReader):
    @staticmethod
    def recognises(first_record: dict[str, Any]) -> bool:
        return True

    def read(self, record: dict[str, Any], place: int) -> Iterator[Said | Did]:
        if message := messages._from_claude_code(record, self.default_conversation):
            yield message

    def needed_places(self) -> Collection[int]:
        return ()
