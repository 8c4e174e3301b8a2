"""The SQLite file in which git's answers about one checkout are kept. `sql/project.sql` has its tables."""

import json
import sqlite3
import time
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar, cast

from cm_core.config.home import bundled, make_folder, short_hash
from cm_core.store import sqlite_cache
from cm_core.store.project.work_tree import WorkTree

_MOST_ANSWERS = 2000
_UNUSED_SECONDS = 30 * 24 * 3600
_QUESTION_HASH_LENGTH = 32

T = TypeVar("T")


class Cache:
    """The open file. `seconds` is how long to wait while another process writes to it."""

    def __init__(self, state: Path, tree: WorkTree, seconds: float) -> None:
        self._file = state / "projects" / f"{short_hash(tree.top + _schema())}.sqlite"
        try:
            self.database = self._open(seconds)
        except (OSError, sqlite3.OperationalError):
            # Without a state folder, git is asked each time.
            self.database = _connect(":memory:", seconds)
        except sqlite3.DatabaseError:
            self.discard()
            self.database = self._open(seconds)
        weakref.finalize(self, self.database.close)

    def discard(self) -> None:
        """Deletes the file, after it has turned out to be damaged."""
        for ending in ("", "-journal"):
            with suppress(OSError):
                Path(f"{self._file}{ending}").unlink()

    def transaction(self) -> AbstractContextManager[None]:
        return sqlite_cache.transaction(self.database)

    def fact(self, name: str) -> str:
        row = self.database.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return str(row[0]) if row else ""

    def set_fact(self, name: str, value: str) -> None:
        self.database.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def answer(self, question: object, ask: Callable[[], T]) -> T:
        """Returns the kept answer, or else calls `ask`. The question must hold everything that the answer rests on."""
        key = short_hash(ascii(question), _QUESTION_HASH_LENGTH)
        row = self.database.execute("SELECT answer FROM answers WHERE question = ?", [key]).fetchone()
        if row:
            return cast(T, json.loads(row[0]))
        answer = ask()
        with suppress(sqlite3.OperationalError), self.transaction():
            added = self.database.execute("REPLACE INTO answers VALUES (?, ?)", (key, json.dumps(answer)))
            self.database.execute("DELETE FROM answers WHERE rowid <= ? - ?", (added.lastrowid, _MOST_ANSWERS))
        return answer

    def _open(self, seconds: float) -> sqlite3.Connection:
        if not self._file.exists():
            make_folder(self._file.parent)
            _delete_unused(self._file.parent)
            self._file.touch(mode=0o600)
        return _connect(self._file, seconds)


def _delete_unused(folder: Path) -> None:
    """Worktrees come and go, and each has a file here."""
    for file in folder.iterdir():
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _UNUSED_SECONDS:
                file.unlink()


def _connect(file: Path | str, seconds: float) -> sqlite3.Connection:
    # It is read far more often than written, and a write-ahead log would make each opening slower.
    return sqlite_cache.connect(file, _schema(), sqlite3.Connection, busy_seconds=seconds)


@cache
def _schema() -> str:
    return bundled("sql/project.sql").read_text()
