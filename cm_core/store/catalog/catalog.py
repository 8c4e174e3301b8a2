"""The catalog: what is known about each file without opening it again.

`get`, `recent` and `status` must work with no daemon and no Postgres, and must not parse every file each
time. So every process shares this cache in the state folder. It also tells the indexer what changed.

A look-up answers from the cache as it is. `refresh`, `freshen` and `load` look at the files first.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

from cm_core.config import spellings
from cm_core.model.errors import BadInput, StoreError, reason
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.problem import Problem
from cm_core.model.progress import Progress, Report
from cm_core.store import notefile, scan, sqlite_cache
from cm_core.store.catalog import rows, sqlite_file, stored_problems, tables
from cm_core.store.catalog.edges import Edges
from cm_core.store.catalog.row_writer import RowWriter
from cm_core.store.local import prepared_rules
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import word_overlap

_NOTES_PER_TRANSACTION = 200
# Other files, such as those of relations, have far fewer rows.
_FILES_PER_TRANSACTION = 2500
_NEWEST_FIRST = "ORDER BY touched DESC, stamp DESC"

# `named_in` reads only this much of a text, and finds only names of up to so many words.
_MAX_CHARACTERS_SEARCHED = 5000
_MAX_WORDS_IN_NAME = 5
# `most_marked` counts only so many of the notes that carry one mark.
_MAX_NOTES_PER_MARK = 2000
# For `worded_alike`, a word is rare if at most so many notes have it, and a pair must share so many rare words.
_MAX_NOTES_PER_RARE_WORD = 20
_MIN_SHARED_WORDS = 2

_WORDED_ALIKE = """
    WITH rare AS (SELECT mark FROM marks WHERE mark GLOB 'word:*' GROUP BY mark HAVING count(*) <= ?)
    SELECT one.id, other.id FROM rare JOIN marks a USING (mark) JOIN marks b USING (mark)
    JOIN files one ON one.path = a.path JOIN files other ON other.path = b.path AND one.id < other.id
    GROUP BY 1, 2 HAVING count(*) >= ?
"""
_COPIES_WITH_ORIGINALS = """
    SELECT copy.path, copy.id, first.path, first.id FROM files copy
    JOIN files first ON first.id = copy.claimed_id WHERE copy.claimed_id != copy.id
"""


@dataclass(frozen=True)
class Entry:
    """What the catalog knows of a note's file."""

    # Relative to the workspace, while `note.path` is absolute.
    path: str
    # Without its text and its properties.
    note: Note
    # The id that the file claims. `note.id` is another one if an older file claims the same.
    claimed: str = ""


