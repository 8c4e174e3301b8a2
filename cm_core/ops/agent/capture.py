"""Stores the messages that have been added to an agent's transcript since the last time. It needs no daemon."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from cm_core.client import protocol
from cm_core.config.home import short_hash
from cm_core.formats.messages import Said, parse
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.results.health import Capture
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages, sessions
from cm_core.ops.declaration import internal_operation, operation
from cm_core.ops.notes.drafts import Draft
from cm_core.store.local import capture_switch, forgotten_sentences, hook_state
from cm_core.store.local.capture_switch import Pause
from cm_core.store.local.hook_state import HookState
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

# After this many messages, they are stored and the position is saved, so that a hook that runs out of time resumes.
_BATCH_SIZE = 500
# At most this many bytes of a transcript's first line go into its fingerprint.
_FINGERPRINT_BYTES = 2000
# How long the end of a session waits for the daemon.
_DAEMON_SECONDS = 0.2
_MILLISECOND = 0.001


@dataclass
class _Position:
    """How far a transcript has been read. What comes after `offset` was written after the time `read_at`."""

    fingerprint: str
    offset: int = 0
    read_at: float = 0

    @classmethod
    def load(cls, state: HookState, fingerprint: str, size: int) -> "_Position":
        """Returns the saved position, or the beginning if that is damaged or belongs to another transcript."""
        with suppress(ValueError):
            saved_fingerprint, offset, *rest = state.read("offset")
            if saved_fingerprint == fingerprint and 0 <= int(offset) <= size:
                # An earlier release did not save the time.
                read_at = float(rest[0]) if rest else 0.0
                return cls(fingerprint, int(offset), read_at)
        return cls(fingerprint)

    def save(self, state: HookState) -> None:
        state.write("offset", [self.fingerprint, str(self.offset), str(self.read_at)])


@dataclass(frozen=True, kw_only=True)
class _LineFilter:
    """Decides which lines of one session's transcript are kept."""

    session: str
    draft: Draft
    # The times during which capture was off.
    pauses: list[Pause]
    # Takes a message's text and time.
    is_forgotten: Callable[[str, str], bool]

    def message_in(self, data: bytes, *, written_after: float) -> Said | None:
        """Returns the line's message, checked and masked, or None if the line has none that may be kept."""
        try:
            line = encoding.text_of(data)
            message = parse(line, self.session)
            if message is None or self._may_fall_in_a_pause(message, line, written_after):
                return None
            checked = messages.check(message, self.draft)
            if checked is None or self.is_forgotten(message.text, message.at or ""):
                return None
        except BadInput:
            return None
        return checked

    def _may_fall_in_a_pause(self, message: Said, line: str, written_after: float) -> bool:
        if not self.pauses:
            return False
        if message.at:
            earliest, latest = _time_span(message.at, line)
        else:
            earliest = written_after
            latest = math.inf
        return any(pause.overlaps(earliest, latest) for pause in self.pauses)


@operation
def capture(caller: Caller, on: bool | None = None) -> Capture:
    """Say whether the hooks keep this workspace's conversations on this machine. With `on`, switch that on or off."""
    workspace = caller.workspace()
    if on is not None:
        capture_switch.turn(workspace, on=on)
    return Capture(workspace.name, capture_switch.is_on(workspace))


@internal_operation
def capture_transcript(caller: Caller, session: str, transcript: Path) -> None:
    """Store the transcript's new messages, except those that were said while capture was off or are forgotten."""
    workspace = caller.workspace()
    is_forgotten = forgotten_sentences.checker(workspace)
    forgotten_sentences.expire(workspace)
    if not transcript.is_file():
        return
    # These come before the switch is read, since it may be turned off while the transcript grows.
    now = time.time()
    size = transcript.stat().st_size
    pauses = capture_switch.pauses(workspace)
    if _began_while_off(caller, session, pauses):
        return

    state = HookState(workspace, session)
    line_filter = _LineFilter(session=session, draft=Draft(caller.today), pauses=pauses, is_forgotten=is_forgotten)
    batch: list[Said] = []
    with transcript.open("rb") as stream:
        position = _Position.load(state, _fingerprint(workspace, transcript, stream), size)
        for data in _lines_between(stream, position.offset, size):
            if message := line_filter.message_in(data, written_after=position.read_at):
                batch.append(message)
            # A line with no end may still be being written, and is read again next time.
            if data.endswith(b"\n"):
                position.offset += len(data)
            if len(batch) >= _BATCH_SIZE:
                messages.store(caller, batch)
                position.save(state)
                batch = []
    if batch:
        messages.store(caller, batch)
    if position.offset == size:
        position.read_at = now
    position.save(state)


@internal_operation
def end_conversation(caller: Caller, session: str) -> None:
    """Tell the daemon that the session is over. If its conversation has been kept, write a checkpoint for it."""
    with suppress(ContextMemoryError):
        caller.daemon.ask(protocol.session(name=session, is_open=False), seconds=_DAEMON_SECONDS)
    workspace = caller.workspace()
    if not capture_switch.is_on(workspace) or not messages.has_conversation(workspace, session):
        return
    start_times = HookState(workspace, session).read("started")
    started = start_times[0] if start_times else None
    # A conversation can be resumed, and each time is a session of its own.
    name = f"{session} {started}" if started else session
    sessions.session(caller, name.strip(), conversations=[session], end=True, _started=started)


def _fingerprint(workspace: Workspace, transcript: Path, stream: BinaryIO) -> str:
    """Identifies the transcript and the workspace. A saved position holds only while both are the same."""
    first_line = stream.readline(_FINGERPRINT_BYTES)
    workspace_id = workspace.id if workspace.exists else False
    return short_hash(repr((transcript, first_line, workspace_id)))


def _lines_between(stream: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    """Yields the lines between two offsets, and nothing that has been written after `end` in the meantime."""
    stream.seek(start)
    while line := stream.readline(max(end - stream.tell(), 0)):
        yield line


def _began_while_off(caller: Caller, session: str, pauses: list[Pause]) -> bool:
    """Whether capture has been off since before a hook first saw the session. Its transcript is then not even read."""
    if not pauses:
        return False
    last_pause = pauses[-1]
    is_still_off = last_pause.end == math.inf
    if not is_still_off:
        return False
    beginning = hook_state.beginning(caller.home, session)
    return beginning is None or beginning.at >= last_pause.start


def _time_span(at: str, line: str) -> tuple[float, float]:
    """Returns the earliest and the latest time at which a message may have been said.

    `at` is cut to the second, within which capture may have been switched. Claude Code's own line has milliseconds.
    """
    with suppress(ValueError, KeyError, TypeError):
        stamp = json.loads(line)["timestamp"]
        exact = datetime.fromisoformat(stamp)
        if exact.tzinfo and "." in stamp:
            return exact.timestamp(), exact.timestamp() + _MILLISECOND
    second = datetime.fromisoformat(at).timestamp()
    return second, second + 1
