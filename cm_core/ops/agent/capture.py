"""Keeps the new part of an agent's transcript. It needs no daemon."""

import json
import math
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cm_core.client import protocol
from cm_core.config.home import short_hash
from cm_core.formats import messages as formats
from cm_core.formats.messages import Said
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.results.health import Capture
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages, sessions
from cm_core.ops.declaration import internal_operation, operation
from cm_core.ops.notes.drafts import Draft
from cm_core.store.local import capture_switch, forgotten_sentences, hook_state
from cm_core.store.local.capture_switch import Pause
from cm_core.store.local.hook_state import HookState
from cm_core.text import encoding

_BATCH = 500


@dataclass
class _Position:
    """How far a transcript has been read. What comes after `offset` was written after the time `read_at`."""

    file: str
    offset: int = 0
    read_at: float = 0

    @classmethod
    def load(cls, state: HookState, file: str, size: int) -> "_Position":
        with suppress(ValueError):
            known, offset, read_at = [*state.read("offset"), "0"][:3]
            if known == file and 0 <= int(offset) <= size:
                return cls(file, int(offset), float(read_at))
        return cls(file)

    def save(self, state: HookState) -> None:
        state.write("offset", [self.file, str(self.offset), str(self.read_at)])


@operation
def capture(caller: Caller, on: bool | None = None) -> Capture:
    """Say whether hooks keep this workspace's conversations on this machine, or switch that."""
    workspace = caller.workspace()
    if on is not None:
        capture_switch.turn(workspace, on=on)
    return Capture(workspace.name, capture_switch.is_on(workspace))


@internal_operation
def capture_transcript(caller: Caller, session: str, transcript: Path) -> None:
    workspace = caller.workspace()
    is_forgotten = forgotten_sentences.checker(workspace)
    forgotten_sentences.expire(workspace)
    if not transcript.is_file():
        return
    # These come before the switch is read, since it may be turned off while the transcript grows.
    now, size = time.time(), transcript.stat().st_size
    pauses = capture_switch.pauses(workspace)
    if _began_while_off(caller, session, pauses):
        return
    state, draft = HookState(workspace, session), Draft(caller.today)
    with transcript.open("rb") as stream:
        # The offset holds only for the same file, and the same workspace behind it.
        file = short_hash(repr((transcript, stream.readline(2000), workspace.exists and workspace.id)))
        position = _Position.load(state, file, size)
        stream.seek(position.offset)
        batch: list[Said] = []
        while data := stream.readline(max(size - stream.tell(), 0)):
            with suppress(BadInput):
                line = encoding.text_of(data)
                said = formats.parse(line, session)
                if said and not _was_off(said, line, pauses, position.read_at):
                    checked = messages.check(said, draft)
                    if checked and not is_forgotten(said.text, said.at or ""):
                        batch.append(checked)
            # A line with no end may still be being written, and is read again.
            if data.endswith(b"\n"):
                position.offset += len(data)
            if len(batch) >= _BATCH:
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
    with suppress(ContextMemoryError):
        caller.daemon.ask(protocol.session(name=session, is_open=False), seconds=0.2)
    workspace = caller.workspace()
    if capture_switch.is_on(workspace) and messages.has(workspace, session):
        started = next(iter(HookState(workspace, session).read("started")), None)
        sessions.session(
            caller, f"{session} {started or ''}".strip(), conversations=[session], end=True, _started=started
        )


def _began_while_off(caller: Caller, session: str, pauses: list[Pause]) -> bool:
    """Whether capture has been off since before a hook first saw the session. Its transcript is then not even read."""
    if not pauses or pauses[-1].end != math.inf:
        return False
    beginning = hook_state.beginning(caller.home, session)
    return beginning is None or beginning.at >= pauses[-1].start


def _was_off(said: Said, line: str, pauses: list[Pause], read_at: float) -> bool:
    """Whether it may have been said while capture was off."""
    if not pauses:
        return False
    earliest, latest = _span(said.at, line) if said.at else (read_at, math.inf)
    return any(pause.overlaps(earliest, latest) for pause in pauses)


def _span(at: str, line: str) -> tuple[float, float]:
    """A message's time is cut to the second, in which the switch may have moved. Claude Code's line is more exact."""
    with suppress(ValueError, KeyError, TypeError):
        stamp = json.loads(line)["timestamp"]
        exact = datetime.fromisoformat(stamp)
        if exact.tzinfo and "." in stamp:
            return exact.timestamp(), exact.timestamp() + 0.001
    second = datetime.fromisoformat(at).timestamp()
    return second, second + 1
