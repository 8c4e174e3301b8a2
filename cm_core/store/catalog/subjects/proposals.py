"""The proposed threads, and the conversations that are proposed for a thread. Answered ones are among them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from cm_core.model.subjects import Fit, Mention, Subject
from cm_core.store.catalog import tables
from cm_core.store.catalog.catalog import Catalog
from cm_core.store.catalog.subjects.passages import Packed, StoredPassages

_BASIS = "thread_proposals"
_SUBJECT = "subject"
_FIT = "fit"


class ThreadProposals:
    def __init__(self, catalog: Catalog) -> None:
        self.passages = StoredPassages(catalog)
        self._catalog = catalog
        self._database = catalog.database

    @property
    def basis(self) -> str | None:
        """What they were worked out from."""
        return tables.fact(self._database, _BASIS)

    def subjects(self) -> list[Subject]:
        subjects = []
        for stored in self._stored(_SUBJECT):
            mentions = [Mention(**mention) for mention in stored["mentions"]]
            subjects.append(Subject(title=stored["title"], mentions=mentions))
        return subjects

    def fits(self) -> list[Fit]:
        return [Fit(thread_id=fit["thread_id"], mention=Mention(**fit["mention"])) for fit in self._stored(_FIT)]

    def replace(
        self,
        basis: str,
        proposals: Sequence[Subject | Fit],
        revisions: Mapping[str, str],
        new_passages: Mapping[str, Packed],
    ) -> None:
        """`revisions` has those of the segments and cards that were read, by path.

        If one has changed since, nothing is stored. Its text may have been forgotten, and the work is due again anyway.
        """
        with self._catalog.transaction():
            present = self._database.execute("SELECT path, revision FROM segments").fetchall()
            if not revisions.items() <= set(present):
                return
            self.passages.update(new_passages, revisions.keys())
            rows = [(_FIT if isinstance(one, Fit) else _SUBJECT, json.dumps(asdict(one))) for one in proposals]
            self._database.execute("DELETE FROM thread_proposals")
            self._database.executemany("INSERT INTO thread_proposals VALUES (?, ?)", rows)
            self._database.execute("REPLACE INTO facts VALUES (?, ?)", (_BASIS, basis))

    def _stored(self, kind: str) -> Iterator[dict[str, Any]]:
        query = "SELECT proposal FROM thread_proposals WHERE kind = ? ORDER BY rowid"
        return (json.loads(stored) for (stored,) in self._database.execute(query, [kind]).fetchall())
