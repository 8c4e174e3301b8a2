"""The one way in which notes are written: under the workspace's lock, each file atomically, and all as one commit.

    with changing(workspace, client) as change:
        change.message = "Add a decision"
        change.create({"title": "Use Postgres", "type": "decision"}, "It has pgvector.")

Inside the block, a `Change` only collects what is to be written. When the block ends, `_apply` writes the files,
updates the catalog and commits. If the block raises an error, nothing that it collected is written.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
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
from cm_core.store import files, note_ids, note_writing, notefile, scan
from cm_core.store.catalog.catalog import Catalog, open_catalog
from cm_core.store.git import commit_queue, hand_edits
from cm_core.store.local import forgotten_sentences
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import VAULT, Workspace
from cm_core.text import dates, encoding, naming
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import without_private

_MAX_MESSAGE_CHARACTERS = 100


@dataclass
class Change:
    """Collects writes. Nothing reaches the disk unless the block that holds the change ends without an error.

    Its methods that read see what has been collected so far. Paths are relative to the workspace.
    """

    workspace: Workspace
    catalog: Catalog
    # One timestamp for everything that this change writes.
    now: str
    # The message of the commit.
    message: str = ""
    warnings: list[Notice] = field(default_factory=list)
    # The bytes of each file that is written, by path. None means that there is no file.
    before: dict[str, bytes | None] = field(default_factory=dict)
    after: dict[str, bytes | None] = field(default_factory=dict)
    # The time that a file is to get, in seconds since 1970, where that is not the present.
    modified: dict[str, float] = field(default_factory=dict)
    # The notes that have been written so far, by id. The catalog learns of them only when the change is applied.
    notes: dict[str, NoteFile] = field(default_factory=dict)

    # Reading

    def load(self, note_id: str, *, scan: bool = True) -> NoteFile | None:
        """The note with this id. Without `scan`, a file that is new or has moved is not looked for."""
        file = self.notes.get(note_id) or self.catalog.load(note_id, scan=scan)
        if file is None:
            return None
        is_removed = file.path in self.after and self.after[file.path] is None
        return None if is_removed else file

    def at(self, path: str) -> NoteFile | None:
        """The note at this path, if the catalog knows of one there."""
        entry = self.catalog.at(path)
        data = self.read(path)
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

    def relations(self, note_id: str) -> list[Entry]:
        """The entries of a note's file in `relations/`."""
        path = relations.path_of(note_id)
        return self._parse_relations(path, self.read(path))

    def read(self, path: str) -> bytes | None:
        """The bytes of any file. None if it is missing, or behind a symbolic link."""
        if path in self.after:
            return self.after[path]
        if not scan.is_direct(self.workspace, path):
            return None
        return files.read(self.workspace.location(path))

    # Writing

    def create(self, values: Mapping[str, Value], body: str) -> NoteFile:
        """Write a new note. `values` holds at least its title and type. An id in it is used if it is free."""
        type_name = str(values["type"])
        note_id = str(values.get("id") or note_ids.random_id(type_name))
        while self._is_taken(note_id):
            note_id = note_ids.random_id(type_name)
        path = self.path_for(note_id, str(values["title"]), type_name)
        # The id is the header's first line, wherever `values` has it.
        header_values: dict[str, Value] = {"id": note_id, **values}
        header_values["id"] = note_id
        return self.put(path, note_writing.render(header_values, body), None)

    def path_for(self, note_id: str, title: str, type_name: str = "") -> str:
        """Where a new note goes. Raises an error if `.cmignore` would hide it there."""
        if type_name in vocab.RECORDS:
            return f"records/{type_name}/{note_id}.md"
        folder = self.workspace.notes_folder.rstrip("/")
        path = f"{folder}/{naming.file_name(note_id, title)}"
        is_ignored = scan.ignore_rule(self.workspace)
        if is_ignored(path):
            raise StoreError(f"{scan.IGNORE_FILE} hides {path.removeprefix(VAULT)}, so it could not be found. Mend it.")
        return path

    def edit(
        self, file: NoteFile, changes: Mapping[str, Value], *, body: str | None = None, append: str = ""
    ) -> NoteFile:
        """Change a note's header fields or its text. If anything changes, its id and `updated` are written in too."""
        if note_writing.edit(file, changes, body=body, append=append) == file.data:
            return file
        if file.header.broken:
            self.warnings.append(Notice(Code.HEADER_LEFT_BROKEN, path=file.note.path, fault=file.header.broken))
        else:
            changes = {**self._implicit_fields(file), **changes, "updated": self.now}
        data = note_writing.edit(file, changes, body=body, append=append)
        edited = self.put(file.path, data, file)
        if edited.is_named_after_span and not edited.header.broken:
            return self._rename_without_private_text(edited)
        return edited

    def anchor(self, file: NoteFile) -> NoteFile:
        """Write a note's id into its file, so that a reference to it survives a rename."""
        if file.header.broken:
            return file
        has_its_id = note_writing.edit(file, {"id": file.note.id}) == file.data
        if has_its_id:
            return file
        return self.put(file.path, note_writing.edit(file, self._implicit_fields(file)), file)

    def make_private(self, file: NoteFile) -> NoteFile:
        """Write `private: true` into a note, even if its header is broken."""
        if file.note.private:
            return file
        if file.header.broken:
            return self.put(file.path, note_writing.made_private(file), file)
        return self.edit(file, {"private": True})

    def put(self, path: str, data: bytes, old: NoteFile | None, note_id: str | None = None) -> NoteFile:
        """Write these bytes as a note, and return it. It keeps the id of `old`, the note that it replaces."""
        if len(data) > notefile.MAX_FILE_BYTES:
            raise BadInput("A note holds at most 10 MB. Split it into several notes.")
        old_data = None
        if old:
            old_data = old.data
            note_id = old.note.id
        self.write(path, data, old_data)
        file = notefile.parse(self.workspace, path, data, self.now, note_id)
        self.notes[file.note.id] = file
        return file

    def set_relations(self, note_id: str, entries: list[Entry]) -> None:
        self.revise_relations(note_id, lambda _: entries)

    def revise_relations(self, note_id: str, revise: Callable[[list[Entry]], list[Entry]]) -> None:
        """Replace a note's relations by what `revise` makes of them. It must leave its argument as it is."""
        path = relations.path_of(note_id)
        data = self.read(path)
        entries = self._parse_relations(path, data)
        revised = revise(entries)
        if revised != entries:
            self.write(path, relations.render(revised), data)

    def remove(self, file: NoteFile) -> None:
        self.write(file.path, None, file.data)

    def write(self, path: str, data: bytes | None, before: bytes | None) -> None:
        """Write any file, or remove it if `data` is None. Every other method that writes ends here.

        `before` is what the caller found in the file. The change fails if the file holds anything else by the end.
        """
        if not scan.is_direct(self.workspace, path):
            raise StoreError(f"{self.workspace.locate(path)} is behind a symbolic link. Make it a real folder or file.")
        self.before.setdefault(path, before)
        self.after[path] = data

    def _parse_relations(self, path: str, data: bytes | None) -> list[Entry]:
        try:
            return relations.parse(encoding.text_of(data or b""))
        except BadInput as error:
            raise StoreError(f"{self.workspace.locate(path)}: {reason(error)}. Mend it, then try again.") from error

    def _is_taken(self, note_id: str) -> bool:
        return self.catalog.entry(note_id) is not None or self.workspace.has_forgotten(note_id) or note_id in self.notes

    def _implicit_fields(self, file: NoteFile) -> dict[str, Value]:
        """The fields that a file may have only from its path and its time. A rename, or this write, would lose them."""
        if file.is_undated and file.note.date < day_of(self.now):
            return {"id": file.note.id, "created": file.note.created}
        return {"id": file.note.id}

    def _rename_without_private_text(self, file: NoteFile) -> NoteFile:
        """Give a file a new name, because its old one has text that is now in <private> tags."""
        self.remove(file)
        name = naming.file_name(file.note.id, file.note.title)
        path = str(PurePosixPath(file.path).with_name(name))
        return self.put(path, file.data, None, file.note.id)


