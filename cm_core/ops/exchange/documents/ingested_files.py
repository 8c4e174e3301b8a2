"""Remembers which files were ingested before, to tell a new file from one that changed, moved or was copied."""

import hashlib
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from cm_core.config import spellings
from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.ops.caller import Caller
from cm_core.ops.exchange.generated_notes import Run
from cm_core.ops.reader import reading
from cm_core.store import note_ids
from cm_core.text import encoding
from cm_core.text.markdown.header import Value

_CONTENT_HASH_LENGTH = 20
_DEFAULT_SPLIT = "single"
# Raise this when the readers or the masking have been mended, and each file is read again by the next ingest.
_READERS_VERSION = 2
_HASH_LENGTH_IN_READING = 6


class Unchanged(Exception):
    """The file was ingested before, and neither it nor what the caller asks for has changed."""


@dataclass(frozen=True)
class Revision:
    """A file's bytes and the way it was split. A header stores it as `source_revision: <hash>-<split>`."""

    content_hash: str
    split: str

    @classmethod
    def parse(cls, stored: str) -> Self:
        content_hash, _, split = stored.partition("-")
        return cls(content_hash, split)

    def render(self) -> str:
        return f"{self.content_hash}-{self.split}"

    def reading(self, *, lacked_ocr: bool) -> str:
        """How these bytes were read, for the header's `source_reading`.

        The first release keeps that key as it is when it reads a changed file, so the value names the bytes too.
        """
        reading = f"{self.content_hash[:_HASH_LENGTH_IN_READING]}-v{_READERS_VERSION}"
        return f"{reading}-no-ocr" if lacked_ocr else reading

    @staticmethod
    def is_by_todays_readers(reading: str) -> bool:
        return f"v{_READERS_VERSION}" in reading.split("-")

    def left_behind(self) -> Self:
        """A revision that matches no file, for a document of which some note could not be updated."""
        return replace(self, content_hash="behind")


@dataclass(frozen=True)
class _Earlier:
    """The main note of a file that was ingested before."""

    note: Note
    stored_revision: str
    stored_reading: str

    def is_read_well(self) -> bool:
        """Whether reading the same bytes again would give nothing better."""
        revision = Revision.parse(self.stored_revision)
        if self.stored_reading == revision.reading(lacked_ocr=True):
            from cm_core.formats.readers import ocr

            return not ocr.is_available()
        return self.stored_reading == revision.reading(lacked_ocr=False)


class IngestedFiles:
    """The files that the workspace has notes of, by path and by content."""

    def __init__(self, caller: Caller, run: Run, *, takes_copies: bool, takes_unchanged: bool) -> None:
        self._draft = run.draft
        self._takes_copies = takes_copies
        self._takes_unchanged = takes_unchanged
        self._by_path: dict[str, _Earlier] = {}
        self._paths_by_hash: dict[str, list[str]] = {}
        self._note_ids: set[str] = set()
        if not run.workspace.exists:
            return
        with reading(caller.as_owner(), run.workspace, refresh=True) as reader:
            readings = {note.id: reading for reading, note in reader.marked_as("reading:")}
            for stored_revision, note in reader.marked_as("file:"):
                path = note.source or ""
                self._by_path[path] = _Earlier(note, stored_revision, readings.get(note.id, ""))
                self._note_ids.add(note.id)
                self.add(path, Revision.parse(stored_revision))

    def add(self, file: Path | str, revision: Revision) -> None:
        """Notes a file's content, so that a copy of it is recognised."""
        self._paths_by_hash.setdefault(revision.content_hash, []).append(str(file))

    def identify(self, file: Path, split: str | None, given: dict[str, Value]) -> tuple[str, Revision]:
        """Returns the id of the file's note, and the file's revision.

        Raises Unchanged if there is nothing to do, and BadInput if the file is too large or a copy of another.
        """
        content_hash = _content_hash(file)
        path = self._draft.text(str(file))
        earlier = self._at(path) or self._take_moved(content_hash)
        if earlier is None:
            return self._new_id(file, content_hash), Revision(content_hash, split or _DEFAULT_SPLIT)

        note = earlier.note
        earlier_split = Revision.parse(earlier.stored_revision).split
        revision = Revision(content_hash, split or earlier_split)
        if self._takes_unchanged:
            return note.id, revision
        if note.source == path and earlier.stored_revision == revision.render() and earlier.is_read_well():
            wanted = with_tags_added(given, note.tags)
            if all(getattr(note, name) == value for name, value in wanted.items()):
                raise Unchanged
        return note.id, revision

    def has_note(self, note_id: str) -> bool:
        return note_id in self._note_ids

    def note_of(self, file: Path) -> Note | None:
        """The note that an earlier ingest made of the file at this path."""
        earlier = self._at(self._draft.text(str(file)))
        return earlier.note if earlier else None

    def _at(self, path: str) -> _Earlier | None:
        """On a Mac, the file may have been ingested under another spelling of its name."""
        for spelling in (path, spellings.composed(path), spellings.decomposed(path)):
            if spelling in self._by_path and (spelling == path or spellings.is_one_file(spelling, path)):
                return self._by_path[spelling]
        return None

    def _take_moved(self, content_hash: str) -> _Earlier | None:
        """Finds the note of a file with this content that is no longer at its path. Each is handed out only once."""
        moved = None
        for other_path in self._paths_by_hash.get(content_hash, ()):
            if not os.path.exists(other_path):
                moved = self._by_path.pop(other_path, moved)
            elif not self._takes_copies:
                raise BadInput(f"It is a copy of {other_path}.")
        return moved

    def _new_id(self, file: Path, content_hash: str) -> str:
        note_id = note_ids.stable_id("ref", encoding.clean(str(file)))
        if note_id in self._note_ids:
            # The file that had this path before has moved, and has kept the id.
            return note_ids.stable_id("ref", note_id, content_hash)
        return note_id


def with_tags_added(given: dict[str, Value], present_tags: Value) -> dict[str, Value]:
    """The caller's values for a note. Tags among them are added to the present ones, and do not replace them."""
    if "tags" not in given:
        return dict(given)
    tags: list[str] = []
    for tag_list in (present_tags, given["tags"]):
        if isinstance(tag_list, list):
            tags += tag_list
    return given | {"tags": list(dict.fromkeys(tags))}


def _content_hash(file: Path) -> str:
    size = file.stat().st_size
    if size > vocab.MAX_FILE_BYTES:
        raise BadInput(f"It has {size / 1e6:.0f} MB, and the limit is 200 MB.")
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:_CONTENT_HASH_LENGTH]
