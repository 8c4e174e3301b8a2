"""Merges imported notes, relations and labels into a workspace."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from cm_core.formats.imports.records import LabelRecord, NoteRecord, Placed, RelationRecord
from cm_core.model import relations, vocab
from cm_core.model.errors import BadInput, StoreError, reason
from cm_core.model.notice import Notice
from cm_core.model.progress import Progress
from cm_core.model.results.exchange import Skipped
from cm_core.ops.caller import Caller
from cm_core.ops.exchange import generated_notes
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading_in
from cm_core.store import eval_files, fields, linking, note_writing, notefile, scan
from cm_core.store.catalog import rows
from cm_core.store.change import Change
from cm_core.store.notefile import NoteFile
from cm_core.text import naming
from cm_core.text.markdown import header, links
from cm_core.text.markdown.header import Value
from cm_core.text.privacy import secrets

_LABEL_FILE = re.compile(r"eval/(?:[\w-]+/)?[\w-]+\.json")


@dataclass
class Tally:
    draft: Draft
    counts: Counter[str] = field(default_factory=Counter)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def skip(self, file: str, position: int | None, why: str) -> None:
        self.skipped.append(Skipped(path=self.draft.text(file), line=position, reason=self.draft.text(why)))


class ImportWriter:
    def __init__(self, caller: Caller, change: Change, tally: Tally, overwrite: bool) -> None:
        self._caller, self._change, self._tally, self._overwrite = caller, change, tally, overwrite
        # An import must not repeat a note because its caller cannot see that. It shows nothing of what it finds.
        self._reader = reading_in(caller.as_owner(), change)
        # For each id of the source, the note that it has become here. None for one that has been forgotten.
        self._ids: dict[str, str | None] = {}
        self._written: set[str] = set()

    def take(self, records: Sequence[Placed]) -> None:
        self._reader.refresh()
        ordered = sorted(records, key=lambda placed: isinstance(placed[2], RelationRecord))
        for done, (file, position, record) in enumerate(ordered):
            self._caller.report(Progress("Importing (notes and relations)", done, len(ordered)))
            try:
                if isinstance(record, NoteRecord):
                    self._note(record)
                elif isinstance(record, RelationRecord):
                    self._relation(record)
                elif isinstance(record, LabelRecord):
                    self._label(record)
            except (BadInput, StoreError) as error:
                self._tally.skip(file, position, reason(error))
        self._follow_ids()

    def _note(self, record: NoteRecord) -> None:
        change, new = self._change, self._parsed(record)
        known_as, note_id = record.id or new.note.id, new.note.id
        if record.accumulates:
            self._ids[known_as] = self._entity(new)
            return
        old = generated_notes.load(change, note_id)
        if old and _is_another(old, new, record.origin, is_from_this_run=note_id in self._ids):
            # Two projects of the earlier skill each have their dec-001.
            note_id = notefile.stable_id(
                note_id.partition("-")[0], note_id, record.origin or new.note.title, record.path or ""
            )
            old = generated_notes.load(change, note_id)
        if change.workspace.has_forgotten(note_id):
            self._ids[known_as] = None
            self._tally.counts["repeated"] += 1
            return
        twins = self._reader.repeats(notefile.digest(new.note.title, new.note.content)) if new.body.strip() else []
        twin = next((each for each in twins if each.status == new.note.status), None)
        self._ids.setdefault(known_as, twin.id if twin and not old else note_id)
        is_same = old and (old.note.title, old.note.content.strip()) == (new.note.title, new.note.content.strip())
        if old and self._overwrite and not self._reader.sees_all_of(old):
            raise BadInput(f"{note_id} has private text, which only a person can replace")
        if old and not self._overwrite and not is_same:
            raise BadInput(f"{note_id} exists with another text, and is kept. --overwrite replaces it")
        if (old and not self._overwrite) or (twin and not old):
            self._tally.counts["repeated"] += 1
            return
        path = old.path if old else self._free_path(new, note_id, record)
        data = self._with(
            new, path, {"id": note_id, "imported_from": record.origin} if record.origin else {"id": note_id}
        )
        self._tally.counts["repeated" if old and old.data == data else "nodes"] += 1
        file = change.put(path, data, old)
        if old and self._reader.is_private(old.note):
            change.make_private(file)
        self._written.add(placed := file.note.id)
        if placed != note_id:
            # A broken header cannot take the id.
            self._ids[known_as] = placed

    def _parsed(self, record: NoteRecord) -> NoteFile:
        change, draft = self._change, self._tally.draft
        is_allowed = fields.ours(header.read(record.text).values).get("allow_secrets")
        text = (
            Draft(draft.today, allow_secrets=True).long_text(record.text)
            if is_allowed
            else draft.long_text(record.text)
        )
        if record.id and not record.accumulates and not vocab.ID.fullmatch(record.id):
            raise BadInput(f'"{naming.shorten(record.id, 60)}" cannot be an id')
        path = record.path or "nodes/note.md"
        if path.startswith("/"):
            path = change.workspace.notes_folder.rstrip("/") + path
        wanted = secrets.mask_values(record.wanted)[0]
        file = notefile.parse(change.workspace, path, text.encode(), change.now, record.id)
        return notefile.parse(change.workspace, path, self._with(file, path, wanted), change.now, file.note.id)

    def _with(self, file: NoteFile, path: str, wanted: dict[str, Value]) -> bytes:
        """The file's bytes, with those of the values written in that it would not have at this path."""
        workspace, data, values = self._change.workspace, file.data, {"title": file.note.title} | wanted
        # A header changes which heading counts as the title, hence twice.
        for _ in range(2):
            placed = notefile.parse(workspace, path, data, "1970-01-01T00:00:00Z")
            if placed.header.broken:
                break
            data = note_writing.edit(
                placed, {name: v for name, v in values.items() if getattr(placed.note, name, None) != v}
            )
        return data

    def _free_path(self, file: NoteFile, note_id: str, record: NoteRecord) -> str:
        change, path = self._change, file.path
        if change.workspace.vault and not path.startswith((change.workspace.notes_folder, "records/")):
            path = f"{change.workspace.notes_folder.rstrip('/')}/{path.removeprefix('nodes/')}"
        is_usable = (
            record.path
            and self._tally.draft.text(path) == path
            and str(PurePosixPath(path)) == path
            and max(len(part.encode()) for part in path.split("/")) < 240
            and scan.is_note(path)
            and scan.is_managed(path)
            and not path.startswith(("dialogue/", "relations/", "forgotten/", "eval/"))
            and scan.is_direct(change.workspace, path)
            and not scan.ignore_rule(change.workspace)(path)
            and not change.workspace.locate(path).is_dir()
        )
        return (
            path
            if is_usable and change.read(path) is None
            else change.path_for(note_id, file.note.title, file.note.type)
        )

    def _entity(self, new: NoteFile) -> str | None:
        change, label = self._change, str(new.note.properties["label"])
        mark = rows.entity_mark(label, new.note.title)
        note_id = next((each.id for each in self._reader.marked(mark)), notefile.stable_id("ent", mark))
        if old := generated_notes.load(change, note_id):
            present = set(old.body.split("\n"))
            lacking = "\n".join(line for line in new.body.split("\n") if line not in present)
            edited = change.edit(old, {}, body=new.body) if self._overwrite else change.edit(old, {}, append=lacking)
            self._tally.counts["repeated" if edited is old else "nodes"] += 1
        elif change.workspace.has_forgotten(note_id):
            return None
        else:
            values: dict[str, Value] = {"id": note_id, "title": new.note.title, "type": "entity", "status": "active"}
            change.create(values | {"created": change.now, "updated": change.now, "label": label}, new.body)
            self._tally.counts["nodes"] += 1
        return note_id

    def _relation(self, record: RelationRecord) -> None:
        change, entry = self._change, self._tally.draft.values(record.entry)
        name = relations.normal(str(entry.pop("relation", "")))
        source, target = (self._resolve(each) for each in (record.source, entry.pop("to")))
        if source and target:
            for each in (source, target):
                if file := generated_notes.load(change, each):
                    change.anchor(file)
        is_new = source and target and linking.connect(change, source, name, target, entry, update=self._overwrite)
        self._tally.counts["relations" if is_new else "repeated"] += 1

    def _resolve(self, known_as: str) -> str | None:
        if known_as in self._ids:
            return self._ids[known_as]
        if is_name := known_as.startswith("title:"):
            # Spelt otherwise, or of an earlier import.
            alike = (note_id for name, note_id in self._ids.items() if links.fold(name) == links.fold(known_as))
            if note_id := next(alike, None):
                return note_id
        found = self._reader.marked(links.fold(known_as)) if is_name else [self._reader.note(known_as)]
        if note := next(iter(found), None):
            return note.id
        raise BadInput(
            f'this relation leads to "{naming.shorten(known_as.removeprefix("title:"), 80)}", which is missing'
        )

    def _label(self, record: LabelRecord) -> None:
        if not _LABEL_FILE.fullmatch(record.path):
            raise BadInput("a label's file must lie in eval/")
        content = self._tally.draft.values({"": record.content})[""]
        if (old := self._change.read(record.path)) is None or self._overwrite:
            self._change.write(record.path, eval_files.render(content), old)

    def _follow_ids(self) -> None:
        """Where a note has another id here, what names it as its parent or source follows."""
        for file in (self._change.notes[each] for each in sorted(self._written)):
            parent, sources = file.note.parent, file.note.source_ids
            changes: dict[str, Value] = {"parent": self._ids.get(parent, parent)} if parent else {}
            changes |= {"source_ids": [self._ids.get(each) or each for each in sources]} if sources else {}
            if changes and not file.header.broken and (data := note_writing.edit(file, changes)) != file.data:
                self._change.put(file.path, data, file)


def _is_another(old: NoteFile, new: NoteFile, origin: str, *, is_from_this_run: bool) -> bool:
    """Whether two notes only happen to have one id."""
    began = [fields.ours(each.header.values).get("created") for each in (old, new)]
    is_claimed = "id" in new.header.values and old.note.title != new.note.title
    is_from_elsewhere = origin and old.header.values.get("imported_from", origin) != origin
    return is_from_this_run or bool(is_from_elsewhere) or (is_claimed and (not began[0] or began[0] != began[1]))
