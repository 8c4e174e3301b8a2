"""The passages of each segment and card, packed by the daemon. They are kept so that only new ones have to be read."""

import json
from collections.abc import Collection, Mapping
from typing import NamedTuple

from cm_core.store.catalog.catalog import Catalog


class Packed(NamedTuple):
    """The passages of one document. `basis` says what they were made from."""

    basis: str
    facts: str
    vectors: bytes


class StoredPassages:
    def __init__(self, catalog: Catalog) -> None:
        self._database = catalog.database

    def by_path(self) -> dict[str, Packed]:
        rows = self._database.execute("SELECT path, basis, facts, vectors FROM passages")
        return {path: Packed(*packed) for path, *packed in rows}

    def update(self, new: Mapping[str, Packed], kept_paths: Collection[str]) -> None:
        """Stores the new ones, and drops all that are not at the kept paths. Call it inside a transaction."""
        rows = [(path, *packed) for path, packed in new.items()]
        self._database.executemany("REPLACE INTO passages VALUES (?, ?, ?, ?)", rows)
        query = "DELETE FROM passages WHERE path NOT IN (SELECT value FROM json_each(?))"
        self._database.execute(query, [json.dumps(list(kept_paths))])
