"""The queries that are needed both to look notes up in the catalog and to update it."""

import os
import sqlite3

_IDENTITY_BYTES = 8


def paths_where(database: sqlite3.Connection, condition: str, *values: object) -> list[str]:
    """The paths of the files that meet an SQL condition."""
    return [path for (path,) in database.execute(f"SELECT path FROM files WHERE {condition}", values)]


def has_mark(database: sqlite3.Connection, path: str, mark: str) -> bool:
    row = database.execute("SELECT 1 FROM marks WHERE mark = ? AND path = ?", (mark, path)).fetchone()
    return row is not None


def last_sequence(database: sqlite3.Connection) -> int:
    """The sequence number of the file that changed last."""
    (sequence,) = database.execute("SELECT coalesce(max(sequence), 0) FROM files").fetchone()
    return int(sequence)


def record_departure(database: sqlite3.Connection, name: str, is_private: bool, moved_to: str | None = None) -> None:
    database.execute("REPLACE INTO departed VALUES (?, ?, ?)", (name, is_private, moved_to))


def fact(database: sqlite3.Connection, name: str) -> str | None:
    """A value from the table `facts`, or None if it is not set."""
    row = database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
    return row[0] if row else None


def ensure_identity(database: sqlite3.Connection, name: str) -> None:
    """Set a fact to a random value, unless it is set already. The value tells this catalog from one made anew."""
    database.execute("INSERT OR IGNORE INTO facts VALUES (?, ?)", (name, os.urandom(_IDENTITY_BYTES).hex()))
