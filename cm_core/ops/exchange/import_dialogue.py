"""Stores the messages and the steps of an import while its source is being read."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from cm_core.formats import imports
from cm_core.formats.imports.records import Placed, Remark, StepRecord
from cm_core.formats.imports.turns import ExportedMessage
from cm_core.formats.messages import Said
from cm_core.formats.transcripts.reader import Did
from cm_core.model.errors import BadInput, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.exchange import Skipped
from cm_core.model.vocab import SUBAGENT
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import messages
from cm_core.ops.conversations.messages import Outcome
from cm_core.ops.conversations.step_batch import StepBatch
from cm_core.ops.exchange.import_writer import Tally
from cm_core.store import dialogue, steps
from cm_core.text.plural import counted

# They are stored in batches, so that a large archive need not fit into memory.
_BATCH_CHARACTERS = 4_000_000
_BATCH_RECORDS = 5_000
# After each batch, the catalog works through all of its conversations. So a batch grows this much to end with one.
_MOST_GROWTH = 15


class _PlacedMessage(NamedTuple):
    """A message, with the file that it comes from and its position there."""

    file: str
    position: int | None
    message: Said


def store_from(caller: Caller, source: Path, tally: Tally) -> list[Placed]:
    """Reads the source, and stores its messages and steps. Returns all the other records, which need one commit."""
    other_records: list[Placed] = []
    batch = _Batch(caller, tally)
    for placed in imports.read(source):
        file, position, record = placed
        if isinstance(record, Skipped):
            tally.skip(file, position, record.reason)
        elif isinstance(record, Remark):
            tally.warnings.append(Notice(Code.PARTLY_IMPORTED, remark=tally.draft.text(record.text)))
        elif isinstance(record, Said | Did | StepRecord):
            batch.add(file, position, record)
        else:
            other_records.append(placed)
    batch.store()
    if batch.kept_as_imported:
        kept = counted(batch.kept_as_imported, "message")
        tally.warnings.append(Notice(Code.MESSAGES_KEPT_AS_IMPORTED, messages=kept))
    return other_records


class _Batch:
    def __init__(self, caller: Caller, tally: Tally) -> None:
        self._caller = caller
        self._tally = tally
        self._steps = StepBatch(caller, tally.draft)
        self._messages: list[_PlacedMessage] = []
        self._characters = 0
        self._file = ""
        self._conversation = ""
        self.kept_as_imported = 0

    def add(self, file: str, position: int | None, record: Said | Did | StepRecord) -> None:
        if file != self._file:
            self._begin_file(file)
        if isinstance(record, Said) and record.conversation != self._conversation:
            self._conversation = record.conversation
            self._store_if_above(1)
        try:
            if isinstance(record, Said):
                self._add_message(file, position, record)
            elif isinstance(record, Did):
                self._steps.add(record)
            elif stored := steps.from_record(record.entry):
                self._steps.add_complete(stored)
            else:
                raise BadInput('this is no step, which has "conversation", "id", "at" and "kind"')
        except BadInput as error:
            self._tally.skip(file, position, reason(error))
        self._store_if_above(_MOST_GROWTH)

    def store(self) -> None:
        tally = self._tally
        self._steps.store()
        stored = messages.store(self._caller, [placed.message for placed in self._messages]) if self._messages else []
        self._steps.refresh()
        new_steps, repeated_steps = self._steps.take_counts()
        tally.steps += new_steps
        tally.repeated += repeated_steps
        for placed, (message, outcome) in zip(self._messages, stored, strict=True):
            if outcome is Outcome.NEW:
                tally.messages += 1
            elif outcome is Outcome.DIFFERS and isinstance(placed.message, ExportedMessage):
                tally.repeated += 1
                self.kept_as_imported += 1
            # A hook and a transcript may have a report in different lengths.
            elif outcome is Outcome.DIFFERS and message.speaker != SUBAGENT:
                tally.differing_messages += 1
                why = f"{message.id} exists with another text, and messages are never changed"
                tally.skip(placed.file, placed.position, why)
            else:
                tally.repeated += 1
        self._messages = []
        self._characters = 0
        self._caller.report(Progress("Importing (messages)", tally.total()))

    def _store_if_above(self, batches: int) -> None:
        records = len(self._messages) + len(self._steps)
        if self._characters > batches * _BATCH_CHARACTERS or records >= batches * _BATCH_RECORDS:
            self.store()

    def _begin_file(self, file: str) -> None:
        if len(self._steps):
            # The next transcript may repeat these steps, which is known only from what has been stored.
            self.store()
        self._steps.last_messages.clear()
        self._file = file

    @cached_property
    def _tombstones(self) -> set[str]:
        return dialogue.tombstones(self._caller.workspace())

    def _without_forgotten(self, message: Said) -> Said:
        """The edit of a canvas or an artifact must not bring back what a forgotten message wrote into it."""
        if not isinstance(message, ExportedMessage) or not message.earlier_ids:
            return message
        conversation = messages.checked_conversation(message.conversation, self._tally.draft)
        if any(dialogue.has_tombstone(conversation, name, self._tombstones) for name in message.earlier_ids):
            return replace(message, text=message.own_text)
        return message

    def _add_message(self, file: str, position: int | None, unchecked: Said) -> None:
        message = messages.check(self._without_forgotten(unchecked), self._tally.draft)
        if message is None:
            return
        if self._steps.follow(message):
            self._messages.append(_PlacedMessage(file, position, message))
            self._characters += len(message.text)
        else:
            self._tally.repeated += 1