class Catalog:
    """The catalog of one workspace. Get one from `open_catalog`."""

    def __init__(self, workspace: Workspace, database: sqlite3.Connection) -> None:
        self.workspace = workspace
        self.database = database
        self.edges = Edges(database)
        self._writer = RowWriter(workspace, database, self.edges)
        # For each query of `stream`, the list that takes its remaining rows.
        self._streams: WeakKeyDictionary[sqlite3.Cursor, list[Any]] = WeakKeyDictionary()

    @property
    def identity(self) -> str | None:
        """A random text that is set once every file has been read. Sequence numbers compare only under one identity."""
        return tables.fact(self.database, "identity")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Every write needs one, and they cannot be nested.

        It first reads each open `stream` to its end. If another process has written since a half-read query began,
        SQLite refuses to write, and does not wait.
        """
        for cursor, remaining_rows in self._streams.items():
            remaining_rows += cursor.fetchall()
        with sqlite_cache.transaction(self.database):
            yield

    def stream(self, query: str, *values: object) -> Iterator[Any]:
        """Reads each row only when its turn comes. Unlike with a cursor, the caller may write in between."""
        cursor = self._execute(query, *values)
        remaining_rows = self._streams[cursor] = []
        return chain(cursor, remaining_rows)

    def announce_change(self) -> None:
        """Discard what has been prepared from the catalog. Call this after the transaction that changed it."""
        prepared_rules.discard(self.workspace.home.state, self.workspace.name)

    # Catching up with the files

    def refresh(self, paths: Collection[str] | None = None, report: Report | None = None) -> list[Problem]:
        """Read these paths again, or else whichever files have changed. Returns what stood in the scan's way."""
        self.workspace.check()
        if paths is not None:
            # The file may be known by its composed name. If it has been deleted, the disk can no longer tell.
            other_spellings = {spellings.composed(path) for path in paths}.difference(paths)
            all_paths = [*paths, *other_spellings]
            listing = scan.only(self.workspace, all_paths)
            self._read_again(all_paths, listing, report)
            return listing.problems
        listing = scan.everything(self.workspace)
        stale_paths = self._stale_paths(listing)
        # The drive may have gone away during the scan.
        self.workspace.check()
        self._read_again(stale_paths, listing, report)
        if not self.identity:
            with self.transaction():
                tables.ensure_identity(self.database, "identity")
        return listing.problems

    def freshen(self, paths: Iterable[str]) -> None:
        """Read those of the paths again whose files have changed. That costs one `stat` where none has."""
        stale_paths = []
        for path in paths:
            row = self._execute("SELECT stamp FROM files WHERE path = ?", path).fetchone()
            known_stamp = row[0] if row else None
            if known_stamp != scan.stamp_of(self.workspace.location(path)):
                stale_paths.append(path)
        if stale_paths:
            self.refresh(stale_paths)

    def ensure(self) -> None:
        """Make sure that the catalog has been filled once, without the cost of a scan each time."""
        if not self.identity:
            self.refresh()

    # One note

    def load(self, note_id: str, *, scan: bool = True) -> NoteFile | None:
        """The note as it is on disk now. Without `scan`, a file that is new or has moved is not looked for."""
        self.ensure()
        self.refresh(tables.paths_where(self.database, "claimed_id = ?1 OR id = ?1", note_id))
        file = self._read_by_id(note_id)
        if file is None and scan:
            self.refresh()
            file = self._read_by_id(note_id)
        return file

    def read(self, entry: Entry) -> NoteFile | None:
        """An entry's whole file, or None if it cannot be read."""
        try:
            return notefile.read(self.workspace, entry.path, entry.note.id)
        except (OSError, BadInput):
            return None

    def entry(self, note_id: str) -> Entry | None:
        return next(self._entries("id = ?", note_id), None)

    def at(self, path: str) -> Entry | None:
        """The note at a path."""
        return next(self._entries("path = ? AND id IS NOT NULL", path), None)

    def fresh_at(self, path: str) -> Entry | None:
        """Like `at`, after a look at the file."""
        self.freshen([path])
        return self.at(path)

    # Several notes

    def entries(self) -> Iterator[Entry]:
        """Every note, the most recently changed first."""
        return self._entries(f"id IS NOT NULL {_NEWEST_FIRST}")

    def count(self) -> int:
        """The number of notes, without the records."""
        (count,) = self._execute("SELECT count(id) FROM files WHERE path NOT GLOB 'records/*/*'").fetchone()
        return int(count)

    def ancestors(self, note: Note) -> Iterator[Note]:
        """A note's parent, the parent of that, and so on. A cycle that someone typed ends the walk."""
        seen = {note.id}
        while note.parent and note.parent not in seen:
            entry = self.entry(note.parent)
            if entry is None:
                return
            note = entry.note
            seen.add(note.id)
            yield note

    def claiming(self, note_id: str) -> list[Entry]:
        """Every file that claims this id, whether it has got it or not."""
        return list(self._entries("claimed_id = ?", note_id))

    def possible_copies(self) -> set[str]:
        """The paths of the files that are named like a copy, or whose id another file has too."""
        return self.paths_marked("copy") | set(tables.paths_where(self.database, "claimed_id != id"))

    def repeats(self, digest: str) -> list[Entry]:
        """The notes that have this `notefile.digest`, after a look at their files."""
        self.refresh(tables.paths_where(self.database, "digest = ?", digest))
        return list(self._entries("digest = ? ORDER BY path", digest))

    def touched(self) -> dict[str, str]:
        """When each note last changed, by us or by hand, by id."""
        return dict(self._execute("SELECT id, touched FROM files WHERE id IS NOT NULL"))

    def revisions(self) -> dict[str, str]:
        """The revision of every file, by path."""
        return dict(self._execute("SELECT path, revision FROM files WHERE revision IS NOT NULL"))

    # By their marks, which `rows.py` lists

    def marked(self, *marks: str, limit: int | None = None) -> list[Entry]:
        """The notes that carry any of these marks, the most recently changed first."""
        marked_paths = "SELECT path FROM marks WHERE mark IN (SELECT value FROM json_each(?))"
        return list(self._entries(f"path IN ({marked_paths}) {_NEWEST_FIRST} LIMIT ?", json.dumps(marks), limit or -1))

    def marked_as(self, kind: str) -> list[tuple[str, Entry]]:
        """For a kind such as `person:`, the value of each mark of that kind, and the note that carries it."""
        query = "SELECT mark, path, id, note FROM marks JOIN files USING (path) WHERE mark GLOB ? ORDER BY path"
        matches = self._execute(query, f"{kind}*")
        return [(mark.removeprefix(kind), _entry(path, note_id, note)) for mark, path, note_id, note in matches]

    def has_mark(self, path: str, mark: str) -> bool:
        return tables.has_mark(self.database, path, mark)

    def paths_marked(self, mark: str) -> set[str]:
        return {path for (path,) in self._execute("SELECT path FROM marks WHERE mark = ?", mark)}

    def named_in(self, text: str) -> list[Entry]:
        """The entities and people whose name or alias stands in a text."""
        words = word_overlap.sequence(text[:_MAX_CHARACTERS_SEARCHED])
        marks = set()
        for start in range(len(words)):
            for length in range(1, _MAX_WORDS_IN_NAME + 1):
                name = " ".join(words[start : start + length])
                marks.add(f"called:{name}")
        return self.marked(*marks)

    def most_marked(self, marks: Collection[str], limit: int) -> list[Entry]:
        """The notes that carry the most of these marks. Of a mark that very many carry, only some count."""
        query = f"SELECT path FROM marks WHERE mark = ? LIMIT {_MAX_NOTES_PER_MARK}"
        marks_per_path: Counter[str] = Counter()
        for mark in marks:
            marks_per_path.update(path for (path,) in self._execute(query, mark))
        entries = [self.at(path) for path, _ in marks_per_path.most_common(limit)]
        # Another process may have seen a file go since its marks were read.
        return [entry for entry in entries if entry]

    def worded_alike(self) -> list[tuple[str, str]]:
        """Pairs of notes that share rare words among their `word:` marks. The two ids of a pair are in order."""
        return self._execute(_WORDED_ALIKE, _MAX_NOTES_PER_RARE_WORD, _MIN_SHARED_WORDS).fetchall()

    # Notes that have departed, that is, lost their file. Other notes may still be private through them.

    def was_private(self, name: str) -> bool | None:
        """Whether the departed note with this id or path was private. None if that is not known."""
        row = self._execute("SELECT private FROM departed WHERE name = ?", name).fetchone()
        return bool(row[0]) if row else None

    def moved_to(self, note_id: str) -> str | None:
        """The present path of a note that was only renamed, and got another id by that."""
        row = self._execute("SELECT moved_to FROM departed WHERE name = ?", note_id).fetchone()
        return row[0] if row else None

    def record_departure(self, name: str, is_private: bool, moved_to: str | None = None) -> None:
        with self.transaction():
            tables.record_departure(self.database, name, is_private, moved_to)

    def drop_public_departures(self) -> None:
        """Call this after new commits, which may show that a departed note was private after all."""
        with self.transaction():
            self._execute("DELETE FROM departed WHERE NOT private")

    # For the indexer

    def sequence(self) -> int:
        """A number that rises whenever a file changes."""
        return tables.last_sequence(self.database)

    def changes(self, since: int) -> tuple[dict[str, Entry | None], int]:
        """The paths that changed after a sequence number, each with the note that it holds now, and the new number."""
        query = "SELECT path, id, note, sequence FROM files WHERE sequence > ?"
        changed: dict[str, Entry | None] = {}
        latest = since
        for path, note_id, note, sequence in self._execute(query, since).fetchall():
            changed[path] = _entry(path, note_id, note) if note_id else None
            latest = max(latest, sequence)
        return changed, latest

    def mark_indexed(self, revisions: Iterable[tuple[str, str | None]]) -> None:
        """Record, for each path, the revision that the index now has."""
        with self.transaction():
            self.database.executemany("UPDATE files SET indexed = ?2 WHERE path = ?1 AND indexed IS NOT ?2", revisions)

    def pending(self) -> int:
        """The number of notes whose present revision is not in the index."""
        return len(tables.paths_where(self.database, "id IS NOT NULL AND indexed IS NOT revision"))

    # Problems

    def problems(self) -> list[Problem]:
        """The mistakes in single files, the ids that are used twice, and the conflicts that a sync has left."""
        problems = []
        for (stored,) in self._execute("SELECT problems FROM files WHERE problems IS NOT NULL"):
            problems.extend(stored_problems.load(stored))
        problems.extend(self._ids_used_twice())
        problems.extend(self._sync_conflicts())
        return problems

    def _ids_used_twice(self) -> Iterator[Problem]:
        for path, note_id, first_path, claimed_id in self._execute(_COPIES_WITH_ORIGINALS):
            if self.has_mark(path, "identified"):
                first_location = self.workspace.locate(first_path)
                notice = Notice(Code.ID_USED_TWICE, id=claimed_id, first_path=first_location, new_id=note_id)
                yield Problem(str(self.workspace.locate(path)), None, notice)

    def _sync_conflicts(self) -> Iterator[Problem]:
        for entry in self.marked("conflict"):
            note = entry.note
            if not note.derived:
                yield Problem(note.path, None, Notice(Code.SYNC_CONFLICT, original=note.conflict_of, id=note.id))

    def _stale_paths(self, listing: scan.Listing) -> list[str]:
        """The paths whose files are new, changed or gone, according to a scan of everything."""
        known_stamps = dict(self._execute("SELECT path, stamp FROM files WHERE stamp IS NOT NULL"))
        changed = [path for path, stamp in listing.stamps.items() if known_stamps.get(path) != stamp]
        unlisted = known_stamps.keys() - listing.stamps
        unread_folders = tuple(listing.unread)
        gone = [path for path in unlisted if not path.startswith(unread_folders)]
        return changed + gone

    def _read_again(self, paths: list[str], listing: scan.Listing, report: Report | None) -> None:
        """Read these files, and store their rows. A path that the listing lacks is stored as gone."""
        done = 0
        for batch in _batches(paths):
            if report and len(batch) < len(paths):
                report(Progress("Reading files", done, len(paths)))
            done += len(batch)
            # The files are read outside the transaction, which holds up every other writer.
            rows_by_path = {path: rows.describe(self.workspace, path, listing.stamps.get(path)) for path in batch}
            with self.transaction():
                sequence_before = self.sequence()
                self._writer.store(rows_by_path)
                has_changed = self.sequence() != sequence_before
            if has_changed:
                self.announce_change()

    def _read_by_id(self, note_id: str) -> NoteFile | None:
        entry = self.entry(note_id)
        return self.read(entry) if entry else None

    def _execute(self, query: str, *values: object) -> sqlite3.Cursor:
        return self.database.execute(query, values)

    def _entries(self, condition: str, *values: object) -> Iterator[Entry]:
        matches = self.stream(f"SELECT path, id, note FROM files WHERE {condition}", *values)
        return (_entry(path, note_id, note) for path, note_id, note in matches)


