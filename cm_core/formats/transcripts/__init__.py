"""Reads the messages and the steps in a coding agent's transcript, for the hooks and for `cm import` alike.

To add a client, write a `TranscriptReader` (see `reader.py`) in a module of this package, and add it to `READERS`.
Callers use `lines.py`, which chooses the reader, and `compression.py`, which opens the file. `fields.py` takes values
out of a line. `claude_code_subagents.py` finds the report at the end of a subagent's own transcript.
"""

from typing import Any

from cm_core.formats.transcripts.claude_code import ClaudeCodeReader
from cm_core.formats.transcripts.codex import CodexReader
from cm_core.formats.transcripts.reader import TranscriptReader

# The first that recognises a transcript reads it. Claude Code's lines are of so many kinds that it takes the rest.
READERS: tuple[type[TranscriptReader], ...] = (CodexReader, ClaudeCodeReader)


def reader_for(first_record: dict[str, Any], default_conversation: str) -> TranscriptReader:
    """A new reader for the transcript that begins with this line. It has not been fed that line."""
    reader = next(reader for reader in READERS if reader.recognises(first_record))
    return reader(default_conversation)
