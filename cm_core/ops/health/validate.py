"""Scores how well a workspace would serve a reader, and names the notes that lower the score."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from cm_core.model.note import Note, Reference
from cm_core.model.notice_codes import Code
from cm_core.model.query import is_current
from cm_core.model.results.exchange import Flaw, Validated
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.reader import Reader, reading
from cm_core.store import answers
from cm_core.store.notefile import NoteFile
from cm_core.text import own_properties
from cm_core.text.markdown import links, plain_text

_FULL_SCORE = 100
_MIN_CHARACTERS = 30
# Notes of these types serve their purpose without any text.
_TYPES_WITHOUT_TEXT = ("entity", "thread", "space")
# A fault costs at least this share of its weight, so that it shows even in a large workspace.
_MIN_SHARE_OF_FAULT = 0.2
_MIN_POINTS = 0.1
# Keeps a sum of tenths that should be a whole number from being rounded down to the one below.
_ROUNDING_SLACK = 1e-6


@dataclass(frozen=True)
class _Check:
    """`weight` is what it takes off the score if every note fails it. A fault is something wrong, not just lacking."""

    weight: int
    message: str
    is_fault: bool = False


_CHECKS = {
    "broken_header": _Check(20, "Its header cannot be read. cm status gives the line.", is_fault=True),
    "dangling_relation": _Check(15, "A relation or its parent leads to a note that is missing.", is_fault=True),
    "missing_source": _Check(15, "A message or note that it rests on is gone.", is_fault=True),
    "broken_link": _Check(10, "A link in it leads to no note.", is_fault=True),
    "duplicate_title": _Check(10, "Another current note has the same title.", is_fault=True),
    "broken_answer": _Check(5, "A file in answers/ is damaged. cm status says how to drop it.", is_fault=True),
    "too_little_content": _Check(20, f"It has fewer than {_MIN_CHARACTERS} characters of text."),
    "missing_tags": _Check(10, "It has no tags."),
    "unknown_confidence": _Check(5, "It has no confidence: high, medium or low."),
    "no_source_date": _Check(5, "It has no date for its source, nor one from which it is valid."),
    "no_relations": _Check(10, "It has no relation, link, parent or child."),
    "nothing_active": _Check(30, "No note is current."),
}


@operation
def validate(caller: Caller) -> Validated:
    """Score the quality of the workspace's notes from 0 to 100, and list what lowers the score.

    Each check takes off its weight, times the share of the notes that fail it.
    """
    workspace = caller.workspace()
    notes: dict[str, Note] = {}
    failing: dict[str, list[Reference]] = {}
    if workspace.exists:
        with reading(caller, workspace, refresh=True) as reader:
            notes = {note.id: note for note in reader.knowledge()}
            failing = _failing_notes(reader, notes)
    if not notes:
        empty = Flaw(check="nothing_active", message="The workspace has no notes.", points=_FULL_SCORE, notes=[])
        return Validated(workspace=workspace.name, score=0, nodes=0, findings=[empty])

    flaws = [_flaw(name, references, len(notes)) for name, references in failing.items() if references]
    points_off = sum(flaw.points for flaw in flaws)
    score = max(math.floor(_FULL_SCORE - points_off + _ROUNDING_SLACK), 0)
    return Validated(workspace=workspace.name, score=score, nodes=len(notes), findings=flaws)


def _flaw(check_name: str, failing: list[Reference], note_count: int) -> Flaw:
    check = _CHECKS[check_name]
    share = min(len(failing) / note_count, 1)
    if check.is_fault:
        share = max(share, _MIN_SHARE_OF_FAULT)
    points = max(round(check.weight * share, 1), _MIN_POINTS)
    by_title = sorted(failing, key=lambda note: (note.title.lower(), note.id))
    return Flaw(check=check_name, message=check.message, points=points, notes=by_title)


def _failing_notes(reader: Reader, notes: dict[str, Note]) -> dict[str, list[Reference]]:
    """For each check, by its name, the notes that fail it."""
    failing_ids: dict[str, set[str]] = {name: set() for name in _CHECKS}
    for note in notes.values():
        if file := reader.file(note):
            for name in _checks_failed_by(reader, file):
                failing_ids[name].add(file.note.id)
    for name, note_id in _failures_between_notes(reader, notes):
        failing_ids[name].add(note_id)
    return {name: _references(reader, notes, ids) for name, ids in failing_ids.items()}


def _references(reader: Reader, notes: dict[str, Note], ids: set[str]) -> list[Reference]:
    """Leaves out the notes that exist but are not scored, such as those that the caller may not see."""
    references = []
    for note_id in ids:
        if note_id in notes:
            references.append(Reference(note_id, notes[note_id].title))
        elif not reader.exists(note_id):
            # The note is gone, and its relations file is still there.
            references.append(Reference(note_id, ""))
    return references


def _checks_failed_by(reader: Reader, file: NoteFile) -> Iterator[str]:
    """The checks that concern one note alone."""
    note = file.note
    text = note.content.strip() + "".join(plain_text.properties(own_properties.of(note)))
    if any(problem.message.code in (Code.HEADER_BROKEN, Code.HEADER_MISPLACED) for problem in file.problems):
        yield "broken_header"
    if len(text) < _MIN_CHARACTERS and note.type not in _TYPES_WITHOUT_TEXT:
        yield "too_little_content"
    if not note.tags:
        yield "missing_tags"
    if note.confidence == "unknown":
        yield "unknown_confidence"
    if not (note.source_date or note.valid_from or note.as_of):
        yield "no_source_date"
    if note.source_ids and reader.sources(note.source_ids).missing:
        yield "missing_source"
    if note.parent and not reader.exists(note.parent):
        yield "dangling_relation"


def _failures_between_notes(reader: Reader, notes: dict[str, Note]) -> Iterator[tuple[str, str]]:
    """The checks that concern how notes stand to each other. Yields a check's name and a failing note's id."""
    current_notes = [note for note in notes.values() if is_current(note, reader.caller.today)]
    title_counts = Counter(links.fold(note.title) for note in current_notes)
    for note in current_notes:
        if title_counts[links.fold(note.title)] > 1:
            yield "duplicate_title", note.id

    connected_ids = _connected_ids(reader, notes)
    for note_id in notes:
        if note_id not in connected_ids and len(notes) > 1:
            yield "no_relations", note_id
        if not current_notes:
            yield "nothing_active", note_id

    for item, paths in answers.answered(reader.workspace).items():
        if not all(answers.load(reader.workspace, path).by for path in paths):
            yield "broken_answer", item

    for source, _, _ in reader.statistics.dangling():
        yield "dangling_relation", source
    for source, target in reader.statistics.unresolved_links():
        if links.means_a_note(target):
            yield "broken_link", source


def _connected_ids(reader: Reader, notes: dict[str, Note]) -> set[str]:
    """The notes that have a relation, a link, a parent or a child."""
    connected: set[str] = set()
    for source, _, target, _ in reader.edges():
        connected.update((source, target))
    for note in notes.values():
        if note.parent in notes:
            connected.update((note.id, note.parent))
    return connected