@contextmanager
def open_catalog(workspace: Workspace) -> Iterator[Catalog]:
    """Open a workspace's catalog for a block, without refreshing it. A failure of SQLite becomes a `StoreError`."""
    workspace.check()
    with sqlite_file.connected(workspace) as database:
        try:
            yield Catalog(workspace, database)
        except sqlite3.DatabaseError as error:
            # An operational error, such as a busy database, passes. Any other means that the file is damaged.
            if not isinstance(error, sqlite3.OperationalError):
                sqlite_file.discard(workspace)
            file = sqlite_file.location(workspace)
            raise StoreError(f"The cache {file} failed: {reason(error)}. Try again; it is safe to delete.") from error


def _batches(paths: list[str]) -> Iterator[list[str]]:
    """Splits the paths into those of each transaction."""
    batch = []
    notes = 0
    for path in paths:
        batch.append(path)
        if scan.is_note(path):
            notes += 1
        if notes == _NOTES_PER_TRANSACTION or len(batch) == _FILES_PER_TRANSACTION:
            yield batch
            batch = []
            notes = 0
    if batch:
        yield batch


def _entry(path: str, note_id: str, note_json: str) -> Entry:
    values = json.loads(note_json)
    claimed_id = values["id"]
    values["id"] = note_id
    return Entry(path, Note(**values), claimed_id)
