"""The graph in the catalog: relations from their files, and links with the files that they lead to."""

import sqlite3
from collections.abc import Collection, Iterator

from cm_core.model import relations
from cm_core.model.graph import Edge
from cm_core.store.catalog.rows import Row
from cm_core.text.markdown import links

# A link means a file's name before an alias, and that before a title or an id.
_NAMINGS = ("name", "alias", "title")
_AROUND = """
    SELECT target, relation, 1, weight, note, properties FROM edges WHERE source = ?1
    UNION ALL SELECT source, relation, 0, weight, note, properties FROM edges WHERE target = ?1
"""


class Edges:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._unsettled_names: set[str] = set()
        self._unsettled_paths: set[str] = set()

    def around(self, note_id: str) -> list[Edge]:
        """Each relation once, though both ends may hold it. The heaviest come first."""
        found: dict[tuple[str, str], Edge] = {}
        for other, relation, outgoing, *rest in self._database.execute(_AROUND, [note_id]):
            seen_as = relation if outgoing else relations.inverse(relation)
            if other != note_id:
                found.setdefault((other, seen_as.lower()), Edge(other, seen_as, bool(outgoing), *rest))
        return sorted(found.values(), key=lambda edge: (-edge.weight, not edge.outgoing, edge.other, edge.relation))

    def related(self, note_id: str, relation: str) -> list[str]:
        """The notes to which this one has a known relation, whichever end holds it."""
        query = """SELECT target FROM relations WHERE source = ?1 AND relation = ?2
                   UNION SELECT source FROM relations WHERE target = ?1 AND relation = ?3"""
        return [other for (other,) in self._database.execute(query, (note_id, relation, relations.inverse(relation)))]

    def in_succession(self) -> set[str]:
        """Every note that supersedes, or is superseded."""
        query = "SELECT source, target FROM relations WHERE relation IN (?, ?)"
        pairs = self._database.execute(query, (relations.SUPERSEDES, relations.SUPERSEDED_BY))
        return {note_id for pair in pairs for note_id in pair}

    def sources(self, note_id: str) -> list[str]:
        """Whose relation files name this note."""
        query = "SELECT DISTINCT source FROM relations WHERE target = ?"
        return [source for (source,) in self._database.execute(query, [note_id])]

    def everything(self) -> Iterator[tuple[str, str, str, float]]:
        return self._database.execute("SELECT source, relation, target, weight FROM edges")

    def dangling(self) -> Iterator[tuple[str, str, str]]:
        return self._database.execute("""
            SELECT source, relation, target FROM relations
            WHERE NOT EXISTS (SELECT 1 FROM files WHERE id = source)
               OR NOT EXISTS (SELECT 1 FROM files WHERE id = target)
        """)

    def unresolved(self) -> list[tuple[str, str]]:
        """Each link that leads nowhere, as its note's id and its target."""
        query = "SELECT id, target FROM links JOIN files USING (path) WHERE resolved IS NULL"
        return self._database.execute(query).fetchall()

    def resolve(self, target: str, source: str = "") -> str | None:
        """The path that a link leads to. `target` is folded."""
        if found := links.pick(target, source, self._marked(f"name:{target.rpartition('/')[2]}")):
            return found
        named = (paths for naming in _NAMINGS[1:] if (paths := self._marked(f"{naming}:{target}")))
        return min(next(named, ()), key=lambda path: (len(path), path), default=None)

    def store(self, path: str, row: Row, old_marks: Collection[str]) -> None:
        """Within the catalog's transaction, which ends with `settle`."""
        for table in ("relations", "links"):
            self._database.execute(f"DELETE FROM {table} WHERE path = ?", [path])
        self._database.executemany(
            "INSERT INTO relations VALUES (?, ?, ?, ?, ?, ?, ?)", ((path, *r) for r in row.relations)
        )
        rows = ((path, target, target.rpartition("/")[2], via) for target, via in row.links.items())
        self._database.executemany("INSERT INTO links VALUES (?, ?, ?, ?, NULL)", rows)
        if row.links:
            self._unsettled_paths.add(path)
        for kind, _, name in (mark.partition(":") for mark in row.marks.symmetric_difference(old_marks)):
            if kind in _NAMINGS:
                self._unsettled_names.add(name.rpartition("/")[2])

    def settle(self) -> None:
        """Resolve the links that are new, and those whose name a file has gained or lost."""
        due: set[tuple[str, str]] = set()
        for column, values in (("path", self._unsettled_paths), ("name", self._unsettled_names)):
            while values:
                due.update(self._database.execute(f"SELECT path, target FROM links WHERE {column} = ?", [values.pop()]))
        resolved = [(self.resolve(target, path), path, target) for path, target in due]
        self._database.executemany("UPDATE links SET resolved = ? WHERE path = ? AND target = ?", resolved)

    def _marked(self, mark: str) -> list[str]:
        return [path for (path,) in self._database.execute("SELECT path FROM marks WHERE mark = ?", [mark])]
