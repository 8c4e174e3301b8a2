"""What the catalog records about one file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from cm_core.model import relations
from cm_core.model.errors import BadInput, reason
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.health import Problem
from cm_core.model.vocab import RECORDS
from cm_core.store import notefile, scan
from cm_core.store.catalog import stored_problems
from cm_core.store.workspace import Workspace
from cm_core.text import conflict_copies, encoding, word_overlap
from cm_core.text.markdown import links
from cm_core.text.privacy import pseudonyms, secrets
from cm_core.text.privacy.private_spans import values_without_private, without_private

_PEOPLE = ("person", "people", "persons", "personen", "human", "mensch", "contact", "contacts", "kontakt", "kontakte")


@dataclass
class Row:
    """`seen` is what stat said before the file was read. The last three go into tables of their own."""

    stamp: str | None
    seen: str | None
    revision: str | None = None
    problems: str | None = None
    claimed_id: str | None = None
    id: str | None = None
    digest: str | None = None
    touched: str | None = None
    note: str | None = None
    marks: set[str] = field(default_factory=set)
    links: dict[str, str] = field(default_factory=dict)
    relations: list[tuple[str, str, str, float, str, str]] = field(default_factory=list)


def describe(workspace: Workspace, path: str, stamp: str | None) -> Row:
    location = workspace.locate(path)
    row = Row(stamp, stamp or scan.stamp_of(location))
    try:
        if stamp and scan.is_note(path):
            _fill_note(row, notefile.read(workspace, path))
        elif stamp:
            _fill_other(row, path, location)
    except (OSError, BadInput) as error:
        problem = Problem(str(location), None, Notice(Code.FILE_UNREADABLE, reason=reason(error)))
        row.problems = stored_problems.dump([problem])
    return row


def entity_mark(label: str, name: str) -> str:
    return f"entity:{links.fold(label)}:{links.fold(name)}"


def aliases(note: Note) -> list[str]:
    typed = note.properties.get("aliases") or note.properties.get("alias") or []
    return [name.strip() for name in (typed.split(",") if isinstance(typed, str) else typed) if isinstance(name, str)]


def _fill_note(row: Row, file: notefile.NoteFile) -> None:
    note = file.note
    row.revision, row.touched = note.revision, note.updated
    row.id = row.claimed_id = note.id
    row.problems = stored_problems.dump(file.problems) if file.problems else None
    row.digest = notefile.digest(note.title, note.content)
    row.note = json.dumps(vars(note) | {"content": "", "properties": {}})
    if file.has_spans:
        # What is looked up here is there for every caller.
        note = notefile.without_spans(note)
    row.links = links.find(note.content, note.properties)
    names = [links.fold(name) for name in (note.title, *aliases(note))]
    row.marks = {
        *(() if note.type in RECORDS else word_overlap.sketch(word_overlap.words(note.content))),
        f"type:{note.type}",
        f"name:{links.name_of(file.path)}",
        f"title:{names[0]}",
        f"title:{note.id}",
        *(f"alias:{name}" for name in names[1:]),
        *(f"source:{source}" for source in note.source_ids),
        *([f"parent:{note.parent}"] if note.parent else []),
        *(["conflict"] if note.conflict_of and note.status == "active" else []),
        *([f"conflict:{note.conflict_of}"] if note.conflict_of else []),
        *(["earlier"] if "earlier_history" in file.header.values else []),
        *(["generated"] if "generated_revision" in file.header.values else []),
        *([f"file:{revision}"] if (revision := file.header.values.get("source_revision")) else []),
        *(["spans"] if file.has_spans else []),
        *(["undated"] if file.is_undated else []),
        *(["identified"] if file.has_id else []),
        *(["copy"] if conflict_copies.original_of(file.path) or conflict_copies.unnumbered(file.path) else []),
        *(["critical"] if note.relevance == "critical" else []),
        *(["derived"] if note.derived and note.status == "active" and note.type not in RECORDS else []),
    }
    if _is_person(note, file.path, row.links):
        row.marks |= {f"person:{name}" for name in (*pseudonyms.names_in(note.title), *aliases(note))}
    if note.type in ("entity", "person"):
        row.marks |= {f"called:{' '.join(word_overlap.sequence(name))}" for name in names}
        row.marks.add(entity_mark(str(note.properties.get("label") or note.type), note.title))


def _is_person(note: Note, path: str, targets: dict[str, str]) -> bool:
    """By our type or label, or as people mark it in a vault: with a tag, a folder or a category."""
    own = (str(note.properties.get(name)) for name in ("label", "type", "category"))
    categories = (target for target, via in targets.items() if via in ("categories", "category", "type"))
    signs = (note.type, *own, *note.tags, *path.split("/")[:-1], *categories)
    return any(sign.lower().rpartition("/")[2] in _PEOPLE for sign in signs)


def _fill_other(row: Row, path: str, location: Path) -> None:
    row.revision = notefile.revision(data := location.read_bytes())
    if source := relations.source_of(path):
        for entry in relations.parse(encoding.text_of(data)):
            note = without_private(encoding.clean(str(entry.get("note") or "")))
            properties = values_without_private(entry.get("properties"))
            shown = (
                json.dumps(secrets.mask_values(properties)[0]) if properties and isinstance(properties, dict) else "{}"
            )
            name, weight = relations.normal(entry["relation"]), relations.weight_of(entry)
            row.relations.append(
                (source, name, encoding.clean(entry["to"]), weight, note and secrets.mask(note)[0], shown)
            )
