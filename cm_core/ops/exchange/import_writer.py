"""Merges imported notes, relations and labels into a workspace."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from cm_core.formats.imports.records import LabelRecord, NoteRecord, Placed, RelationRecord
from cm_core.model import relations, vocab
from cm_core.model.errors import BadInput, StoreError, reason
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.progress import Progress
from cm_core.model.results.exchange import Skipped
from cm_core.ops.caller import Caller
from cm_core.ops.exchange import generated_notes
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading_in
from cm_core.store import eval_files, fields, linking, note_ids, note_writing, notefile, scan
from cm_core.store.catalog import rows
from cm_core.store.change import Change
from cm_core.store.notefile import NoteFile
from cm_core.text import naming
from cm_core.text.markdown import header, links
from cm_core.text.markdown.header import Value
from cm_core.text.privacy import secrets

_LABEL_FILE = re.compile(r"eval/(?:[\w-]+/)?[\w-]+\.json")
_FOLDERS_WITHOUT_NOTES = ("dialogue/", "relations/", "forgotten/", "eval/")
# File systems allow 255 bytes in a name.
_FILE_NAME_BYTES = 240
# A source can name the end of a relation as `title:<name>`, in place of an id.
_BY_TITLE = "title:"
# No imported note has this time, so a time that is missing from a header never passes for the wanted one.
_NO_TIME = "1970-01-01T00:00:00Z"


@dataclass
class Tally:
    """What an import has done so far. `repeated` counts what was there already, or has been forgotten."""

    draft: Draft
    nodes: int = 0
    messages: int = 0
    steps: int = 0
    relations: int = 0
    repeated: int = 0
    differing_messages: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def total(self) -> int:
        return self.nodes + self.messages + self.steps + self.relations + self.repeated + self.differing_messages

    def count_note(self, *, is_changed: bool) -> None:
        if is_changed:
            self.nodes += 1
        else:
            self.repeated += 1

    def skip(self, file: str, position: int | None, why: str) -> None:
        self.skipped.append(Skipped(path=self.draft.text(file), line=position, reason=self.draft.text(why)))


class ImportWriter:
    """Writes the records of one import into one change."""

    def __init__(self, caller: Caller, change: Change, tally: Tally, overwrite: bool) -> None:
        self._caller = caller
        self._change = change
        self._tally = tally
        self._overwrite = overwrite
        # This reader sees private notes too, or an agent's import would add them a second time. Nothing that it
        # finds is shown.
        self._reader = reading_in(caller.as_owner(), change)
        # For each id in the source, the id of its note in this workspace. None if that note has been forgotten.
        self._local_ids: dict[str, str | None] = {}
        self._written_ids: set[str] = set()

    def write(self, records: Sequence[Placed]) -> None:
        """Writes the notes, labels and relations. A record that cannot be written is listed as skipped."""
        self._reader.refresh()
        # Relations come last, since both of their notes must exist.
        ordered = sorted(records, key=_is_relation)
        for done, (file, position, record) in enumerate(ordered):
            self._caller.report(Progress("Importing (notes and relations)", done, len(ordered)))
            try:
                if isinstance(record, NoteRecord):
                    self._import_note(record)
                elif isinstance(record, RelationRecord):
                    self._import_relation(record)
                elif isinstance(record, LabelRecord):
                    self._import_label_file(record)
            except (BadInput, StoreError) as error:
                self._tally.skip(file, position, reason(error))
        self._update_references()

    # Notes.

    def _import_note(self, record: NoteRecord) -> None:
        new = self._parse(record)
        source_id = record.id or new.note.id
        if record.accumulates:
            self._local_ids[source_id] = self._import_entity(new)
            return

        note_id, old = self._choose_id(record, new)
        if self._change.workspace.has_forgotten(note_id):
            self._local_ids[source_id] = None
            self._tally.repeated += 1
            return
        duplicate = self._duplicate_of(new)
        if duplicate and not old:
            self._local_ids.setdefault(source_id, duplicate.id)
            self._tally.repeated += 1
            return

        self._local_ids.setdefault(source_id, note_id)
        if old and not self._overwrite:
            if not _has_same_text(old.note, new.note):
                raise BadInput(f"{note_id} exists with another text, and is kept. --overwrite replaces it")
            self._tally.repeated += 1
            return
        if old and not self._reader.sees_all_of(old):
            raise BadInput(f"{note_id} has private text, which only a person can replace")

        written_id = self._write_note(record, new, note_id, old)
        if written_id != note_id:
            # The id could not be written into a broken header.
            self._local_ids[source_id] = written_id

    def _parse(self, record: NoteRecord) -> NoteFile:
        """The record as a note's file, with its secrets masked and its wanted values in the header."""
        workspace = self._change.workspace
        draft = self._tally.draft
        if fields.ours(header.read(record.text).values).get("allow_secrets"):
            draft = Draft(draft.today, allow_secrets=True)
        text = draft.long_text(record.text)
        if record.id and not record.accumulates and not vocab.ID.fullmatch(record.id):
            raise BadInput(f'"{naming.shorten(record.id, 60)}" cannot be an id')

        path = record.path or "nodes/note.md"
        if path.startswith("/"):
            path = workspace.notes_folder.rstrip("/") + path
        wanted, _ = secrets.mask_values(record.wanted)
        file = notefile.parse(workspace, path, text.encode(), self._change.now, record.id)
        data = self._with_values(file, path, wanted)
        return notefile.parse(workspace, path, data, self._change.now, file.note.id)

    def _choose_id(self, record: NoteRecord, new: NoteFile) -> tuple[str, NoteFile | None]:
        """Returns the id that the note gets in this workspace, and the file that has that id now, if any."""
        note_id = new.note.id
        old = generated_notes.load(self._change, note_id)
        if old and (note_id in self._local_ids or _are_different_notes(old, new, record.origin)):
            # For example, two projects of the earlier skill each have their dec-001.
            prefix = note_id.partition("-")[0]
            note_id = note_ids.stable_id(prefix, note_id, record.origin or new.note.title, record.path or "")
            old = generated_notes.load(self._change, note_id)
        return note_id, old

    def _duplicate_of(self, new: NoteFile) -> Note | None:
        """A note that already has this title, text and status."""
        if not new.body.strip():
            return None
        same_text = self._reader.repeats(notefile.digest(new.note.title, new.note.content))
        return next((note for note in same_text if note.status == new.note.status), None)

    def _write_note(self, record: NoteRecord, new: NoteFile, note_id: str, old: NoteFile | None) -> str:
        """Writes the file, in place of `old` if there is one. Returns the id that the note has ended up with."""
        path = old.path if old else self._free_path(record, new, note_id)
        values: dict[str, Value] = {"id": note_id}
        if record.origin:
            values["imported_from"] = record.origin
        data = self._with_values(new, path, values)
        self._tally.count_note(is_changed=old is None or old.data != data)
        file = self._change.put(path, data, old)
        if old and self._reader.is_private(old.note):
            self._change.make_private(file)
        self._written_ids.add(file.note.id)
        return file.note.id

    def _with_values(self, file: NoteFile, path: str, wanted: dict[str, Value]) -> bytes:
        """The file's bytes, edited so that at `path` the note has its present title and the wanted values.

        A value that the note would have anyway is not written into the header.
        """
        values = {"title": file.note.title} | wanted
        data = file.data
        # Twice, because adding a header changes which heading counts as the title.
        for _ in range(2):
            parsed = notefile.parse(self._change.workspace, path, data, _NO_TIME)
            if parsed.header.broken:
                break
            lacking = {name: value for name, value in values.items() if getattr(parsed.note, name, None) != value}
            data = note_writing.edit(parsed, lacking)
        return data

    def _free_path(self, record: NoteRecord, file: NoteFile, note_id: str) -> str:
        """The path that the note had in its source, if it can have that here. Otherwise the path of any new note."""
        workspace = self._change.workspace
        path = file.path
        if workspace.vault and not path.startswith((workspace.notes_folder, "records/")):
            path = f"{workspace.notes_folder.rstrip('/')}/{path.removeprefix('nodes/')}"
        if record.is_excluded:
            path = scan.imported_templates_folder(workspace) + path.removeprefix(workspace.notes_folder).lstrip("/")
        if record.path and self._can_hold_a_note(path) and self._change.read(path) is None:
            return path
        return self._change.path_for(note_id, file.note.title, file.note.type)

    def _can_hold_a_note(self, path: str) -> bool:
        """Whether the path is safe to write to, and a note there would be found. It comes from an untrusted file."""
        workspace = self._change.workspace
        if self._tally.draft.text(path) != path:
            # It holds a secret, or characters that cannot be stored.
            return False
        if str(PurePosixPath(path)) != path:
            return False
        if any(len(name.encode()) >= _FILE_NAME_BYTES for name in path.split("/")):
            return False
        if not scan.is_note(path) or not scan.is_managed(path) or path.startswith(_FOLDERS_WITHOUT_NOTES):
            return False
        if not scan.is_direct(workspace, path):
            return False
        is_ignored = scan.ignore_rule(workspace)
        return not is_ignored(path) and not workspace.locate(path).is_dir()

    def _import_entity(self, new: NoteFile) -> str | None:
        """Creates the entity, or adds to it the lines that it lacks. Returns its id, or None if it was forgotten."""
        change = self._change
        label = str(new.note.properties["label"])
        mark = rows.entity_mark(label, new.note.title)
        existing = self._reader.marked(mark)
        note_id = existing[0].id if existing else note_ids.stable_id("ent", mark)

        if old := generated_notes.load(change, note_id):
            if self._overwrite:
                edited = change.edit(old, {}, body=new.body)
            else:
                present_lines = set(old.body.split("\n"))
                new_lines = [line for line in new.body.split("\n") if line not in present_lines]
                edited = change.edit(old, {}, append="\n".join(new_lines))
            self._tally.count_note(is_changed=edited is not old)
            return note_id

        if change.workspace.has_forgotten(note_id):
            return None
        values: dict[str, Value] = {
            "id": note_id,
            "title": new.note.title,
            "type": "entity",
            "status": "active",
            "created": change.now,
            "updated": change.now,
            "label": label,
        }
        change.create(values, new.body)
        self._tally.nodes += 1
        return note_id

    def _update_references(self) -> None:
        """Where a note got another id here, puts that id into the notes that name it as their parent or source."""
        for note_id in sorted(self._written_ids):
            file = self._change.notes[note_id]
            changes: dict[str, Value] = {}
            if parent := file.note.parent:
                changes["parent"] = self._local_ids.get(parent, parent)
            if sources := file.note.source_ids:
                changes["source_ids"] = [self._local_ids.get(source) or source for source in sources]
            if not changes or file.header.broken:
                continue
            data = note_writing.edit(file, changes)
            if data != file.data:
                self._change.put(file.path, data, file)

    # Relations.

    def _import_relation(self, record: RelationRecord) -> None:
        details = self._tally.draft.values(record.entry)
        name = relations.normal(str(details.pop("relation", "")))
        target_in_source = details.pop("to")
        source = self._local_id_of(record.source)
        target = self._local_id_of(target_in_source)
        if not source or not target:
            # One of its notes has been forgotten.
            self._tally.repeated += 1
            return
        for note_id in (source, target):
            if file := generated_notes.load(self._change, note_id):
                self._change.anchor(file)
        is_new = linking.connect(self._change, source, name, target, details, update=self._overwrite)
        if is_new:
            self._tally.relations += 1
        else:
            self._tally.repeated += 1

    def _local_id_of(self, reference: str) -> str | None:
        """The note that the source means by an id or by `title:<name>`. None if it has been forgotten."""
        if reference in self._local_ids:
            return self._local_ids[reference]
        if reference.startswith(_BY_TITLE):
            note_id = self._id_by_title(reference)
        else:
            note = self._reader.note(reference)
            note_id = note.id if note else None
        if note_id is None:
            shown = naming.shorten(reference.removeprefix(_BY_TITLE), 80)
            raise BadInput(f'this relation leads to "{shown}", which is missing')
        return note_id

    def _id_by_title(self, reference: str) -> str | None:
        """Finds a name that is spelt differently elsewhere in this import, or that an earlier import brought."""
        folded = links.fold(reference)
        matches = (note_id for name, note_id in self._local_ids.items() if links.fold(name) == folded)
        if note_id := next(matches, None):
            return note_id
        notes = self._reader.marked(folded)
        return notes[0].id if notes else None

    # The files of the evaluation.

    def _import_label_file(self, record: LabelRecord) -> None:
        if not _LABEL_FILE.fullmatch(record.path):
            raise BadInput("a label's file must lie in eval/")
        # `values` takes a mapping, and the content can be any JSON.
        content = self._tally.draft.values({"": record.content})[""]
        old_data = self._change.read(record.path)
        if old_data is None or self._overwrite:
            self._change.write(record.path, eval_files.render(content), old_data)


def _is_relation(placed: Placed) -> bool:
    _, _, record = placed
    return isinstance(record, RelationRecord)


def _has_same_text(old: Note, new: Note) -> bool:
    return old.title == new.title and old.content.strip() == new.content.strip()


def _are_different_notes(old: NoteFile, new: NoteFile, origin: str) -> bool:
    """Whether two notes only happen to have the same id."""
    if origin and old.header.values.get("imported_from", origin) != origin:
        return True
    if "id" not in new.header.values or old.note.title == new.note.title:
        return False
    # The titles differ. It is one note, renamed, only if both were created at the same moment.
    old_created = fields.ours(old.header.values).get("created")
    new_created = fields.ours(new.header.values).get("created")
    return not old_created or old_created != new_created
