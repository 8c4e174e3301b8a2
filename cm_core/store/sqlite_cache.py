"""Opens a SQLite file that is only a cache: the catalog, the hints, or git's answers about a code repository."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

C = TypeVar("C", bound=sqlite3.Connection)


def connect(file: Path | str, schema: str, kind: type[C], *, busy_seconds: float, with_log: bool = False) -> C:
    """Opens the file, and creates its tables if it is new. `with_log` gives a new one a write-ahead log."""
    database = sqlite3.connect(file, timeout=busy_seconds, isolation_level=None, check_same_thread=False, factory=kind)
    try:
        database.execute("PRAGMA synchronous = NORMAL")
        # This is 0 until the tables have been created.
        (user_version,) = database.execute("PRAGMA user_version").fetchone()
        if user_version == 0:
            if with_log:
                database.execute("PRAGMA journal_mode = WAL")
            database.executescript(f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = 1; COMMIT")
    except BaseException:
        database.close()
        raise
    return database


@contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    """Takes the lock for writing at once, so that what the block reads still holds when it writes."""
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield
