"""What is known about each file without opening it again.

`get`, `recent` and `status` must work with no daemon and no Postgres, and must not parse every file each
time. So every process shares this cache in the state folder. It also tells the indexer what changed.
"""

import json
import math
import os
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain, count
from typing import TYPE_CHECKING

from cm_core.model.errors import BadInput, StoreError, Unavailable, reason
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress, Report
from cm_core.model.results.health import Problem
from cm_core.store import notefile, scan
from cm_core.store.catalog import rows, sqlite_file, stored_problems
from cm_core.store.catalog.edges import Edges
from cm_core.store.catalog.rows import Row
from cm_core.store.local import first_days
from cm_core.store.notefile import NoteFile
from cm_core.store.workspace import Workspace
from cm_core.text import conflict_copies, dates, word_overlap

if TYPE_CHECKING:
    from cm_core.store.history.version_graph import VersionGraph

_BATCH = 200
_COLUMNS = ("stamp", "revision", "problems", "claimed_id", "id", "digest", "touched", "note")


@dataclass(frozen=True)
class Entry:
    """A note's file. `note` lacks the text and the properties. It may answer to another id than it has `claimed`."""

    path: str
    note: Note
    claimed: str = ""


class Catalog:
    def __init__(self, workspace: Workspace, database: sqlite3.Connection) -> None:
        self.workspace = workspace
        self.database = database
        self.edges = Edges(database)
        self._pasts: list[VersionGraph] = []

    @property
    def identity(self) -> str | None:
        """Set once every file has been read. Sequence numbers compare only under one identity."""
        return next((value for (value,) in self._rows("SELECT value FROM facts WHERE name = 'identity'")), None)

    def refresh(self, paths: Collection[str] | None = None, report: Report | None = None) -> list[Problem]:
        """Read these paths again, or whichever files have changed. Returns what stood in the scan's way."""
        self.workspace.check()
        if paths is None:
            listing = scan.everything(self.workspace)
            known = dict(self._rows("SELECT path, stamp FROM files WHERE stamp IS NOT NULL"))
            stale = [path for path, stamp in listing.stamps.items() if known.get(path) != stamp]
            stale += (path for path in known.keys() - listing.stamps if not path.startswith(tuple(listing.unread)))
            # The drive may have gone away during the scan.
            self.workspace.check()
        else:
            listing, stale = scan.only(self.workspace, paths), list(paths)
        for start in range(0, len(stale), _BATCH):
            if report and len(stale) > _BATCH:
                report(Progress("Reading files", start, len(stale)))
            batch = stale[start : start + _BATCH]
            self._store({path: rows.describe(self.workspace, path, listing.stamps.get(path)) for path in batch})
        if paths is None and not self.identity:
            self.database.execute("INSERT OR IGNORE INTO facts VALUES ('identity', ?)", [os.urandom(8).hex()])
        return listing.problems

    def freshen(self, paths: Iterable[str]) -> None:
        """Read those of the paths again whose files have changed. That costs one `stat` where none has."""
        stale = []
        for path in paths:
            (known,) = self._rows("SELECT stamp FROM files WHERE path = ?", path).fetchone() or [None]
            if known != scan.stamp_of(self.workspace.locate(path)):
                stale.append(path)
        if stale:
            self.refresh(stale)

    def ensure(self) -> None:
        """Make sure that it has been filled once, without the cost of a scan each time."""
        if not self.identity:
            self.refresh()

    def load(self, note_id: str, *, scan: bool = True) -> NoteFile | None:
        """The note as it is on disk now. Without `scan`, a file that is new or has moved is not looked for."""
        self.ensure()
        known = self._paths("claimed_id = ?1 OR id = ?1", note_id)
        for paths in (known, None) if scan else (known,):
            self.refresh(paths)
            if (entry := self.entry(note_id)) and (file := self.read(entry)):
                return file
        return None

    def read(self, entry: Entry) -> NoteFile | None:
        try:
            return notefile.read(self.workspace, entry.path, entry.note.id)
        except (OSError, BadInput):
            return None

    def entry(self, note_id: str) -> Entry | None:
        return next(self._entries("id = ?", note_id), None)

    def entries(self) -> Iterator[Entry]:
        """Every note, the most recently changed first."""
        return self._entries("id IS NOT NULL ORDER BY touched DESC, stamp DESC")

    def count(self) -> int:
        """The notes, without the records."""
        return int(self._rows("SELECT count(id) FROM files WHERE path NOT GLOB 'records/*/*'").fetchone()[0])

    def ancestors(self, note: Note) -> Iterator[Note]:
        """From the parent upwards. A cycle that someone typed ends the walk."""
        seen = {note.id}
        while note.parent and note.parent not in seen and (entry := self.entry(note.parent)):
            seen.add((note := entry.note).id)
            yield note

    def marked(self, *marks: str) -> list[Entry]:
        """The notes that carry any of these marks of `rows.describe`, the most recently changed first."""
        holders = "SELECT path FROM marks WHERE mark IN (SELECT value FROM json_each(?))"
        return list(self._entries(f"path IN ({holders}) ORDER BY touched DESC, stamp DESC", json.dumps(marks)))

    def marked_as(self, kind: str) -> list[tuple[str, Entry]]:
        """Each mark that starts so, without that start, and the note that carries it."""
        query = "SELECT mark, path, id, note FROM marks JOIN files USING (path) WHERE mark GLOB ? ORDER BY path"
        return [(mark.removeprefix(kind), _entry(*row)) for mark, *row in self._rows(query, f"{kind}*")]

    def has_mark(self, path: str, mark: str) -> bool:
        return bool(self._rows("SELECT 1 FROM marks WHERE mark = ? AND path = ?", mark, path).fetchone())

    def paths_marked(self, mark: str) -> set[str]:
        return {path for (path,) in self._rows("SELECT path FROM marks WHERE mark = ?", mark)}

    def possible_copies(self) -> set[str]:
        """The files that are named like a copy, or whose id another file has too."""
        return self.paths_marked("copy") | set(self._paths("claimed_id != id"))

    def was_private(self, name: str) -> bool | None:
        """For the id or the path of a note that is gone. None if that is not known."""
        found = self._rows("SELECT private FROM departed WHERE name = ?", name).fetchone()
        return bool(found[0]) if found else None

    def moved_to(self, note_id: str) -> str | None:
        return next((path for (path,) in self._rows("SELECT moved_to FROM departed WHERE name = ?", note_id)), None)

    def record_departure(self, name: str, is_private: bool, moved_to: str | None = None) -> None:
        self._rows("REPLACE INTO departed VALUES (?, ?, ?)", name, is_private, moved_to)

    def drop_public_departures(self) -> None:
        """After the history has grown, which may have a later word on them."""
        self._rows("DELETE FROM departed WHERE NOT private")

    def named_in(self, text: str) -> list[Entry]:
        """The entities and people whose name or alias, of up to five words, stands in a text."""
        words = word_overlap.sequence(text[:5000])
        return self.marked(
            *{f"called:{' '.join(words[start : start + n])}" for start in range(len(words)) for n in range(1, 6)}
        )

    def claiming(self, note_id: str) -> list[Entry]:
        """Every file whose header has this id."""
        return list(self._entries("claimed_id = ?", note_id))

    def at(self, path: str) -> Entry | None:
        return next(self._entries("path = ? AND id IS NOT NULL", path), None)

    def fresh_at(self, path: str) -> Entry | None:
        self.freshen([path])
        return self.at(path)

    def touched(self) -> dict[str, str]:
        """When each note last changed, by us or by hand."""
        return dict(self._rows("SELECT id, touched FROM files WHERE id IS NOT NULL"))

    def most_marked(self, marks: Collection[str], limit: int) -> list[Entry]:
        """The notes that carry the most of these marks. Of a mark that very many carry, only some count."""
        holders = "SELECT path FROM marks WHERE mark = ? LIMIT 2000"
        counts = Counter(path for mark in marks for (path,) in self._rows(holders, mark))
        # Another process may have seen a file go since its marks were read.
        return [entry for path, _ in counts.most_common(limit) if (entry := self.at(path))]

    def worded_alike(self) -> list[tuple[str, str]]:
        """Pairs of ids, each in order, that share at least two of their rarer sketched words."""
        query = """WITH rare AS (SELECT mark FROM marks WHERE mark GLOB 'word:*' GROUP BY mark HAVING count(*) <= 20)
                   SELECT one.id, other.id FROM rare JOIN marks a USING (mark) JOIN marks b USING (mark)
                   JOIN files one ON one.path = a.path JOIN files other ON other.path = b.path AND one.id < other.id
                   GROUP BY 1, 2 HAVING count(*) >= 2"""
        return self._rows(query).fetchall()

    def repeats(self, digest: str) -> list[Entry]:
        self.refresh(self._paths("digest = ?", digest))
        return list(self._entries("digest = ? ORDER BY path", digest))

    def revisions(self) -> dict[str, str]:
        return dict(self._rows("SELECT path, revision FROM files WHERE revision IS NOT NULL"))

    def changes(self, since: int) -> tuple[dict[str, Entry | None], int]:
        """The paths that changed after a sequence number, each with the note that it holds now, and the new number."""
        found = self._rows("SELECT path, id, note, sequence FROM files WHERE sequence > ?", since).fetchall()
        changed = {path: _entry(path, note_id, note) if note_id else None for path, note_id, note, _ in found}
        return changed, max((row[3] for row in found), default=since)

    def sequence(self) -> int:
        return int(self._rows("SELECT coalesce(max(sequence), 0) FROM files").fetchone()[0])

    def mark_indexed(self, revisions: Iterable[tuple[str, str | None]]) -> None:
        with self.transaction():
            self.database.executemany("UPDATE files SET indexed = ?2 WHERE path = ?1 AND indexed IS NOT ?2", revisions)

    def pending(self) -> int:
        return len(self._paths("id IS NOT NULL AND indexed IS NOT revision"))

    def problems(self) -> list[Problem]:
        stored = self._rows("SELECT problems FROM files WHERE problems IS NOT NULL")
        found = [problem for (problems,) in stored for problem in stored_problems.load(problems)]
        clashes = """SELECT copy.path, copy.id, first.path, first.id FROM files copy
                     JOIN files first ON first.id = copy.claimed_id WHERE copy.claimed_id != copy.id"""
        for path, note_id, first, claimed in self._rows(clashes):
            message = Notice(Code.ID_USED_TWICE, id=claimed, first_path=self.workspace.locate(first), new_id=note_id)
            if self.has_mark(path, "identified"):
                found.append(Problem(str(self.workspace.locate(path)), None, message))
        for note in (entry.note for entry in self.marked("conflict") if not entry.note.derived):
            message = Notice(Code.SYNC_CONFLICT, original=note.conflict_of, id=note.id)
            found.append(Problem(note.path, None, message))
        return found

    def _rows(self, query: str, *values: object) -> sqlite3.Cursor:
        return self.database.execute(query, values)

    def _paths(self, condition: str, *values: object) -> list[str]:
        return [path for (path,) in self._rows(f"SELECT path FROM files WHERE {condition}", *values)]

    def _entries(self, condition: str, *values: object) -> Iterator[Entry]:
        return (_entry(*row) for row in self._rows(f"SELECT path, id, note FROM files WHERE {condition}", *values))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.database.execute("BEGIN IMMEDIATE")
        with self.database:
            yield

    def _store(self, described: dict[str, Row]) -> None:
        with self.transaction():
            claims: set[str] = set()
            for path, row in described.items():
                if scan.stamp_of(self.workspace.locate(path)) != row.seen:
                    # It changed while we read it, and another process may have stored the newer state.
                    row = rows.describe(self.workspace, path, scan.only(self.workspace, [path]).stamps.get(path))
                claims.update(self._store_row(path, row))
            for claimed in claims:
                self._settle(claimed)
            self._pasts = []
            self.edges.settle()

    def _store_row(self, path: str, row: Row) -> list[str]:
        """Returns the ids whose owner may have changed."""
        stored = self._rows(f"SELECT {', '.join(_COLUMNS)} FROM files WHERE path = ?", path).fetchone()
        old = Row(seen=None, **dict(zip(_COLUMNS, stored or [None] * len(_COLUMNS), strict=True)))
        if (old.revision, old.problems, old.note) == (row.revision, row.problems, row.note):
            self._rows("UPDATE files SET stamp = ?2 WHERE path = ?1 AND stamp IS NOT ?2", path, row.stamp)
            return []
        if old.note:
            self._take_leave(path, old, row)
        if old.note and row.touched and row.stamp and old.revision != row.revision:
            # An editor does not set `updated`.
            modified = datetime.fromtimestamp(int(row.stamp.partition(":")[0]) / 1e9, UTC)
            row.touched = max(row.touched, dates.stamp(modified))
        self._rows(
            f"REPLACE INTO files (path, sequence, {', '.join(_COLUMNS)}) VALUES (?, ?{', ?' * len(_COLUMNS)})",
            path,
            self.sequence() + 1,
            *(getattr(row, column) for column in _COLUMNS),
        )
        self.edges.store(path, row, [mark for (mark,) in self._rows("SELECT mark FROM marks WHERE path = ?", path)])
        self._rows("DELETE FROM marks WHERE path = ?", path)
        self.database.executemany("INSERT INTO marks VALUES (?, ?)", ((mark, path) for mark in row.marks))
        return [claimed for claimed in (old.claimed_id, row.claimed_id) if claimed]

    def _take_leave(self, path: str, old: Row, row: Row) -> None:
        """Keep what would otherwise be lost with a note's earlier row."""
        before = json.loads(old.note or "{}")
        if row.note is None:
            first_days.release(self.workspace, path)
        if row.id != old.claimed_id:
            for name in (path, old.id or ""):
                self._rows("DELETE FROM departed WHERE name = ?", name)
                if before["private"]:
                    self.record_departure(name, True)
        if row.note and "undated" in row.marks and row.id == old.claimed_id and self.has_mark(path, "undated"):
            now = json.loads(row.note)
            if before["date"] < now["date"] or first_days.of(self.workspace, path, old.revision or ""):
                first_days.keep(self.workspace, path, before["created"], old.revision or "", row.revision or "")
                row.note = json.dumps(now | {"created": before["created"], "date": before["date"]})

    def _settle(self, claimed: str) -> None:
        """Of the files that claim one id, the original keeps it, and the others are named after their paths."""
        current = dict(self._rows("SELECT path, id FROM files WHERE claimed_id = ?", claimed))
        for position, path in enumerate(self._original_first(claimed, list(current))):
            wanted = self._spare_id(path, claimed) if position else claimed
            if wanted != current[path]:
                self._rows("UPDATE files SET id = ?, sequence = ? WHERE path = ?", wanted, self.sequence() + 1, path)

    def _spare_id(self, path: str, taken: str) -> str:
        own = notefile.id_from_path(self.workspace, path)
        for each in chain([own], (f"{own}-{number}" for number in count(2))):
            is_free = not self._paths("claimed_id = ? AND path != ?", each, path) and each != taken
            if is_free and not self.workspace.has_forgotten(each):
                return each
        raise AssertionError

    def _original_first(self, claimed: str, paths: list[str]) -> list[str]:
        if len(paths) < 2:
            return paths
        typed = [path for path in paths if self.has_mark(path, "identified")]
        # The history decides, because editing the original makes its file the younger one.
        ages = self._ages(claimed, typed) if len(typed) > 1 else {}

        def rank(path: str) -> tuple[bool, bool, float, int, str]:
            is_conflict_copy = conflict_copies.original_of(path) is not None
            return path not in typed, is_conflict_copy, ages.get(path, math.inf), len(path), path

        return sorted(paths, key=rank)

    def _ages(self, claimed: str, paths: list[str]) -> dict[str, float]:
        ages: dict[str, float] = {}
        with suppress(Unavailable, OSError):
            # Only here, because few commands need it.
            from cm_core.store.history import lineage

            self._pasts = self._pasts or lineage.current_graphs(self.workspace)
            for past in self._pasts:
                ages |= lineage.ages(past, claimed, paths)
        return ages


@contextmanager
def opened(workspace: Workspace) -> Iterator[Catalog]:
    workspace.check()
    with closing(sqlite_file.connect(workspace)) as database:
        try:
            yield Catalog(workspace, database)
        except sqlite3.DatabaseError as error:
            if not isinstance(error, sqlite3.OperationalError):
                sqlite_file.discard(workspace)
            file = sqlite_file.location(workspace)
            raise StoreError(f"The cache {file} failed: {reason(error)}. Try again; it is safe to delete.") from error


def _entry(path: str, note_id: str, note: str) -> Entry:
    stored = json.loads(note)
    return Entry(path, Note(**stored | {"id": note_id}), stored["id"])
