"""Scores how well a workspace would serve a reader, and names the notes that pull it down."""

import math
from collections import Counter
from collections.abc import Iterator

from cm_core.model.note import Note, Reference
from cm_core.model.notice_codes import Code
from cm_core.model.query import is_current
from cm_core.model.results.exchange import Flaw, Validated
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.reader import Reader, reading
from cm_core.text.markdown import links, plain_text

_LEAST_CHARACTERS = 30
# What each check takes off if every note fails it, and what it says. A fault costs a fifth of that at the least.
_CHECKS = {
    "broken_header": (20, True, "Its header cannot be read. cm status gives the line."),
    "dangling_relation": (15, True, "A relation or its parent leads to a note that is missing."),
    "missing_source": (15, True, "A message or note that it rests on is gone."),
    "broken_link": (10, True, "A link in it leads to no note."),
    "duplicate_title": (10, True, "Another current note has the same title."),
    "too_little_content": (20, False, f"It has fewer than {_LEAST_CHARACTERS} characters of text."),
    "missing_tags": (10, False, "It has no tags."),
    "unknown_confidence": (5, False, "It does not say how sure it is."),
    "no_source_date": (5, False, "It does not say from when its knowledge is."),
    "no_relations": (10, False, "It has no relation, link, parent or child."),
    "nothing_active": (30, False, "No note is current."),
}


@operation
def validate(caller: Caller) -> Validated:
    """From 0 to 100. Each finding takes off its weight, times the share of the notes that it concerns."""
    notes: dict[str, Note] = {}
    failing: dict[str, dict[str, Reference]] = {check: {} for check in _CHECKS}
    if (workspace := caller.workspace()).exists:
        with reading(caller, workspace, refresh=True) as reader:
            notes = {note.id: note for note in reader.knowledge()}
            for check, note_id in (*_in_notes(reader, notes), *_between_notes(reader, notes)):
                if note_id in notes or not reader.exists(note_id):
                    failing[check][note_id] = Reference(note_id, notes[note_id].title if note_id in notes else "")
    if not notes:
        empty = Flaw(check="nothing_active", message="The workspace has no notes.", points=100, notes=[])
        return Validated(workspace=workspace.name, score=0, nodes=0, findings=[empty])
    findings = []
    for check, (weight, is_fault, message) in _CHECKS.items():
        if named := sorted(failing[check].values(), key=lambda each: (each.title.lower(), each.id)):
            points = weight * max(min(len(named) / len(notes), 1), 0.2 * is_fault)
            findings.append(Flaw(check=check, message=message, points=max(round(points, 1), 0.1), notes=named))
    score = max(math.floor(100 - sum(each.points for each in findings) + 1e-6), 0)
    return Validated(workspace=workspace.name, score=score, nodes=len(notes), findings=findings)


def _in_notes(reader: Reader, notes: dict[str, Note]) -> Iterator[tuple[str, str]]:
    for file in map(reader.file, notes.values()):
        if file is None:
            continue
        note = file.note
        text = note.content.strip() + "".join(plain_text.properties(note.properties))
        failed = {
            "broken_header": any(
                problem.message.code in (Code.HEADER_BROKEN, Code.HEADER_MISPLACED) for problem in file.problems
            ),
            "too_little_content": len(text) < _LEAST_CHARACTERS and note.type not in ("entity", "thread", "space"),
            "missing_tags": not note.tags,
            "unknown_confidence": note.confidence == "unknown",
            "no_source_date": not (note.source_date or note.valid_from or note.as_of),
            "missing_source": note.source_ids and reader.sources(note.source_ids).missing,
            "dangling_relation": note.parent and not reader.exists(note.parent),
        }
        yield from ((check, note.id) for check, is_failed in failed.items() if is_failed)


def _between_notes(reader: Reader, notes: dict[str, Note]) -> Iterator[tuple[str, str]]:
    current = [note for note in notes.values() if is_current(note, reader.caller.today)]
    titles = Counter(links.fold(note.title) for note in current)
    connected = {each for source, _, target, _ in reader.edges() for each in (source, target)}
    connected.update(each for note in notes.values() if note.parent in notes for each in (note.id, note.parent))
    yield from (("duplicate_title", note.id) for note in current if titles[links.fold(note.title)] > 1)
    yield from (("no_relations", note_id) for note_id in notes if note_id not in connected and len(notes) > 1)
    yield from (("nothing_active", note_id) for note_id in notes if not current)
    yield from (("dangling_relation", source) for source, _, _ in reader.statistics.dangling())
    yield from (
        ("broken_link", source) for source, target in reader.statistics.unresolved_links() if links.means_a_note(target)
    )
