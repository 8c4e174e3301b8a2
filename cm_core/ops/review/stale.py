"""Finds the notes that have not changed for long, and that nobody has vouched for since."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from cm_core.model.note import Note
from cm_core.model.query import day_of, is_current
from cm_core.model.vocab import RECORDS
from cm_core.ops.reader import Reader
from cm_core.store import answers

STALE = "stale"
# After this many days a note is asked about, and after as many more it is asked about again.
DAYS = 90


@dataclass(frozen=True)
class StaleNote:
    note: Note
    # The day of its last change.
    since: str


def last_stale_day(today: str, days: int = DAYS) -> str:
    """Returns the day after which a note must have changed in order not to be stale."""
    return (date.fromisoformat(today) - timedelta(days)).isoformat()


def stale_notes(reader: Reader, last_day: str) -> Iterator[StaleNote]:
    """Yields the current notes that were neither changed nor dismissed in a review after this day."""
    dismissed_ids = _dismissed_after(reader, last_day)
    for note_id, changed_at in reader.statistics.touched().items():
        since = day_of(changed_at)
        if since > last_day or note_id in dismissed_ids:
            continue
        note = reader.note(note_id)
        if note is None or note.type in RECORDS or reader.is_template(note):
            continue
        if is_current(note, reader.caller.today):
            yield StaleNote(note, since)


def _dismissed_after(reader: Reader, day: str) -> set[str]:
    note_ids = set()
    for item in answers.answered(reader.workspace):
        if answers.kind_of(item) != STALE:
            continue
        for answer in answers.to_item(reader.workspace, item):
            if answer.verdict == answers.DISMISSED and day_of(answer.at) > day:
                note_ids.update(answer.notes)
    return note_ids
