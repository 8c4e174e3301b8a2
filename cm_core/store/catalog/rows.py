"""Turns one file into what the catalog records about it.

Besides its id, a note is looked up by its *marks*. A mark is a word, or a kind and a value:

type:<type>           its type
name:<name>           the name of its file, as a link spells it
title:<title>         its title, and also its id
alias:<name>          each of its aliases
word:<hash>           a sample of its words, to find notes that are worded alike
source:<id>           each note or message that it was derived from
parent:<id>           its parent
conflict:<id>         the note of which it is another machine's version
file:<revision>       the revision of the file that it was ingested from
loaded_by:<client>    each coding agent that loads its source by itself
person:<name>         each name of the person whom it describes
called:<words>        the words of each name of an entity or a person
entity:<label>:<name> the entity or person that it is
path:<path>           each path of a code repository that it names, as it spells it
branch:<name>:<id>    the branch on which it was saved, and the commit that was checked out
open:<type>:<due>     it is a date or a task, and not done. The day and the time may be missing
conflict              it is another machine's version of a note, and is still active
copy                  its file is named like a copy
corrected             it is a thought whose type someone has set
critical              its relevance is critical
derived               it is derived, active, and no record
earlier               its header has `earlier_history`
generated             its header has `generated_revision`
followed              it follows a file of a coding agent's own memory
guessed               its type is still the guess from its wording
identified            its header has an id
spans                 it has text in <private> tags
undated               it has only its file's time for a date
unsorted              it has the type thought, and was not saved as a loose thought
"""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from cm_core.model import relations
from cm_core.model.errors import BadInput, reason
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.problem import Problem
from cm_core.model.vocab import BRANCH_KEY, COMMIT_KEY, RECORDS, TYPE_OF_PLAIN_TEXT
from cm_core.store import notefile, scan
from cm_core.store.catalog import stored_problems
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import conflict_copies, encoding, word_overlap
from cm_core.text.markdown import links
from cm_core.text.paths import mentions
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import values_without_private, without_private
from cm_core.text.thoughts import schedule, type_keys

# The words with which a vault marks a note as being about a person.
_PEOPLE = ("person", "people", "persons", "personen", "human", "mensch", "contact", "contacts", "kontakt", "kontakte")


class StoredRelation(NamedTuple):
    """One entry of a file in `relations/`, without private text and with secrets masked."""

    source: str
    relation: str
    target: str
    weight: float
    note: str
    # As JSON.
    properties: str


@dataclass
class Row:
    """What the catalog records about one file. `sql/catalog.sql` explains the columns."""

    # None for a file that is gone or ignored.
    stamp: str | None
    # The stamp even of an ignored file. It is not stored, and shows whether the file changed while it was read.
    stamp_before_read: str | None
    revision: str | None = None
    problems: str | None = None
    claimed_id: str | None = None
    id: str | None = None
    digest: str | None = None
    touched: str | None = None
    note: str | None = None
    # These three go into tables of their own.
    marks: set[str] = field(default_factory=set)
    # The target of each link, and the property that it stands in.
    links: dict[str, str] = field(default_factory=dict)
    relations: list[StoredRelation] = field(default_factory=list)


def describe(workspace: Workspace, path: str, stamp: str | None) -> Row:
    """Read a file, and make its row. Without a stamp from a scan, the row says that the file is gone."""
    location = workspace.location(path)
    if not stamp:
        return Row(stamp, stamp_before_read=scan.stamp_of(location))
    row = Row(stamp, stamp_before_read=stamp)
    try:
        if scan.is_note(path):
            _fill_note(row, notefile.read(workspace, path))
        else:
            _fill_other(row, path, location)
    except (OSError, BadInput) as error:
        problem = Problem(location, None, Notice(Code.FILE_UNREADABLE, reason=reason(error)))
        row.problems = stored_problems.dump([problem])
    return row


def entity_mark(label: str, name: str) -> str:
    return f"entity:{links.fold(label)}:{links.fold(name)}"


def aliases(note: Note) -> list[str]:
    """A note's other names, which Obsidian takes as a list or as one text with commas."""
    names = note.properties.get("aliases") or note.properties.get("alias") or []
    if isinstance(names, str):
        names = names.split(",")
    return [name.strip() for name in names if isinstance(name, str)]


def _fill_note(row: Row, file: NoteFile) -> None:
    note = file.note
    row.revision = note.revision
    row.touched = note.updated
    row.id = note.id
    row.claimed_id = note.id
    row.problems = stored_problems.dump(file.problems) if file.problems else None
    row.digest = notefile.digest(note.title, note.content)
    row.note = json.dumps(vars(note) | {"content": "", "properties": {}})
    # Links and marks are there for every caller, so they must not be made from private text.
    public_note = notefile.without_spans(note) if file.has_spans else note
    row.links = links.find(public_note.content, public_note.properties)
    row.marks.update(_marks_of_names(public_note, file.path, row.links))
    row.marks.update(_marks_of_note(public_note))
    row.marks.update(_marks_of_code(public_note))
    row.marks.update(_marks_of_thought(public_note))
    row.marks.update(_marks_of_file(file))


