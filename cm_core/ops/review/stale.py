"""Finds the notes that may be outdated: those that name a path which has left, and those unchanged for long."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from cm_core.model.note import Note
from cm_core.model.query import day_of, is_current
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


@dataclass(frozen=True)
class NoteWithMissingPaths:
    note: Note
    # Without those about which the user has dismissed the question.
    paths: list[str]

    @property
    def item_ids(self) -> list[str]:
        """Each path has an id of its own, so that a dismissal holds until another path leaves."""
        return [_item_id(self.note, path) for path in self.paths]


def notes_with_missing_paths(reader: Reader) -> Iterator[NoteWithMissingPaths]:
    """Yields the current notes that name a path which has left the caller's code repository."""
    for note in reader.naming_missing_paths():
        if not _is_reviewed(reader, note):
            continue
        paths = [path for path in reader.caveats(note).missing_paths if not _is_dismissed(reader, note, path)]
        if paths:
            yield NoteWithMissingPaths(note, paths)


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
        if note and _is_reviewed(reader, note):
            yield StaleNote(note, since)


def _is_reviewed(reader: Reader, note: Note) -> bool:
    return reader.is_knowledge(note) and is_current(note, reader.caller.today)


def _item_id(note: Note, path: str) -> str:
    return answers.item_id(STALE, [note.id, f"path:{path}"])


def _is_dismissed(reader: Reader, note: Note, path: str) -> bool:
    answer = answers.standing(reader.workspace, _item_id(note, path))
    return answer is not None and answer.verdict == answers.DISMISSED


def _dismissed_after(reader: Reader, day: str) -> set[str]:
    note_ids = set()
    for item in answers.answered(reader.workspace):
        if answers.kind_of(item) != STALE:
            continue
        for answer in answers.to_item(reader.workspace, item):
            if answer.verdict == answers.DISMISSED and day_of(answer.at) > day:
                note_ids.update(answer.notes)
    return note_ids
