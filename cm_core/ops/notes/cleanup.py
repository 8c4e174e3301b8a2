"""Lists what may no longer be true or useful, for a person to review."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from cm_core.model import relations
from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.query import day_of, is_current, status_on
from cm_core.model.results.history import Finding, Review
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.graph import consolidate
from cm_core.ops.reader import Reader, reading
from cm_core.store.change import Change, changing
from cm_core.store.local import usage
from cm_core.text import dates, word_overlap

# An age such as "90", "12w" or "6 months": a number, and the first letter of its unit.
_AGE = re.compile(r"(\d{1,5}) ?(?:([dwmy])[a-z]*)?")
_DAYS_PER_UNIT = {"d": 1, "w": 7, "m": 30, "y": 365}
# A much greater age would reach back before the year 1, which a date cannot hold.
_MOST_DAYS = 700_000

# The overlap of words, from 0 to 1, from which two notes count as nearly the same.
_SAME_WORDS = 0.75
# The similarity of their vectors from which two notes count as nearly the same.
_SAME_MEANING = 0.9
# The similarity of their vectors from which two notes are read, to compare their words.
_WORTH_READING = 0.7


@operation
def cleanup(caller: Caller, *, older_than: int | str = 90, auto_mark: bool = False) -> Review:
    """List what needs a review: stale, expired, orphaned, duplicate and contradicting notes, and dangling relations.

    A note is stale if it has not changed for `older_than`, which is a number of days, an age such as `6m`, or a date.
    The least used notes come first. Nothing is changed, unless `auto_mark` marks the stale notes as outdated.
    """
    last_stale_day = _last_stale_day(str(older_than), caller.today)
    workspace = caller.workspace()
    if not workspace.exists:
        return Review(
            stale=[], expired=[], orphaned=[], duplicates=[], contradictions=[], dangling=[], marked=[], warnings=[]
        )
    warnings = consolidate.await_neighbours(caller, workspace)
    used = usage.load(workspace)
    with reading(caller, workspace, refresh=True) as reader:
        changed_at = reader.statistics.touched()
        notes = list(reader.knowledge())
        notes.sort(key=lambda note: (used.relative_salience(note.id), changed_at[note.id], note.id))
        current = {note.id: note for note in notes if is_current(note, caller.today)}
        stale = [note for note in current.values() if day_of(changed_at[note.id]) <= last_stale_day]
        expired = [note for note in notes if status_on(note, caller.today) == "expired"]
        duplicates, contradictions_in_text = _near_duplicates(reader, current)
        recorded_contradictions = list(_recorded_contradictions(reader, current))
        orphaned = list(_orphans(reader, current))
        dangling = list(_dangling_relations(reader))

    marked = []
    if auto_mark and stale:
        with changing(workspace, caller.client) as change:
            marked = _mark_outdated(change, stale)
        warnings += change.warnings
    return Review(
        stale=[Finding(note.id, note.title, f"unchanged since {day_of(changed_at[note.id])}") for note in stale],
        expired=[Finding(note.id, note.title, f"valid until {note.valid_until}") for note in expired],
        orphaned=orphaned,
        duplicates=duplicates,
        contradictions=_combined(recorded_contradictions, contradictions_in_text),
        dangling=dangling,
        marked=marked,
        warnings=warnings,
    )


def _last_stale_day(older_than: str, today: str) -> str:
    """Returns the day after which a note must have changed in order not to be stale."""
    if age := _AGE.fullmatch(older_than.strip().lower()):
        number, unit = age.groups(default="d")
        days = min(int(number) * _DAYS_PER_UNIT[unit], _MOST_DAYS)
        return (date.fromisoformat(today) - timedelta(days)).isoformat()
    try:
        return dates.parse(older_than, today).first
    except BadInput as error:
        raise BadInput(f"Give an age such as 90, 12w or 6m, or a date. {error}") from error


def _mark_outdated(change: Change, stale: list[Note]) -> list[str]:
    """Returns the ids of the notes that it has marked. A note that has changed since it was listed is skipped."""
    marked = []
    for note in stale:
        file = change.load(note.id, scan=False)
        if file is None or file.note.revision != note.revision:
            continue
        if file.note.status == "active" and not file.header.broken:
            edited = change.edit(file, {"status": "outdated"})
            marked.append(edited.note.id)
    change.message = f"Mark {len(marked)} stale notes as outdated"
    return marked


def _near_duplicates(reader: Reader, current: dict[str, Note]) -> tuple[list[Finding], list[Finding]]:
    """Finds pairs of notes that are nearly the same.

    Returns the duplicates, and the contradictions: the pairs that differ in a number or a negation.
    """
    duplicates = []
    contradictions = []
    for pair, similarity in sorted(_candidate_pairs(reader).items()):
        notes = list(reader.read(current[note_id] for note_id in pair if note_id in current))
        if len(notes) < 2 or not all(note.content.strip() for note in notes):
            continue
        first, second = notes
        overlap = word_overlap.overlap(word_overlap.words(first.content), word_overlap.words(second.content))
        if overlap >= _SAME_WORDS:
            if difference := word_overlap.opposition(first.content, second.content):
                reason = f"nearly the same, but for {difference}"
                contradictions.append(Finding(first.id, first.title, reason, second.id))
            else:
                duplicates.append(Finding(first.id, first.title, "nearly the same words", second.id))
        elif similarity >= _SAME_MEANING:
            duplicates.append(Finding(first.id, first.title, "nearly the same meaning", second.id))
    return duplicates, contradictions


def _candidate_pairs(reader: Reader) -> dict[tuple[str, str], float]:
    """Returns the pairs of ids that are worth comparing, each with its similarity: 0 if only the wording is alike."""
    similarities = dict.fromkeys(reader.statistics.worded_alike(), 0.0)
    for note_id, neighbours in reader.statistics.all_nearest().items():
        for other_id, similarity in neighbours:
            if similarity >= _WORTH_READING:
                pair = (min(note_id, other_id), max(note_id, other_id))
                similarities[pair] = similarity
    return similarities


def _recorded_contradictions(reader: Reader, current: dict[str, Note]) -> Iterator[Finding]:
    """Yields the contradictions that relations or a sync have recorded. Comparing the ids yields each pair once."""
    for note in current.values():
        for other_id in reader.related(note.id, "contradicts"):
            if other_id in current and note.id < other_id:
                yield Finding(note.id, note.title, "related as contradicting", other_id)
        for old_id in reader.related(note.id, relations.SUPERSEDES):
            for other_id in reader.related(old_id, relations.SUPERSEDED_BY):
                if other_id in current and note.id < other_id:
                    yield Finding(note.id, note.title, f"both supersede {old_id}", other_id)
        if note.conflict_of in current:
            yield Finding(note.id, note.title, "another machine's version", note.conflict_of)


def _combined(findings: list[Finding], more: list[Finding]) -> list[Finding]:
    """Returns the findings, and then those of `more` that are about another pair of notes."""
    known_pairs = {frozenset((finding.id, finding.other)) for finding in findings}
    return findings + [finding for finding in more if frozenset((finding.id, finding.other)) not in known_pairs]


def _orphans(reader: Reader, current: dict[str, Note]) -> Iterator[Finding]:
    connected_ids = {note.parent for note in current.values() if note.parent}
    for source, _, target, _ in reader.edges():
        connected_ids.add(source)
        connected_ids.add(target)
    for note in current.values():
        if note.parent and not reader.exists(note.parent):
            yield Finding(note.id, note.title, "its parent is missing", note.parent)
        elif not note.parent and note.id not in connected_ids:
            yield Finding(note.id, note.title, "no relation, link, parent or child")


def _dangling_relations(reader: Reader) -> Iterator[Finding]:
    for source, relation, target in reader.statistics.dangling():
        if not reader.exists(source):
            yield Finding(source, "", f"is missing, but still has the relation {relation}", target)
        elif note := reader.note(source):
            yield Finding(source, note.title, f"{relation} a note that is missing", target)
