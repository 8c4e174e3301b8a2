"""The names that the daemon has found in each note, and the entities that the note therefore mentions.

A mention is an edge of the graph, like a wikilink, and is in no file. So it follows the note's text, and machines have
nothing to disagree about. Only its removal is stored: as an empty file in `answers/asked/`.
"""

import json
from collections.abc import Collection, Iterator, Mapping

from cm_core.store import note_ids, scan
from cm_core.store.catalog import tables
from cm_core.store.catalog.catalog import Catalog
from cm_core.text.names.directory import Reading
from cm_core.text.names.name import Name

# A reading counts only while its note is as it was, since words may have been made private.
_CURRENT = "readings JOIN files USING (path, revision)"
_DIRECTORY = "directory"


def removal_item(note_id: str, entity_id: str) -> str:
    """The name under which `asked` records that the user has removed this mention."""
    return note_ids.stable_id("unlinked", *sorted([note_id, entity_id]))


class Names:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._database = catalog.database

    def unread(self) -> list[str]:
        """The ids of the notes whose present text has no reading, the latest first."""
        query = """SELECT id FROM files LEFT JOIN readings USING (path, revision)
                   WHERE id IS NOT NULL AND readings.path IS NULL ORDER BY touched DESC"""
        return [note_id for (note_id,) in self._database.execute(query)]

    def store(self, readings: Mapping[tuple[str, str], Reading]) -> None:
        """Takes each reading by the path and the revision of its note."""
        rows = [(*file, json.dumps(reading.names), reading.words) for file, reading in readings.items()]
        with self._catalog.transaction():
            self._database.executemany("REPLACE INTO readings VALUES (?, ?, NULL, ?, ?)", rows)

    def drop_outdated(self) -> None:
        with self._catalog.transaction():
            for table in ("readings", "mentions"):
                current = f"SELECT 1 FROM files WHERE path = {table}.path AND revision = {table}.revision"
                self._database.execute(f"DELETE FROM {table} WHERE NOT EXISTS ({current})")

    def found(self) -> dict[str, list[Name]]:
        """The names in each note that has any, by its id."""
        query = f"SELECT id, names FROM {_CURRENT} WHERE names != '[]'"
        return {note_id: _names(names) for note_id, names in self._database.execute(query)}

    def readings(self) -> Iterator[tuple[str, Reading]]:
        """Each with the id of its note."""
        return self._readings("1")

    def unlinked(self, directory: str) -> Iterator[tuple[str, Reading]]:
        """The readings whose mentions have not been worked out with the directory of this fingerprint."""
        return self._readings("linked IS NULL" if tables.fact(self._database, _DIRECTORY) == directory else "1")

    def replace_mentions(self, entities_by_note: Mapping[str, Collection[str]], directory: str) -> None:
        """Stores the mentions of all the notes that `unlinked` has given."""
        if not entities_by_note:
            return
        notes = [(note_id,) for note_id in entities_by_note]
        of_note = "path IN (SELECT path FROM files WHERE id = ?)"
        with self._catalog.transaction():
            self._database.executemany(f"DELETE FROM mentions WHERE {of_note}", notes)
            self._database.executemany(f"UPDATE readings SET linked = 1 WHERE linked IS NULL AND {of_note}", notes)
            self._insert(entities_by_note)
            self._database.execute("REPLACE INTO facts VALUES (?, ?)", (_DIRECTORY, directory))

    def add_mentions(self, entity_id: str, mentioning_ids: Collection[str]) -> None:
        """For an entity that is being made. They count as soon as it exists."""
        with self._catalog.transaction():
            self._insert({note_id: [entity_id] for note_id in mentioning_ids})

    def _insert(self, entities_by_note: Mapping[str, Collection[str]]) -> None:
        rows = []
        for note_id, entity_ids in entities_by_note.items():
            rows += [(entity_id, scan.ASKED + removal_item(note_id, entity_id), note_id) for entity_id in entity_ids]
        self._database.executemany(
            f"REPLACE INTO mentions SELECT path, revision, ?, ? FROM {_CURRENT} WHERE id = ?", rows
        )

    def _readings(self, condition: str) -> Iterator[tuple[str, Reading]]:
        query = f"SELECT id, words, names FROM {_CURRENT} WHERE {condition}"
        for note_id, words, names in self._catalog.stream(query):
            yield note_id, Reading(words, _names(names))


def _names(stored: str) -> list[Name]:
    return [Name(*fields) for fields in json.loads(stored)]
