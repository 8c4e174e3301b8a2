"""Gives each new thought the type that the trained head finds, and proposes a type for older notes.

A thought is retyped at most once, and only while it has the guess that it was saved with. So machines that guess
differently do not take turns at it.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from cm_core.daemon.chores.chore import Chore, Workplace
from cm_core.model.errors import Conflict
from cm_core.model.note import Note
from cm_core.model.progress import Progress
from cm_core.model.query import is_current
from cm_core.ops.reader import Reader, reading
from cm_core.ops.review import type_proposals
from cm_core.ops.thoughts import retyping
from cm_core.providers.local.embedder import Embedder, NeedsDefaultEmbedder
from cm_core.providers.local.thought_types.corrections import Correction, followed_type
from cm_core.providers.local.thought_types.head import Head, Reading
from cm_core.search.documents import text_hash
from cm_core.store.change import changing
from cm_core.store.local import type_guesses
from cm_core.store.local.type_guesses import Look
from cm_core.text.privacy.private_spans import without_private, without_tags
from cm_core.text.thoughts import type_keys, wording

_TASK = "Sorting thoughts"
# Only the latest so many count. An older task is seldom still to be done.
_MOST_CORRECTIONS = 500
_MOST_OLDER_NOTES = 200
_THOUGHTS_PER_COMMIT = 50
_LEAST_CONFIDENCE_TO_PROPOSE = 0.93

# Those of corrections, which each new thought needs again. By a hash of the text, so that none stays after a forget.
_readings: dict[bytes, Reading] = {}


class _Sorter:
    def __init__(self, reader: Reader, embedder: Embedder, head: Head) -> None:
        self._reader = reader
        self._embedder = embedder
        self._head = head

    def type_of(self, note: Note) -> str:
        text = _text_of(note)
        if labelled := wording.labelled_type(text):
            return labelled
        own_reading = self._read(text)
        return self._followed_type(note, own_reading) or own_reading.type

    def proposal_for(self, note: Note) -> str:
        if not type_proposals.is_worth_a_look(note):
            return ""
        own_reading = self._read(_text_of(note))
        is_sure = own_reading.confidence >= _LEAST_CONFIDENCE_TO_PROPOSE and own_reading.type in type_proposals.TYPES
        if is_sure and self._followed_type(note, own_reading) in (None, own_reading.type):
            return own_reading.type
        return ""

    def _followed_type(self, note: Note, own_reading: Reading) -> str | None:
        """A private correction must not show in the type of a note that agents see."""
        usable = [correction for correction, is_private in self._corrections if note.private or not is_private]
        return followed_type(own_reading, usable)

    @cached_property
    def _corrections(self) -> list[tuple[Correction, bool]]:
        """The latest first, each with whether it is private."""
        notes = self._reader.marked("corrected", limit=_MOST_CORRECTIONS) + type_proposals.confirmed(self._reader)
        if len(_readings) > 2 * _MOST_CORRECTIONS:
            _readings.clear()
        corrections = []
        for note in self._reader.read(notes):
            text = _text_of(note)
            key = text_hash(text)
            known_reading = _readings[key] = _readings.get(key) or self._read(text)
            corrections.append((Correction(known_reading, note.type), note.private))
        return corrections

    def _read(self, text: str) -> Reading:
        from cm_core.text.thoughts import features

        return self._head.read(text, self._embedder.passage(features.opening(text)))


def _work(place: Workplace) -> None:
    stored = type_guesses.load(place.workspace)
    with reading(place.caller, place.workspace) as reader:
        guessed = reader.marked("guessed")
        older = reader.marked("unsorted", limit=_MOST_OLDER_NOTES)
        looks = {note.id: stored[note.id] for note in guessed + older if _is_unchanged(note, stored.get(note.id))}
        if len(looks) < len(guessed + older) and (sorter := _sorter(place, reader, is_needed=bool(guessed))):
            for batch in _batches(place, reader, [note for note in guessed if note.id not in looks]):
                looks |= _retype(place, [(note, sorter.type_of(note)) for note in batch])
            for note in reader.read(note for note in older if note.id not in looks):
                is_asked_about = is_current(note, place.caller.today) and not reader.is_template(note)
                looks[note.id] = Look(note.revision, sorter.proposal_for(note) if is_asked_about else "")
    if looks != stored:
        type_guesses.save(place.workspace, looks)


def _is_unchanged(note: Note, look: Look | None) -> bool:
    return look is not None and look.revision == note.revision


def _sorter(place: Workplace, reader: Reader, *, is_needed: bool) -> _Sorter | None:
    """Whoever has another embedder and saves no thoughts is not warned."""
    head = Head.load()
    if head.fingerprint == place.embedder.fingerprint:
        return _Sorter(reader, place.embedder, head)
    if is_needed:
        raise NeedsDefaultEmbedder("sorting by meaning")
    return None


def _batches(place: Workplace, reader: Reader, notes: list[Note]) -> Iterator[list[Note]]:
    for start in range(0, len(notes), _THOUGHTS_PER_COMMIT):
        place.caller.report(Progress(_TASK, start, len(notes)))
        yield list(reader.read(notes[start : start + _THOUGHTS_PER_COMMIT]))


def _retype(place: Workplace, types: list[tuple[Note, str]]) -> dict[str, Look]:
    """Returns the looks at the thoughts that stay as they are. One that has just been edited gets another turn."""
    looks = {note.id: Look(note.revision) for note, type_name in types if type_name == note.type}
    if len(looks) == len(types) or not place.workspace.exists:
        return looks
    with suppress(Conflict), changing(place.workspace, place.caller.client) as change:
        for note, type_name in types:
            file = None if note.id in looks else change.load(note.id, scan=False)
            if file is None or file.note.revision != note.revision:
                continue
            if not file.header.broken and type_keys.guesser(file.note) == type_keys.WORDING:
                change.edit(file, retyping.guessed(file.note, type_name, type_keys.EMBEDDER))
            if note.id not in change.notes:
                looks[note.id] = Look(note.revision)
        change.message = f"Sort {', '.join(change.notes)}"
    return looks


def _text_of(note: Note) -> str:
    """The type of a note that agents see must not come from its text in <private> tags."""
    return without_tags(note.content) if note.private else without_private(note.content)


CHORE = Chore(name=type_guesses.CHORE, task=_TASK, without_it="Thoughts are sorted by their wording only", work=_work)
