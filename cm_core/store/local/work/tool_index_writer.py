"""Updates the index of `tool_index.py`, one note or conversation at a time."""

import marshal
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cm_core.config.deadlines import stretched
from cm_core.config.home import bundled, make_folder
from cm_core.store import sqlite_cache
from cm_core.store.local.file_stamps import Stamps
from cm_core.store.local.work import tool_index
from cm_core.store.local.work.tool_index import Hint, PreparedPlace

_BUSY_SECONDS = 1


class Lookup(NamedTuple):
    """A row of the table `lookups`, without its hint."""

    kind: str
    term: str
    words: str
    rank: str


@dataclass
class Source:
    """A note or a conversation, with its hints. `stamps` are those of the files that they rest on."""

    name: str
    version: str
    at: str = ""
    stamps: Stamps = field(default_factory=dict)
    hints: list[tuple[Hint, list[Lookup]]] = field(default_factory=list)


class Writer:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def versions(self, prefix: str) -> dict[str, str]:
        """Of the sources whose names begin like this."""
        return dict(self._database.execute("SELECT name, version FROM sources WHERE name GLOB ? || '*'", [prefix]))

    def stamps(self, prefix: str) -> dict[str, Stamps]:
        """Of those that have hints."""
        query = "SELECT name, stamps FROM sources WHERE name GLOB ? || '*' AND stamps IS NOT NULL"
        return {name: marshal.loads(stamps) for name, stamps in self._database.execute(query, [prefix])}

    def has_hints(self) -> bool:
        return self._database.execute("SELECT 1 FROM hints").fetchone() is not None

    def store(self, sources: list[Source]) -> None:
        with sqlite_cache.transaction(self._database):
            for source in sources:
                self._delete(source.name)
                self._insert(source)

    def remove(self, names: Iterable[str]) -> None:
        with sqlite_cache.transaction(self._database):
            for name in names:
                self._delete(name)

    def paths(self) -> set[str]:
        """All paths by which a hint is found, as it spells them."""
        query = "SELECT DISTINCT term FROM lookups WHERE kind IN (?, ?)"
        return {term for (term,) in self._database.execute(query, (tool_index.NAMED, tool_index.CHANGED))}

    def origins(self, most: int) -> list[tuple[str, str]]:
        """The branches and commits that hints come from, the latest first."""
        query = "SELECT branch, revision FROM origins GROUP BY 1, 2 ORDER BY max(at) DESC LIMIT ?"
        return self._database.execute(query, [most]).fetchall()

    def index_stamp(self, top: str) -> str | None:
        row = self._database.execute("SELECT index_stamp FROM checkouts WHERE top = ?", [top]).fetchone()
        return row[0] if row else None

    def places(self, top: str) -> dict[str, PreparedPlace]:
        query = "SELECT named, path, on_disk, change, earlier FROM places WHERE top = ?"
        return {row[0]: PreparedPlace(*row) for row in self._database.execute(query, [top])}

    def store_places(self, top: str, places: list[PreparedPlace], *, at: int, index_stamp: str) -> None:
        rows = [(top, place.named, place.path, place.on_disk, place.change, place.earlier) for place in places]
        with sqlite_cache.transaction(self._database):
            self._database.executemany("REPLACE INTO places VALUES (?, ?, ?, ?, ?, ?)", rows)
            self._database.execute("REPLACE INTO checkouts VALUES (?, ?, ?)", (top, at, index_stamp))

    def remove_places(self, names: Collection[str]) -> None:
        """Removes these paths from every checkout, and all that is known of checkouts which are gone."""
        tops = [top for (top,) in self._database.execute("SELECT top FROM checkouts")]
        with sqlite_cache.transaction(self._database):
            for top in tops:
                if os.path.isdir(top):
                    rows = [(top, named) for named in names]
                    self._database.executemany("DELETE FROM places WHERE top = ? AND named = ?", rows)
                else:
                    for table in ("checkouts", "places", "branches"):
                        self._database.execute(f"DELETE FROM {table} WHERE top = ?", [top])

    def branch_stamp(self, top: str, branch: str, commit: str) -> str | None:
        query = "SELECT stamp FROM branches WHERE top = ? AND branch = ? AND revision = ?"
        row = self._database.execute(query, (top, branch, commit)).fetchone()
        return row[0] if row else None

    def store_branch(self, top: str, branch: str, commit: str, stamp: str, *, is_unmerged: bool) -> None:
        self._database.execute(
            "REPLACE INTO branches VALUES (?, ?, ?, ?, ?)", (top, branch, commit, stamp, is_unmerged)
        )

    def _delete(self, name: str) -> None:
        self._database.execute("DELETE FROM lookups WHERE hint IN (SELECT number FROM hints WHERE source = ?)", [name])
        self._database.execute("DELETE FROM hints WHERE source = ?", [name])
        self._database.execute("DELETE FROM origins WHERE source = ?", [name])
        self._database.execute("DELETE FROM sources WHERE name = ?", [name])

    def _insert(self, source: Source) -> None:
        stamps = marshal.dumps(source.stamps) if source.hints else None
        self._database.execute("INSERT INTO sources VALUES (?, ?, ?)", (source.name, source.version, stamps))
        for hint, lookups in source.hints:
            fields = {name: value for name, value in vars(hint).items() if value and name != "stamps"}
            added = self._database.execute(
                "INSERT INTO hints VALUES (NULL, ?, ?)", (source.name, marshal.dumps(fields))
            )
            rows = [(*lookup, added.lastrowid) for lookup in lookups]
            self._database.executemany("INSERT OR IGNORE INTO lookups VALUES (?, ?, ?, ?, ?)", rows)
        origins = {(source.name, hint.branch, hint.commit, source.at) for hint, _ in source.hints if hint.branch}
        self._database.executemany("INSERT INTO origins VALUES (?, ?, ?, ?)", origins)


@contextmanager
def writing(state: str, workspace: str) -> Iterator[Writer]:
    """Open it before you read what is to be written. If `forget` deletes the file meanwhile, that goes with it."""
    file = Path(tool_index.file_of(state, workspace))
    if not file.exists():
        make_folder(file.parent)
        for of_other_version in file.parent.iterdir():
            if not of_other_version.name.startswith(file.name):
                of_other_version.unlink(missing_ok=True)
        file.touch(mode=0o600)
    schema = bundled("sql/tool_index.sql").read_text()
    database = sqlite_cache.connect(file, schema, sqlite3.Connection, busy_seconds=stretched(_BUSY_SECONDS))
    with closing(database):
        # The words of a note that has become private must not stay in a free page.
        database.execute("PRAGMA secure_delete = ON")
        yield Writer(database)
