"""Reads what has been added to a session's transcripts since the last time, and stores it."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from cm_core.config.home import short_hash
from cm_core.formats.transcripts.lines import Lines, subagent_files
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.ops.caller import Caller
from cm_core.ops.conversations.step_batch import Head
from cm_core.ops.conversations.transcripts import Intake
from cm_core.ops.notes.drafts import Draft
from cm_core.store.local import capture_switch
from cm_core.store.local.hook_state import HookState
from cm_core.store.local.work.capture_positions import Position, Positions
from cm_core.store.project.refs import Refs
from cm_core.store.project.work_tree import WorkTree
from cm_core.text import encoding

# At most this many bytes of a transcript's first line go into its fingerprint.
_FINGERPRINT_BYTES = 2000
# Once a transcript has rested for longer, the repository may have moved on from where the session left it.
_LIVE_SECONDS = 300
# A plugin's SessionEnd is killed after 1.5 seconds, of which reading this much takes about a tenth.
_MOST_BYTES_READ_AT_ONCE = 1_000_000
# With any addition, the catalog reads all that is stored of the conversation again.
_LONG_SESSION_BYTES = 10_000_000


class SessionTranscripts:
    """The transcript of a session, and those of its subagents."""

    def __init__(self, caller: Caller, session: str, transcript: Path, subagent_transcript: str = "") -> None:
        self._caller = caller
        self._session = session
        self._transcript = transcript
        self._positions = Positions(HookState(caller.workspace(), session))
        candidates = [transcript, *subagent_files(transcript), Path(subagent_transcript)]
        self._files = [file for file in dict.fromkeys(candidates) if file.is_file()]

    def take_long(self) -> bool:
        """Whether storing the new lines would keep the user waiting."""
        unread_bytes = sum(self._unread_bytes_of(file) for file in self._files)
        all_bytes = sum(file.stat().st_size for file in self._files)
        return unread_bytes > _MOST_BYTES_READ_AT_ONCE or (unread_bytes > 0 and all_bytes > _LONG_SESSION_BYTES)

    def store_new_lines(self) -> None:
        """The caller holds the session's lock."""
        for file in self._files:
            # The session's own transcript is opened in any case, since it may have been replaced.
            if file == self._transcript or self._unread_bytes_of(file):
                with file.open("rb") as stream:
                    self._store_new_lines_of(file, stream)

    def _unread_bytes_of(self, file: Path) -> int:
        size = file.stat().st_size
        offset = self._positions.offset(str(file))
        return size - offset if offset <= size else size

    def _store_new_lines_of(self, file: Path, stream: BinaryIO) -> None:
        # These come before the switch is read, since it may be turned off while the transcript grows.
        now = time.time()
        status = file.stat()
        size = status.st_size
        intake = Intake(self._caller, capture_switch.pauses(self._caller.workspace()), Draft(self._caller.today))
        first_line = stream.readline(_FINGERPRINT_BYTES)
        fingerprint = self._fingerprint(file, first_line)
        position = self._positions.load(str(file), fingerprint, size)
        # What an earlier release has left out of the messages stays out.
        messages_read = self._positions.load_for_messages(fingerprint, size)
        lines = self._lines_at(position, stream)
        intake.steps.last_messages = position.last_messages

        def store(head: Head | None = None) -> None:
            intake.store(head)
            # Storing may have created the workspace.
            position.fingerprint = self._fingerprint(file, first_line)
            position.needed = sorted(place for place in lines.needed_offsets() if place < position.offset)
            self._positions.save(str(file), position)
            if file == self._transcript and position.offset >= messages_read.offset:
                self._positions.save_for_messages(position)

        for data in _lines_between(stream, position.offset, size):
            is_old = position.offset < messages_read.offset
            written_after = position.read_at if is_old else max(position.read_at, messages_read.read_at)
            with suppress(BadInput):
                line = lines.read(encoding.text_of(data), position.offset)
                intake.add(line, written_after=written_after, steps_only=is_old)
                if not data.endswith(b"\n"):
                    # It is whole, since it could be read.
                    position.offset += len(data)
            # Any other line with no end is still being written, and is read again next time.
            if data.endswith(b"\n"):
                position.offset += len(data)
            if intake.is_full:
                store()
        if position.offset == size:
            position.read_at = now
        is_live = len(intake.steps) > 0 and now - status.st_mtime < _LIVE_SECONDS
        store(self._head() if is_live else None)

    def _lines_at(self, position: Position, stream: BinaryIO) -> Lines:
        """A reader that knows what the last one knew when it stopped."""
        lines = Lines(self._session)
        for offset in sorted({0, *position.needed}):
            if offset < position.offset:
                stream.seek(offset)
                with suppress(BadInput):
                    lines.read(encoding.text_of(stream.readline()), offset)
        return lines

    def _fingerprint(self, file: Path, first_line: bytes) -> str:
        workspace = self._caller.workspace()
        # The first release saved the same fingerprint, so its form must stay.
        workspace_id = workspace.id if workspace.exists else False
        return short_hash(repr((file, first_line, workspace_id)))

    def _head(self) -> Head | None:
        tree = WorkTree.around(self._caller.folder)
        if tree is not None:
            with suppress(ContextMemoryError):
                refs = Refs(tree)
                return Head(refs.branch, refs.head)
        return None


def _lines_between(stream: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """Yields the lines between two offsets, and nothing that has been written after `end` in the meantime."""
    stream.seek(start)
    left = end - start
    while line := stream.readline(left):
        left -= len(line)
        yield line
