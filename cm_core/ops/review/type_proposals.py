"""Finds the notes of the type thought that read like a task, a date or an idea. The daemon has made the guesses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cm_core.model.note import Note
from cm_core.model.query import is_current
from cm_core.model.vocab import TYPE_OF_PLAIN_TEXT
from cm_core.ops.reader import Reader
from cm_core.store import answers
from cm_core.store.local import type_guesses
from cm_core.text.thoughts import schedule

TYPE = "type"
# A plain fact often reads like a reference or a person, and gains nothing by that type.
TYPES = ("task", "date", "idea")
# So many are listed at a time.
MOST_LISTED = 5

_LONGEST_TEXT = 300
# Neither has a day on which it is over.
_QUESTION_OR_ROUTINE = re.compile(
    r"\?\s*$|\b(?:every|each|always|daily|weekly|monthly|jede[nmrs]?"
    r"|immer|täglich|wöchentlich|monatlich|\w+days|\w+tags)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class TypeProposal:
    note: Note
    type: str
    # The day that it would get.
    due: str | None


def is_worth_a_look(note: Note) -> bool:
    is_loose = len(note.content) <= _LONGEST_TEXT and not note.source_ids and not note.conflict_of
    return is_loose and not _QUESTION_OR_ROUTINE.search(note.content)


def open_proposals(reader: Reader) -> Iterator[TypeProposal]:
    """Yields the latest notes first."""
    answered = answers.answered(reader.workspace)
    proposed = []
    for note_id, look in type_guesses.load(reader.workspace).items():
        if look.proposal not in TYPES or answers.item_id(TYPE, [note_id]) in answered:
            continue
        note = reader.note(note_id)
        if note and note.revision == look.revision and is_current(note, reader.caller.today):
            proposed.append((note, look.proposal))
    for listed, type_name in sorted(proposed, key=lambda pair: (pair[0].created, pair[0].id), reverse=True):
        for note in reader.read([listed]):
            due = schedule.read(note.content, type_name, schedule.said_at(note))
            if type_name != schedule.DATE or (due or "") >= reader.caller.today:
                yield TypeProposal(note, type_name, due)


def confirmed(reader: Reader) -> list[Note]:
    """Returns the notes that have stayed thoughts, because someone has dismissed the proposal."""
    notes = []
    for item in answers.answered(reader.workspace):
        answer = answers.standing(reader.workspace, item) if answers.kind_of(item) == TYPE else None
        if answer and answer.verdict == answers.DISMISSED:
            notes += [reader.note(note_id) for note_id in answer.notes]
    return [note for note in notes if note and note.type == TYPE_OF_PLAIN_TEXT]
