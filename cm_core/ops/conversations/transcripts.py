"""Brings the messages and the steps of an agent's transcript into a workspace."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from cm_core.formats.messages import Said, time_of
from cm_core.formats.transcripts import claude_code_subagents
from cm_core.formats.transcripts.compression import open_transcript
from cm_core.formats.transcripts.lines import Line, Lines, subagent_files
from cm_core.formats.transcripts.reader import Did
from cm_core.model.errors import BadInput
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.conversations.step_batch import Head, StepBatch
from cm_core.ops.notes.drafts import Draft
from cm_core.store.local import capture_switch, forgotten_sentences
from cm_core.store.local.capture_switch import Pause
from cm_core.text import encoding

# So many messages and steps are stored at once. After each batch, the catalog works through the whole conversation.
_BATCH_SIZE = 50_000
_MILLISECOND = 0.001


@dataclass
class Counts:
    """What has become of a transcript's messages and steps."""

    messages: int = 0
    steps: int = 0
    # These were there already, or have been forgotten.
    repeated: int = 0
    # These may have been said or done while capture was off.
    off_the_record: int = 0
    damaged_lines: int = 0


class Intake:
    """Takes the lines of one transcript. It leaves out what falls into a pause, and what has been forgotten."""

    def __init__(self, caller: Caller, pauses: Sequence[Pause], draft: Draft) -> None:
        self.counts = Counts()
        self.steps = StepBatch(caller, draft)
        self._caller = caller
        self._pauses = pauses
        self._draft = draft
        self._repeats_forgotten = forgotten_sentences.checker(caller.workspace())
        self._messages: list[Said] = []

    @property
    def is_full(self) -> bool:
        return len(self._messages) + len(self.steps) >= _BATCH_SIZE

    def add(self, line: Line, *, written_after: float = 0, steps_only: bool = False) -> None:
        """`written_after` stands in for the time of a line that has none."""
        for record in line.contents:
            with suppress(BadInput):
                if self._may_fall_in_a_pause(record, line.timestamp, written_after):
                    self.counts.off_the_record += 1
                elif isinstance(record, Did):
                    self.steps.add(self._without_items_from_pauses(record))
                else:
                    self._add_message(record, steps_only)

    def add_final_report(self, subagent_transcript: Path, default_conversation: str) -> None:
        """Adds the report at the end of a subagent's own transcript. Call it only once that subagent has stopped."""
        with suppress(BadInput, FileNotFoundError), subagent_transcript.open("rb") as stream:
            self.add(claude_code_subagents.final_report(stream, subagent_transcript.stem, default_conversation))

    def store(self, head: Head | None = None) -> None:
        """Stores what has been added since the last time."""
        self.steps.store(head)
        outcomes = []
        if self._messages:
            outcomes = [outcome for _, outcome in messages.store(self._caller, self._messages)]
        self._messages = []
        self.steps.refresh()
        new_messages = outcomes.count(messages.Outcome.NEW)
        new_steps, repeated_steps = self.steps.take_counts()
        self.counts.messages += new_messages
        self.counts.steps += new_steps
        self.counts.repeated += len(outcomes) - new_messages + repeated_steps

    def _add_message(self, message: Said, steps_only: bool) -> None:
        checked = messages.check(message, self._draft)
        if checked is None:
            return
        if not self.steps.follow(checked) or self._repeats_forgotten(message.text, message.at or ""):
            self.counts.repeated += 1
        elif not steps_only:
            self._messages.append(checked)

    def _without_items_from_pauses(self, did: Did) -> Did:
        if not did.item_times:
            return did
        items = []
        for item, time in zip(did.step.open_items, did.item_times, strict=True):
            earliest, latest = _time_span(time) or (0, math.inf)
            if not any(pause.overlaps(earliest, latest) for pause in self._pauses):
                items.append(item)
        return replace(did, step=replace(did.step, open_items=items))

    def _may_fall_in_a_pause(self, record: Said | Did, timestamp: object, written_after: float) -> bool:
        """A step lasts from its call to its result."""
        if not self._pauses:
            return False
        unknown = (written_after, math.inf)
        if isinstance(record, Did):
            earliest, _ = _time_span(record.step.at) or unknown
            _, latest = _time_span(timestamp) or unknown
        else:
            earliest, latest = _time_span(timestamp or record.at) or unknown
        return any(pause.overlaps(earliest, max(earliest, latest)) for pause in self._pauses)


def bring_in(
    caller: Caller, transcript: Path, *, pauses: Sequence[Pause] | None = None, draft: Draft | None = None
) -> Counts:
    """Store what is missing of a whole transcript, and of its subagents' transcripts, in the caller's workspace.

    What falls into one of `pauses`, by default the workspace's, is left out. `draft` collects what has been masked.
    """
    if pauses is None:
        pauses = capture_switch.pauses(caller.workspace())
    intake = Intake(caller, pauses, draft or Draft(caller.today))
    for file in [transcript, *subagent_files(transcript)]:
        intake.steps.last_messages.clear()
        lines = Lines(transcript.stem)
        with open_transcript(file) as stream:
            for data in stream:
                try:
                    line = lines.read(encoding.text_of(data))
                    intake.add(Line([lines.in_sequence(record) for record in line.contents], line.timestamp))
                except BadInput:
                    # A line with no end may still be being written.
                    if data.endswith(b"\n"):
                        intake.counts.damaged_lines += 1
                if intake.is_full:
                    intake.store()
        if file != transcript:
            intake.add_final_report(file, transcript.stem)
    intake.store()
    return intake.counts


def _time_span(timestamp: object) -> tuple[float, float] | None:
    """The earliest and the latest time that a timestamp may stand for, or None if there is none.

    Capture may be switched within a second, so the milliseconds count where a client writes them.
    """
    if isinstance(timestamp, str) and "." in timestamp:
        with suppress(ValueError):
            exact = datetime.fromisoformat(timestamp)
            if exact.tzinfo:
                return exact.timestamp(), exact.timestamp() + _MILLISECOND
    at = time_of(timestamp)
    if at is None:
        return None
    second = datetime.fromisoformat(at).timestamp()
    return second, second + 1
