"""The one way in which files are written: under the lock, each atomically, and together as one commit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from sqlite3 import DatabaseError

from cm_core.model import relations, vocab
from cm_core.model.errors import BadInput, Conflict, StoreError, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Report
from cm_core.model.query import day_of
from cm_core.model.relations import Entry
from cm_core.store import files, note_writing, notefile, scan
from cm_core.store.catalog import catalog as catalogs
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.git import commit_queue, hand_edits
from cm_core.store.local import forgotten_sentences
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import VAULT, Workspace
from cm_core.text import dates, encoding, naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import without_private


@dataclass
class Change:
    """Collects writes. Nothing reaches the disk unless the block that holds the change ends without an error."""

    workspace: Workspace
    catalog: Catalog
    now: str
    message: str = ""
    warnings: list[Notice] = field(default_factory=list)
    before: dict[str, bytes | None] = field(default_factory=dict)
    after: dict[str, bytes | None] = field(default_factory=dict)
    # What has been written so far, by id. The catalog learns of it only when the change is applied.
    notes: dict[str, NoteFile] = field(default_factory=dict)

    def load(self, note_id: str, *, scan: bool = True) -> NoteFile | None:
        """A note as this change leaves it so far."""
        file = self.notes.get(note_id) or self.catalog.load(note_id, scan=scan)
        return file if file and self.after.get(file.path, b"") is not None else None

    def at(self, path: str) -> NoteFile | None:
        """The note at a path, as this change leaves it so far."""
        entry, data = self.catalog.at(path), self.read(path)
        if entry is None or data is None:
            return None
        return notefile.parse(self.workspace, path, data, entry.note.created, entry.note.id)

    def scan(self, report: Report | None = None) -> None:
        """Look at every file first, for a change that must not overlook a new or a moved one."""
        self.catalog.refresh(report=report)

    def knows(self, note_id: str) -> bool:
        """Whether there is such a note, as far as the last look at the files says."""
        self.catalog.ensure()
        return note_id in self.notes or self.catalog.entry(note_id) is not None

    def create(self, values: Mapping[str, Value], body: str) -> NoteFile:
        """A new note. `values` holds at least its title and type. An id in it is used if it is free."""
        note_id = str(values.get("id") or notefile.random_id(str(values["type"])))
        while self.catalog.entry(note_id) or self.workspace.has_forgotten(note_id) or note_id in self.notes:
            note_id = notefile.random_id(str(values["type"]))
        path = self.path_for(note_id, str(values["title"]), str(values["type"]))
        return self.put(path, note_writing.render({"id": "", **values} | {"id": note_id}, body), None)

    def path_for(self, note_id: str, title: str, type_name: str = "") -> str:
        if type_name in vocab.RECORDS:
            return f"records/{type_name}/{note_id}.md"
        path = f"{self.workspace.notes_folder.rstrip('/')}/{naming.file_name(note_id, title)}"
        if scan.ignore_rule(self.workspace)(path):
            raise StoreError(f"{scan.IGNORE_FILE} hides {path.removeprefix(VAULT)}, so it could not be found. Mend it.")
        return path

    def edit(
        self, file: NoteFile, changes: Mapping[str, Value], *, body: str | None = None, append: str = ""
    ) -> NoteFile:
        """Change a note in place. It gets its id written in, and `updated` if anything changed."""
        if note_writing.edit(file, changes, body=body, append=append) == file.data:
            return file
        if file.header.broken:
            self.warnings.append(Notice(Code.HEADER_LEFT_BROKEN, path=file.note.path, fault=file.header.broken))
        else:
            changes = {**self._identity(file), **changes, "updated": self.now}
        edited = self.put(file.path, note_writing.edit(file, changes, body=body, append=append), file)
        return self._renamed(edited) if edited.is_named_after_span and not edited.header.broken else edited

    def _renamed(self, file: NoteFile) -> NoteFile:
        """To a name without the text that is now in <private> tags."""
        self.remove(file)
        path = str(PurePosixPath(file.path).with_name(naming.file_name(file.note.id, file.note.title)))
        return self.put(path, file.data, None, file.note.id)

    def anchor(self, file: NoteFile) -> NoteFile:
        """Write a note's id into its file, so that a reference to it survives a rename."""
        if file.header.broken or note_writing.edit(file, {"id": file.note.id}) == file.data:
            return file
        return self.put(file.path, note_writing.edit(file, self._identity(file)), file)

    def make_private(self, file: NoteFile) -> NoteFile:
        if file.note.private:
            return file
        if file.header.broken:
            return self.put(file.path, note_writing.made_private(file), file)
        return self.edit(file, {"private": True})

    def _identity(self, file: NoteFile) -> dict[str, Value]:
        """What a file has only from its path and its time, and would lose with a rename or this very write."""
        if file.is_undated and file.note.date < day_of(self.now):
            return {"id": file.note.id, "created": file.note.created}
        return {"id": file.note.id}

    def put(self, path: str, data: bytes, old: NoteFile | None, note_id: str | None = None) -> NoteFile:
        if len(data) > vocab.MAX_NOTE_BYTES + vocab.MAX_HEADER_BYTES:
            raise BadInput("A note holds at most 10 MB. Split it into several notes.")
        self.write(path, data, old.data if old else None)
        file = notefile.parse(self.workspace, path, data, self.now, old.note.id if old else note_id)
        self.notes[file.note.id] = file
        return file

    def relations(self, note_id: str) -> list[Entry]:
        """The relations that a note holds."""
        path = relations.path_of(note_id)
        try:
            return relations.parse(encoding.text_of(self.read(path) or b""))
        except BadInput as error:
            raise StoreError(f"{self.workspace.locate(path)}: {reason(error)}. Mend it, then try again.") from error

    def set_relations(self, note_id: str, entries: list[Entry]) -> None:
        if entries != self.relations(note_id):
            self.write(path := relations.path_of(note_id), relations.render(entries), self.read(path))

    def remove(self, file: NoteFile) -> None:
        self.write(file.path, None, file.data)

    def write(self, path: str, data: bytes | None, before: bytes | None) -> None:
        """`before` is what the caller found in the file. The change fails if the file holds anything else."""
        if not scan.is_direct(self.workspace, path):
            raise StoreError(f"{self.workspace.locate(path)} is behind a symbolic link. Make it a real folder or file.")
        self.before.setdefault(path, before)
        self.after[path] = data

    def read(self, path: str) -> bytes | None:
        """A file as this change leaves it so far."""
        if path in self.after:
            return self.after[path]
        return files.read(self.workspace.locate(path)) if scan.is_direct(self.workspace, path) else None


