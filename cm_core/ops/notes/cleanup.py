"""Lists what may no longer be true or useful, for a person to review."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cm_core.model import relations, vocab
from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.pair import DUPLICATE, RIVAL
from cm_core.model.query import day_of, is_current, status_on
from cm_core.model.results.history import Finding, Review
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import drafts
from cm_core.ops.reader import Reader, reading
from cm_core.ops.review import near_copies, pairs
from cm_core.ops.review.stale import last_stale_day, stale_notes
from cm_core.store.change import Change, changing
from cm_core.store.local import usage
from cm_core.text import dates

# An age such as "90", "12w" or "6 months": a number, and the first letter of its unit.
_AGE = re.compile(r"(\d{1,5}) ?(?:([dwmy])[a-z]*)?")
_DAYS_PER_UNIT = {"d": 1, "w": 7, "m": 30, "y": 365}
# A much greater age would reach back before the year 1, which a date cannot hold.
_MOST_DAYS = 700_000

_REASONS = {RIVAL: "a later statement may replace it", DUPLICATE: "the same in other words"}


@operation
def cleanup(
    caller: Caller, *, older_than: int | str = 90, status: str | None = None, auto_mark: bool = False
) -> Review:
    """List what needs a review: stale, expired, orphaned, duplicate and contradicting notes, and dangling relations.

    A note is stale if it has not changed for `older_than`, which is a number of days, an age such as `6m`, or a date.
    The least used notes come first. What was dismissed in a review is left out. Nothing is changed, unless
    `auto_mark` marks the stale notes as outdated.

    `status` keeps to the notes that have it. With `outdated` or `superseded`, those are the ones that can be stale.
    """
    if status:
        status = drafts.choice("status", status, vocab.STATUSES)
    last_day = _last_stale_day(str(older_than), caller.today)
    workspace = caller.workspace()
    if not workspace.exists:
        return Review(
            stale=[], expired=[], orphaned=[], duplicates=[], contradictions=[], dangling=[], marked=[], warnings=[]
        )
    warnings = pairs.await_pairs(caller, workspace)
    used = usage.load(workspace)
    with reading(caller, workspace, refresh=True) as reader:
        changed_at = reader.statistics.touched()
        notes = list(reader.knowledge())
        notes.sort(key=lambda note: (used.relative_salience(note.id), changed_at[note.id], note.id))
        current = {note.id: note for note in notes if is_current(note, caller.today)}
        if status:
            notes = [note for note in notes if note.status == status]
        if status in ("outdated", "superseded"):
            stale = [note for note in notes if day_of(changed_at[note.id]) <= last_day]
        else:
            stale_ids = {old.note.id for old in stale_notes(reader, last_day)}
            stale = [note for note in notes if note.id in stale_ids]
        expired = [note for note in notes if status_on(note, caller.today) == "expired"]
        pairs_by_kind = _pairs(reader, current)
        recorded_contradictions = list(_recorded_contradictions(reader, current))
        orphaned = list(_orphans(reader, current))
        dangling = list(_dangling_relations(reader))

    marked = []
    if auto_mark and any(note.status == "active" for note in stale):
        with changing(workspace, caller.client) as change:
            marked = _mark_outdated(change, stale)
        warnings += change.warnings
    review = Review(
        stale=[Finding(note.id, note.title, f"unchanged since {day_of(changed_at[note.id])}") for note in stale],
        expired=[Finding(note.id, note.title, f"valid until {note.valid_until}") for note in expired],
        orphaned=orphaned,
        duplicates=pairs_by_kind[DUPLICATE],
        contradictions=_combined(recorded_contradictions, pairs_by_kind[RIVAL]),
        dangling=dangling,
        marked=marked,
        warnings=warnings,
    )
    return _only_about(review, notes) if status else review


def _only_about(review: Review, notes: list[Note]) -> Review:
    note_ids = {note.id for note in notes}

    def kept(findings: list[Finding]) -> list[Finding]:
        return [finding for finding in findings if finding.id in note_ids]

    return replace(
        review,
        orphaned=kept(review.orphaned),
        duplicates=kept(review.duplicates),
        contradictions=kept(review.contradictions),
        dangling=kept(review.dangling),
    )


def _last_stale_day(older_than: str, today: str) -> str:
    """Returns the day after which a note must have changed in order not to be stale."""
    if age := _AGE.fullmatch(older_than.strip().lower()):
        number, unit = age.groups(default="d")
        days = min(int(number) * _DAYS_PER_UNIT[unit], _MOST_DAYS)
        return last_stale_day(today, days)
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


def _pairs(reader: Reader, current: dict[str, Note]) -> dict[str, list[Finding]]:
    """Finds the rivals and the duplicates, by kind.

    Where the words of two notes are nearly the same, that gives the better reason. But the daemon knows better
    which kind they are: "on Tuesdays" and "on Thursdays" differ in neither a number nor a negation.
    """
    detected = {frozenset((pair.earlier, pair.later)): pair for pair in pairs.open_pairs(reader)}
    findings: dict[str, list[Finding]] = {RIVAL: [], DUPLICATE: []}
    for copy in near_copies.among(reader, near_copies.candidates(reader)):
        ids = frozenset((copy.first.id, copy.second.id))
        if ids in detected and detected[ids].kind != copy.kind:
            continue
        detected.pop(ids, None)
        findings[copy.kind].append(Finding(copy.first.id, copy.first.title, copy.reason, copy.second.id))
    for pair in detected.values():
        if earlier := current.get(pair.earlier):
            findings[pair.kind].append(Finding(earlier.id, earlier.title, _REASONS[pair.kind], pair.later))
    return findings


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
