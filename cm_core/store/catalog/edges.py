"""The graph of notes in the catalog: the relations from `relations/`, and the notes' links and mentions."""

import sqlite3
from collections.abc import Collection, Iterator

from cm_core.model import relations
from cm_core.model.graph import Edge
from cm_core.store.catalog.rows import Row
from cm_core.text.markdown import links

# The kinds of mark by which a link can name a note.
_NAME_KINDS = ("name", "alias", "title")
_AROUND = """
    SELECT target, relation, 1, weight, note, properties FROM edges WHERE source = ?1
    UNION ALL SELECT source, relation, 0, weight, note, properties FROM edges WHERE target = ?1
"""


class Edges:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # What `store_links` has changed, and `resolve_changed_links` has yet to look at.
        self._changed_names: set[str] = set()
        self._paths_with_new_links: set[str] = set()

    def around(self, note_id: str) -> list[Edge]:
        """A note's relations and links, the heaviest first. A relation that both ends hold is given once."""
        edges: dict[tuple[str, str], Edge] = {}
        for other, relation, outgoing, weight, note, properties in self._database.execute(_AROUND, [note_id]):
            if other == note_id:
                continue
            seen_as = relation if outgoing else relations.inverse(relation)
            edge = Edge(other, seen_as, bool(outgoing), weight, note, properties)
            edges.setdefault((other, seen_as.lower()), edge)
        return sorted(edges.values(), key=lambda edge: (-edge.weight, not edge.outgoing, edge.other, edge.relation))

    def are_more_than(self, note_id: str, count: int) -> bool:
        """Whether a note has more than so many edges. A hub's are not all read."""
        return self._database.execute(f"{_AROUND} LIMIT 1 OFFSET ?2", (note_id, count)).fetchone() is not None

    def related(self, note_id: str, relation: str) -> list[str]:
        """The ids to which a note has this relation, whichever end holds it. Their notes may be missing."""
        query = """SELECT target FROM relations WHERE source = ?1 AND relation = ?2
                   UNION SELECT source FROM relations WHERE target = ?1 AND relation = ?3"""
        return [other for (other,) in self._database.execute(query, (note_id, relation, relations.inverse(relation)))]

    def in_succession(self) -> set[str]:
        """Every note that supersedes, or is superseded."""
        query = "SELECT source, target FROM relations WHERE relation IN (?, ?)"
        note_ids = set()
        for source, target in self._database.execute(query, (relations.SUPERSEDES, relations.SUPERSEDED_BY)):
            note_ids.add(source)
            note_ids.add(target)
        return note_ids

    def sources(self, note_id: str) -> list[str]:
        """The notes whose files in `relations/` name this note."""
        query = "SELECT DISTINCT source FROM relations WHERE target = ?"
        return [source for (source,) in self._database.execute(query, [note_id])]

    def everything(self) -> Iterator[tuple[str, str, str, float]]:
        """The source, relation, target and weight of every edge between notes that exist."""
        return self._database.execute("SELECT source, relation, target, weight FROM edges")

    def dangling(self) -> list[tuple[str, str, str]]:
        """The source, relation and target of every relation of which an end is missing."""
        query = """SELECT source, relation, target FROM relations
                   WHERE NOT EXISTS (SELECT 1 FROM files WHERE id = source)
                      OR NOT EXISTS (SELECT 1 FROM files WHERE id = target)"""
        return self._database.execute(query).fetchall()

    def unresolved(self) -> list[tuple[str, str]]:
        """Each link that leads nowhere, as its note's id and its target."""
        query = "SELECT id, target FROM links JOIN files USING (path) WHERE resolved IS NULL"
        return self._database.execute(query).fetchall()

    def resolve(self, target: str, source: str = "") -> str | None:
        """The path that a link in the file `source` leads to. `target` has been through `links.fold`.

        A link means a file's name before an alias, and an alias before a title or an id.
        """
        files_of_that_name = self._paths_marked(f"name:{_last_part(target)}")
        if path := links.pick(target, source, files_of_that_name):
            return path
        for kind in ("alias", "title"):
            if paths := self._paths_marked(f"{kind}:{target}"):
                return min(paths, key=lambda path: (len(path), path))
        return None

    def store_relations(self, path: str, row: Row) -> None:
        """Replace the relations of a file that is no note."""
        self._database.execute("DELETE FROM relations WHERE path = ?", [path])
        relation_rows = [(path, *relation) for relation in row.relations]
        self._database.executemany("INSERT INTO relations VALUES (?, ?, ?, ?, ?, ?, ?)", relation_rows)

    def store_links(self, path: str, row: Row, old_marks: Collection[str]) -> None:
        """Replace a note's links. The caller's transaction ends with `resolve_changed_links`."""
        self._database.execute("DELETE FROM links WHERE path = ?", [path])
        link_rows = ((path, target, _last_part(target), key) for target, key in row.links.items())
        self._database.executemany("INSERT INTO links VALUES (?, ?, ?, ?, NULL)", link_rows)
        if row.links:
            self._paths_with_new_links.add(path)
        for mark in row.marks.symmetric_difference(old_marks):
            kind, _, name = mark.partition(":")
            if kind in _NAME_KINDS:
                self._changed_names.add(_last_part(name))

    def resolve_changed_links(self) -> None:
        """Resolve the links that are new, and those whose name a file has gained or lost."""
        to_resolve: set[tuple[str, str]] = set()
        while self._paths_with_new_links:
            path = self._paths_with_new_links.pop()
            to_resolve.update(self._database.execute("SELECT path, target FROM links WHERE path = ?", [path]))
        while self._changed_names:
            name = self._changed_names.pop()
            to_resolve.update(self._database.execute("SELECT path, target FROM links WHERE name = ?", [name]))
        resolved = [(self.resolve(target, path), path, target) for path, target in to_resolve]
        self._database.executemany("UPDATE links SET resolved = ? WHERE path = ? AND target = ?", resolved)

    def _paths_marked(self, mark: str) -> list[str]:
        return [path for (path,) in self._database.execute("SELECT path FROM marks WHERE mark = ?", [mark])]


def _last_part(target: str) -> str:
    """What follows the last slash."""
    return target.rpartition("/")[2]