@contextmanager
def changing(workspace: Workspace, client: str) -> Iterator[Change]:
    """Creates the workspace if this is its first write."""
    with files.explained(f"write to the workspace {workspace.name}"), workspace.lock():
        commit_queue.enqueue(workspace, "Create the workspace", client, workspace.create())
        forgotten_sentences.expire(workspace)
        with catalogs.opened(workspace) as catalog:
            # What is still queued may be of a writer that was killed before it had told the catalog.
            if unsettled := [*commit_queue.recover(workspace), *commit_queue.last_paths(workspace)]:
                catalog.refresh(unsettled)
            change = Change(workspace, catalog, dates.stamp(datetime.now(UTC)))
            yield change
            _apply(change, client)


@contextmanager
def pretending(workspace: Workspace, client: str) -> Iterator[Change]:
    """A change that is never applied. A workspace that does not exist yet is stood in for."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        if not workspace.exists:
            workspace = replace(workspace, home=replace(workspace.home, path=Path(folder), state=Path(folder)))
            workspace.create()
        with catalogs.opened(workspace) as catalog:
            yield Change(workspace, catalog, dates.stamp(datetime.now(UTC)))


def _apply(change: Change, client: str) -> None:
    workspace = change.workspace
    written = {path: data for path, data in change.after.items() if data != change.before[path]}
    # What we are about to replace may be an edit that git has not seen. If git has, this commit is empty.
    earlier = {path: data for path in written if (data := change.before[path]) is not None}
    for path, data in earlier.items():
        if scan.is_note(path):
            earlier[path] = note_writing.without_secrets(notefile.parse(workspace, path, data, change.now))
    hand_edits.enqueue(workspace, dict(earlier))
    for path in written:
        if files.read(workspace.locate(path)) != change.before[path]:
            raise Conflict(f"{workspace.locate(path)} was edited at this very moment. Nothing was changed; try again.")
    committed = dict(written)
    for path, data in written.items():
        if data and scan.is_note(path) and notefile.parse(workspace, path, data, change.now).holds_secret:
            change.warnings.append(Notice(Code.SECRET_NOT_COMMITTED, name=PurePosixPath(path).name))
            del committed[path]
    message = naming.shorten(" ".join(without_private(change.message).split()), 100)
    with commit_queue.announced(workspace, message, client, committed, change.before) as warnings:
        files.write_all({workspace.locate(path): data for path, data in written.items()})
    # From here on the save has happened, and nothing may report it as failed.
    change.warnings += warnings
    with suppress(DatabaseError, OSError, StoreError):
        change.catalog.refresh(change.after.keys())
    change.warnings += commit_queue.flush(workspace)