def _marks_of_names(note: Note, path: str, link_targets: dict[str, str]) -> list[str]:
    """The marks by which a note is found under one of its names."""
    title = links.fold(note.title)
    typed_aliases = aliases(note)
    folded_aliases = [links.fold(alias) for alias in typed_aliases]
    marks = [f"name:{links.name_of(path)}", f"title:{title}", f"title:{note.id}"]
    for alias in folded_aliases:
        marks.append(f"alias:{alias}")
    if _is_person(note, path, link_targets):
        from cm_core.text.privacy import pseudonyms

        for name in (*pseudonyms.names_in(note.title), *typed_aliases):
            marks.append(f"person:{name}")
    if note.type in ("entity", "person"):
        for name in (title, *folded_aliases):
            words = " ".join(word_overlap.sequence(name))
            marks.append(f"called:{words}")
        label = str(note.properties.get("label") or note.type)
        marks.append(entity_mark(label, note.title))
    return marks


def _marks_of_note(note: Note) -> list[str]:
    """The marks that follow from a note's fields and its text."""
    marks = [f"type:{note.type}"]
    is_record = note.type in RECORDS
    if not is_record:
        marks.extend(word_overlap.sketch(word_overlap.words(note.content)))
    for source_id in note.source_ids:
        marks.append(f"source:{source_id}")
    if note.parent:
        marks.append(f"parent:{note.parent}")
    if note.conflict_of:
        marks.append(f"conflict:{note.conflict_of}")
        if note.status == "active":
            marks.append("conflict")
    if note.relevance == "critical":
        marks.append("critical")
    if note.derived and note.status == "active" and not is_record:
        marks.append("derived")
    return marks


def _marks_of_code(note: Note) -> list[str]:
    """The marks that tie a note to a code repository."""
    text = "\n".join([note.source or "", note.title, note.content])
    marks = [f"path:{path}" for path in mentions.paths_in(text)]
    if branch := note.properties.get(BRANCH_KEY):
        marks.append(f"branch:{branch}:{note.properties.get(COMMIT_KEY) or ''}")
    return marks


def _marks_of_thought(note: Note) -> list[str]:
    marks = []
    if note.type in schedule.TYPES and not schedule.is_done(note):
        marks.append(f"open:{note.type}:{schedule.due_of(note) or ''}")
    if type_keys.guesser(note) == type_keys.WORDING:
        marks.append("guessed")
    elif type_keys.is_correction(note):
        marks.append("corrected")
    elif note.type == TYPE_OF_PLAIN_TEXT and type_keys.TYPED_BY not in note.properties:
        marks.append("unsorted")
    return marks


def _marks_of_file(file: NoteFile) -> list[str]:
    """The marks that follow from how the note's file is written and named."""
    marks = []
    if "earlier_history" in file.header.values:
        marks.append("earlier")
    if "generated_revision" in file.header.values:
        marks.append("generated")
    if source_revision := file.header.values.get("source_revision"):
        marks.append(f"file:{source_revision}")
    if source_reading := file.header.values.get("source_reading"):
        marks.append(f"reading:{source_reading}")
    if "followed_on" in file.header.values:
        marks.append("followed")
    clients = file.header.values.get("loaded_by")
    if isinstance(clients, list):
        marks.extend(f"loaded_by:{client}" for client in clients)
    if file.has_spans:
        marks.append("spans")
    if file.is_undated:
        marks.append("undated")
    if file.has_id:
        marks.append("identified")
    if conflict_copies.original_of(file.path) or conflict_copies.unnumbered(file.path):
        marks.append("copy")
    return marks


def _is_person(note: Note, path: str, link_targets: dict[str, str]) -> bool:
    """Whether a note describes a person: by our type or label, or by a tag, a folder or a category of the vault's."""
    properties = [str(note.properties.get(name)) for name in ("label", "type", "category")]
    folders = path.split("/")[:-1]
    categories = [target for target, key in link_targets.items() if key in ("categories", "category", "type")]
    for sign in (note.type, *properties, *note.tags, *folders, *categories):
        last_part = sign.lower().rpartition("/")[2]
        if last_part in _PEOPLE:
            return True
    return False


def _fill_other(row: Row, path: str, location: str) -> None:
    """Fill the row of a file that is no note. Only one in `relations/` has more than a revision."""
    with open(location, "rb", buffering=0) as stream:
        data = stream.read()
    row.revision = notefile.revision(data)
    if scan.is_answer(path):
        from cm_core.store import answers

        # This raises if the file is damaged.
        answers.parse(path, data)
    if source := relations.source_of(path):
        for entry in relations.parse(encoding.text_of(data)):
            row.relations.append(_stored_relation(source, entry))


def _stored_relation(source: str, entry: relations.Entry) -> StoredRelation:
    note = str(entry.get("note") or "")
    if note:
        note, _ = secrets.mask(without_private(encoding.clean(note)))
    properties = entry.get("properties")
    properties_as_json = "{}"
    if properties and isinstance(properties, dict):
        masked, _ = secrets.mask_values(values_without_private(properties))
        properties_as_json = json.dumps(masked)
    return StoredRelation(
        source=source,
        relation=relations.normal(entry["relation"]),
        target=encoding.clean(entry["to"]),
        weight=relations.weight_of(entry),
        note=note,
        properties=properties_as_json,
    )