@contextmanager
def changing(workspace: Workspace, client: str) -> Iterator[Change]:
    """Give the block a change, and apply it at the end. `client` is the commit's author.

    The workspace is created if this is its first write.
    """
    with files.explained(f"write to the workspace {workspace.name}"), workspace.lock():
        template_files = workspace.create()
        commit_queue.enqueue(workspace, "Create the workspace", client, template_files)
        forgotten_sentences.expire(workspace)
        with open_catalog(workspace) as catalog:
            _recover_from_killed_writer(catalog)
            change = Change(workspace, catalog, dates.stamp(datetime.now(UTC)))
            yield change
            _apply(change, client)


@contextmanager
def pretending(workspace: Workspace, client: str) -> Iterator[Change]:
    """Like `changing`, but the change is never applied. A temporary workspace stands in for one that does not exist."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        if not workspace.exists:
            temporary_home = replace(workspace.home, path=Path(folder), state=Path(folder))
            workspace = replace(workspace, home=temporary_home)
            workspace.create()
        with open_catalog(workspace) as catalog:
            yield Change(workspace, catalog, dates.stamp(datetime.now(UTC)))


def _recover_from_killed_writer(catalog: Catalog) -> None:
    """Finish a change that was interrupted, and let the catalog read what its writer may not have told it of."""
    recovered_paths = commit_queue.recover(catalog.workspace)
    last_queued_paths = commit_queue.last_paths(catalog.workspace)
    if recovered_paths or last_queued_paths:
        catalog.refresh([*recovered_paths, *last_queued_paths])


def _apply(change: Change, client: str) -> None:
    """Write the files, update the catalog, and commit."""
    workspace = change.workspace
    to_write = {path: data for path, data in change.after.items() if data != change.before[path]}
    _queue_earlier_versions(change, to_write)
    _refuse_if_edited_meanwhile(change, to_write)
    to_commit = _leave_out_secrets(change, to_write)
    message = _commit_message(change.message)
    with commit_queue.announced(workspace, message, client, to_commit, change.before) as queue_warnings:
        files.write_all({workspace.location(path): data for path, data in to_write.items()})

    # From here on the save has happened, and nothing may report it as failed.
    change.warnings += queue_warnings
    for path, seconds in change.modified.items():
        with suppress(OSError, ValueError, OverflowError):
            os.utime(workspace.location(path), (seconds, seconds))
    with suppress(DatabaseError, OSError, StoreError):
        change.catalog.refresh(change.after.keys())
    change.warnings += commit_queue.flush(workspace)
    if to_write:
        # Last, so that it covers the commit too.
        for root in workspace.roots().values():
            files.settle(root)


def _queue_earlier_versions(change: Change, paths: Iterable[str]) -> None:
    """Queue a commit of what is about to be replaced, which may be a hand edit that git has not seen.

    If git has seen it, that commit is empty.
    """
    earlier: dict[str, bytes | None] = {}
    for path in paths:
        data = change.before[path]
        if data is None:
            continue
        if scan.is_note(path):
            file = notefile.parse(change.workspace, path, data, change.now)
            data = note_writing.without_secrets(file)
        earlier[path] = data
    hand_edits.enqueue(change.workspace, earlier)


def _refuse_if_edited_meanwhile(change: Change, paths: Iterable[str]) -> None:
    # The lock keeps our own writers out, but not a person's editor.
    for path in paths:
        location = change.workspace.location(path)
        if files.read(location) != change.before[path]:
            raise Conflict(f"{location} was edited at this very moment. Nothing was changed; try again.")


def _leave_out_secrets(change: Change, contents: Mapping[str, bytes | None]) -> dict[str, bytes | None]:
    """The files that may be committed. A note that holds a secret is written, but gets a warning and no commit."""
    to_commit = {}
    for path, data in contents.items():
        if data and scan.is_note(path) and notefile.parse(change.workspace, path, data, change.now).holds_secret:
            change.warnings.append(Notice(Code.SECRET_NOT_COMMITTED, name=PurePosixPath(path).name))
        else:
            to_commit[path] = data
    return to_commit


def _commit_message(message: str) -> str:
    """The message as one short line, without private text."""
    one_line = " ".join(without_private(message).split())
    return naming.shorten(one_line, _MAX_MESSAGE_CHARACTERS)
