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
from cm_core.store.change import changing
from cm_core.store.local import usage
from cm_core.text import dates, word_overlap

_DAYS = {"": 1, "d": 1, "w": 7, "m": 30, "y": 365}
_SAME_WORDS, _SAME_MEANING, _WORTH_READING = 0.75, 0.9, 0.7


@operation
def cleanup(caller: Caller, *, older_than: int | str = 90, auto_mark: bool = False) -> Review:
    """Nothing changes, unless `auto_mark` marks the stale notes as outdated. The least used notes come first.

    A note is stale if it has not changed for `older_than`: days, a span such as `6m`, or a date.
    """
    last_day, workspace = _last_stale_day(str(older_than), caller.today), caller.workspace()
    if not workspace.exists:
        return Review(
            stale=[], expired=[], orphaned=[], duplicates=[], contradictions=[], dangling=[], marked=[], warnings=[]
        )
    warnings = consolidate.await_neighbours(caller, workspace)
    used = usage.load(workspace)
    with reading(caller, workspace, refresh=True) as reader:
        touched = reader.statistics.touched()
        notes = list(reader.knowledge())
        notes.sort(key=lambda note: (used.relative_salience(note.id), touched[note.id], note.id))
        current = {note.id: note for note in notes if is_current(note, caller.today)}
        stale = [note for note in current.values() if day_of(touched[note.id]) <= last_day]
        duplicates, contradictions = _twins(reader, current)
        explicit = list(_contradictions(reader, current))
        orphaned, dangling = list(_orphans(reader, current)), list(_dangling(reader))
    marked = []
    if auto_mark and stale:
        with changing(workspace, caller.client) as change:
            for note in stale:
                file = change.load(note.id, scan=False)
                if (
                    file
                    and file.note.revision == note.revision
                    and file.note.status == "active"
                    and not file.header.broken
                ):
                    marked.append(change.edit(file, {"status": "outdated"}).note.id)
            change.message = f"Mark {len(marked)} stale notes as outdated"
        warnings += change.warnings
    pairs = {frozenset((each.id, each.other)) for each in explicit}
    return Review(
        stale=[Finding(note.id, note.title, f"unchanged since {day_of(touched[note.id])}") for note in stale],
        expired=[
            Finding(n.id, n.title, f"valid until {n.valid_until}")
            for n in notes
            if status_on(n, caller.today) == "expired"
        ],
        orphaned=orphaned,
        duplicates=duplicates,
        contradictions=explicit + [each for each in contradictions if frozenset((each.id, each.other)) not in pairs],
        dangling=dangling,
        marked=marked,
        warnings=warnings,
    )


def _last_stale_day(typed: str, today: str) -> str:
    if found := re.fullmatch(r"(\d{1,5}) ?(?:([dwmy])[a-z]*)?", typed.strip().lower()):
        days = min(int(found[1]) * _DAYS[found[2] or ""], 700_000)
        return (date.fromisoformat(today) - timedelta(days)).isoformat()
    try:
        return dates.parse(typed, today).first
    except BadInput as error:
        raise BadInput(f"Give an age such as 90, 12w or 6m, or a date. {error}") from error


def _twins(reader: Reader, current: dict[str, Note]) -> tuple[list[Finding], list[Finding]]:
    """Near-duplicates, and those of them that differ in a number or a negation."""
    similarity = dict.fromkeys(reader.statistics.worded_alike(), 0.0)
    for note_id, others in reader.statistics.all_nearest().items():
        similarity |= {(min(note_id, other), max(note_id, other)): s for other, s in others if s >= _WORTH_READING}
    duplicates, contradictions = [], []
    for pair in sorted(similarity):
        notes = list(reader.read(current[each] for each in pair if each in current))
        if len(notes) < 2 or not all(note.content.strip() for note in notes):
            continue
        first, second = notes
        shared = word_overlap.overlap(word_overlap.words(first.content), word_overlap.words(second.content))
        if shared >= _SAME_WORDS and (difference := word_overlap.opposition(first.content, second.content)):
            contradictions.append(Finding(first.id, first.title, f"nearly the same, but for {difference}", second.id))
        elif shared >= _SAME_WORDS or similarity[pair] >= _SAME_MEANING:
            reason = "nearly the same words" if shared >= _SAME_WORDS else "nearly the same meaning"
            duplicates.append(Finding(first.id, first.title, reason, second.id))
    return duplicates, contradictions


def _contradictions(reader: Reader, current: dict[str, Note]) -> Iterator[Finding]:
    for note in current.values():
        for other in reader.related(note.id, "contradicts"):
            if other in current and note.id < other:
                yield Finding(note.id, note.title, "related as contradicting", other)
        for old in reader.related(note.id, relations.SUPERSEDES):
            for other in reader.related(old, relations.SUPERSEDED_BY):
                if other in current and note.id < other:
                    yield Finding(note.id, note.title, f"both supersede {old}", other)
        if note.conflict_of in current:
            yield Finding(note.id, note.title, "another machine's version", note.conflict_of)


def _orphans(reader: Reader, current: dict[str, Note]) -> Iterator[Finding]:
    connected = {each for source, _, target, _ in reader.edges() for each in (source, target)}
    connected.update(note.parent for note in current.values() if note.parent)
    for note in current.values():
        if note.parent and not reader.exists(note.parent):
            yield Finding(note.id, note.title, "its parent is missing", note.parent)
        elif not note.parent and note.id not in connected:
            yield Finding(note.id, note.title, "no relation, link, parent or child")


def _dangling(reader: Reader) -> Iterator[Finding]:
    for source, relation, target in reader.statistics.dangling():
        if not reader.exists(source):
            yield Finding(source, "", f"is missing, but still has the relation {relation}", target)
        elif note := reader.note(source):
            yield Finding(source, note.title, f"{relation} a note that is missing", target)
