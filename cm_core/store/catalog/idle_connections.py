"""Keeps connections to catalogs open between their uses. Opening one takes longer than a search's queries do."""

import sqlite3
import threading
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakSet

from cm_core.store import scan

# Each holds three descriptors, and a cache of up to 2 MB.
_MOST_IDLE = 12


class Connection(sqlite3.Connection):
    """A connection that can end all of its queries. One that is half read would keep it on an old state of the file."""

    def __init__(self, file: Path | str, *arguments: Any, **options: Any) -> None:
        super().__init__(file, *arguments, **options)
        self.is_in_memory = file == ":memory:"
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def execute(self, query: str, values: Any = (), /) -> sqlite3.Cursor:
        cursor = super().execute(query, values)
        self._cursors.add(cursor)
        return cursor

    def end_queries(self) -> None:
        for cursor in list(self._cursors):
            cursor.close()


class Opened(NamedTuple):
    """A connection, and the stamp that its file had just before it was opened.

    The stamp changes when the file is deleted, replaced or written. A connection is
    reused only while the stamp stays.
    """

    file: Path
    stamp: str | None
    connection: Connection


class IdleConnections:
    """The connections that no thread is using, the most recently used last."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Opened] = []

    def take(self, file: Path) -> Opened | None:
        """An idle connection to the file as it is now, if there is one. Those to an earlier file are closed."""
        with self._lock:
            matching = [opened for opened in self._idle if opened.file == file]
            stamp = scan.stamp_of(file)
            current = None
            for opened in matching:
                if opened.stamp == stamp:
                    current = opened
                else:
                    self._idle.remove(opened)
                    opened.connection.close()
            if current:
                self._idle.remove(current)
            return current

    def give_back(self, opened: Opened) -> None:
        """Keeps the connection, unless it is to a catalog in memory, or to a file that has changed since."""
        if opened.connection.is_in_memory or opened.stamp is None or opened.stamp != scan.stamp_of(opened.file):
            opened.connection.close()
            return
        with self._lock:
            self._idle.append(opened)
            if len(self._idle) > _MOST_IDLE:
                self._idle.pop(0).connection.close()
