"""Stores the rows of changed files in the catalog, and updates whatever depends on them."""

import json
import sqlite3
from collections.abc import Mapping
from datetime import UTC, datetime

from cm_core.store import scan
from cm_core.store.catalog import rows, tables
from cm_core.store.catalog.edges import Edges
from cm_core.store.catalog.rows import Row
from cm_core.store.catalog.shared_ids import SharedIds
from cm_core.store.local import first_days
from cm_core.store.workspace import Workspace
from cm_core.text import dates

# The attributes of a `Row` that are columns of the table `files`.
_COLUMNS = ("stamp", "revision", "problems", "claimed_id", "id", "digest", "touched", "note")
_COLUMN_LIST = ", ".join(_COLUMNS)
_PLACEHOLDERS = ", ".join("?" for _ in _COLUMNS)
_SELECT_ROW = f"SELECT {_COLUMN_LIST} FROM files WHERE path = ?"
_NEXT_SEQUENCE = "(SELECT coalesce(max(sequence), 0) + 1 FROM files)"
_REPLACE_ROW = f"REPLACE INTO files (path, sequence, {_COLUMN_LIST}) VALUES (?, {_NEXT_SEQUENCE}, {_PLACEHOLDERS})"
# A file that is no note has only these columns. Leaving the others alone spares the work on their indexes.
_STORE_OTHER_FILE = f"""
    INSERT INTO files (path, sequence, stamp, revision, problems) VALUES (?1, {_NEXT_SEQUENCE}, ?2, ?3, ?4)
    ON CONFLICT (path) DO UPDATE SET sequence = excluded.sequence, stamp = ?2, revision = ?3, problems = ?4
"""


class RowWriter:
    def __init__(self, workspace: Workspace, database: sqlite3.Connection, edges: Edges) -> None:
        self._workspace = workspace
        self._database = database
        self._edges = edges

    def store(self, rows_by_path: Mapping[str, Row]) -> None:
        """Store these rows, then bring ids and links up to date. The caller has begun a transaction."""
        affected_ids: set[str] = set()
        for path, row in rows_by_path.items():
            if scan.stamp_of(self._workspace.location(path)) != row.stamp_before_read:
                # It changed while we read it, and another process may have stored the newer state.
                stamp = scan.only(self._workspace, [path]).stamps.get(path)
                row = rows.describe(self._workspace, path, stamp)
            affected_ids.update(self._store_row(path, row))
        shared_ids = SharedIds(self._workspace, self._database)
        for claimed_id in affected_ids:
            shared_ids.assign(claimed_id)
        self._edges.resolve_changed_links()

    def _store_row(self, path: str, row: Row) -> list[str]:
        """Store one row, and return the ids whose owner may have changed."""
        old = self._stored_row(path)
        if (old.revision, old.problems, old.note) == (row.revision, row.problems, row.note):
            self._database.execute("UPDATE files SET stamp = ?2 WHERE path = ?1 AND stamp IS NOT ?2", (path, row.stamp))
            return []
        if not scan.is_note(path):
            self._database.execute(_STORE_OTHER_FILE, (path, row.stamp, row.revision, row.problems))
            self._edges.store_relations(path, row)
            return []
        if old.note:
            self._carry_over(path, old, row)
        values = [getattr(row, column) for column in _COLUMNS]
        self._database.execute(_REPLACE_ROW, [path, *values])

        old_marks = [mark for (mark,) in self._database.execute("SELECT mark FROM marks WHERE path = ?", [path])]
        self._edges.store_links(path, row, old_marks)
        self._database.execute("DELETE FROM marks WHERE path = ?", [path])
        self._database.executemany("INSERT INTO marks VALUES (?, ?)", ((mark, path) for mark in row.marks))
        return [claimed_id for claimed_id in (old.claimed_id, row.claimed_id) if claimed_id]

    def _stored_row(self, path: str) -> Row:
        """The columns that the catalog has for a path. All are None for a path that is new."""
        values = self._database.execute(_SELECT_ROW, [path]).fetchone()
        if values is None:
            return Row(stamp=None, stamp_before_read=None)
        return Row(stamp_before_read=None, **dict(zip(_COLUMNS, values, strict=True)))

    def _carry_over(self, path: str, old: Row, row: Row) -> None:
        """Keep what would otherwise be lost with a note's earlier row. This may change `row`."""
        old_note = json.loads(old.note or "{}")
        if row.note is None:
            first_days.release(self._workspace, path)
        if row.id != old.claimed_id:
            self._record_departure(path, old.id or "", was_private=old_note["private"])
        elif row.note and "undated" in row.marks and tables.has_mark(self._database, path, "undated"):
            self._keep_first_day(path, old, row)
        if row.touched and row.stamp and old.revision != row.revision:
            # An editor does not set `updated`.
            modified = datetime.fromtimestamp(scan.modified_at(row.stamp), UTC)
            row.touched = max(row.touched, dates.stamp(modified))

    def _record_departure(self, path: str, note_id: str, *, was_private: bool) -> None:
        """Record that a private note has left its path. Of any other, the history is asked when the need arises."""
        for name in (path, note_id):
            self._database.execute("DELETE FROM departed WHERE name = ?", [name])
            if was_private:
                tables.record_departure(self._database, name, is_private=True)

    def _keep_first_day(self, path: str, old: Row, row: Row) -> None:
        """Let a note that states no date keep the one that it had, although an edit has changed its file's time."""
        old_note = json.loads(old.note or "{}")
        new_note = json.loads(row.note or "{}")
        old_revision = old.revision or ""
        if old_note["date"] < new_note["date"] or first_days.of(self._workspace, path, old_revision):
            first_days.keep(self._workspace, path, old_note["created"], old_revision, row.revision or "")
            new_note["created"] = old_note["created"]
            new_note["date"] = old_note["date"]
            row.note = json.dumps(new_note)
