"""One partition's vectors from one model. Every query names the model, so two models never meet.

A vector is keyed by the hash of its chunk's text, so a rename or a small edit embeds little. A document's centroid is
the mean of its vectors, and exists once all its chunks have one. All have length 1, so a dot product is a cosine.

Searches read a copy in memory, which has the documents that have a centroid.
"""

from collections.abc import Collection, Iterable
from itertools import groupby
from typing import Any

import numpy as np
from pgvector import HalfVector
from psycopg import sql

from cm_core.index.database import Database, stored_query
from cm_core.index.partition import Partition
from cm_core.index.read_cache import CachedVectors
from cm_core.index.vector_copy import VectorCopy
from cm_core.search.documents import Floats, number_of

# The copy in memory is loaded in steps of about this many chunks.
_CHUNKS_PER_STEP = 4000

# pgvector sends a vector as big-endian floats of 16 bits, after a header that is as long as two of them.
_HALF_FLOAT = np.dtype(">f2")
_HEADER_FLOATS = 2


class Vectors:
    """`model` is the embedder's fingerprint. With none, the chunks have their texts and no vectors."""

    def __init__(self, partition: Partition, model: str = "", dimensions: int = 0) -> None:
        self.partition = partition
        self.model = model
        self._dimensions = dimensions

    # Reading. The caller holds the partition's lock, which may be shared.

    def in_memory(self) -> VectorCopy:
        """The copy in memory, up to date. The first time, that takes about a second for 100,000 chunks."""
        cached = self._cached()
        while self._load_step(cached):
            pass
        return cached.copy

    def load_step(self) -> int:
        """Does a little of the work of `in_memory`. Returns how many documents are still to be loaded."""
        return self._load_step(self._cached())

    def fetch_chunks(self, numbers: list[int]) -> dict[int, Floats]:
        """For each document a row for each chunk, of zeros where it is not embedded yet. It keeps nothing in memory."""
        rows = sorted(self._run(stored_query("chunk_vectors"), numbers=numbers))
        by_document = groupby(rows, key=lambda row: number_of(row[0]))
        return {number: self._matrix(vector for _, vector in own) for number, own in by_document}

    def nearest_documents(self, vector: Floats, limit: int) -> list[tuple[int, float]]:
        """The numbers and cosines of the documents whose centroids are nearest, the nearest first."""
        query = """SELECT number, -(embedding <#> %(vector)b) AS cosine FROM centroids
                   WHERE shelf = {partition} AND model = {model} ORDER BY cosine DESC LIMIT %(limit)s"""
        return self._run(query, vector=HalfVector(vector), limit=limit)

    def centroids(self, numbers: Collection[int]) -> Floats:
        """A row for each document's number, of zeros where the document is not embedded yet. This needs no lock."""
        rows = self._run(stored_query("centroids"), numbers=list(numbers))
        return self._matrix(vector for (vector,) in rows)

    # Embedding: ask what is `unembedded`, `add` those vectors, and `finish` the documents that then have all theirs.

    def embedded(self, numbers: Collection[int]) -> set[int]:
        """The numbers of those of the documents that are finished."""
        return {number for (number,) in self._run(stored_query("embedded"), numbers=list(numbers))}

    def unembedded(self, numbers: Collection[int], limit: int) -> list[tuple[bytes, str]]:
        """The hashes and texts of these documents' chunks that have no vector yet."""
        return self._run(stored_query("unembedded"), numbers=list(numbers), limit=limit)

    def add(self, hashes: list[bytes], vectors: Iterable[Floats]) -> None:
        query = """INSERT INTO vectors SELECT {partition}, {model}, * FROM unnest(%(hashes)b, %(vectors)b)
                   ON CONFLICT DO NOTHING"""
        self._run(query, hashes=hashes, vectors=[HalfVector(vector) for vector in vectors])

    def finish(self, numbers: Collection[int]) -> None:
        """Stores the centroids of these documents, all of whose chunks must have a vector.

        The caller holds the partition's lock alone.
        """
        self._run(stored_query("add_centroids"), numbers=list(numbers))
        if cached := self.partition.cache.vectors.get(self.model):
            cached.outdated.update(numbers)

    # Upkeep.

    def prune(self, beside: str | None) -> None:
        """Deletes the vectors of text that is gone, and those of every other model but the one named `beside`."""
        kept_models = [self.model, beside or self.model]
        copies = self.partition.cache.vectors
        for model in set(copies).difference(kept_models):
            copies.pop(model, None)
        # Earlier versions built HNSW indexes. Nothing reads those now, and they make each new vector slow to store.
        query = "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema AND indexname ~ %(pattern)s"
        for (name,) in self._run(query, pattern=f"^hnsw_{self.partition.id}_"):
            self._run(f"DROP INDEX {name}")
        self._run("DELETE FROM centroids WHERE shelf = {partition} AND model != ALL(%(kept)s)", kept=kept_models)
        self._run("DELETE FROM vectors WHERE shelf = {partition} AND model != ALL(%(kept)s)", kept=kept_models)
        self.drop_unused()

    def drop_unused(self) -> None:
        """Deletes the vectors of text that no chunk has any more, whichever model made them."""
        self._run(stored_query("drop_unused"))

    def _cached(self) -> CachedVectors:
        partition = self.partition
        copies = partition.cache.vectors
        cached = copies.get(self.model)
        if cached and not cached.copy.is_mostly_unused:
            return cached
        copy = VectorCopy(self._dimensions, partition.chunk_count, len(partition.documents))
        empty = CachedVectors(copy, outdated=set(partition.documents) if self.model else set())
        if cached:
            copies[self.model] = empty
        # Of several readers that come at once, all take the first one's.
        return copies.setdefault(self.model, empty)

    def _load_step(self, cached: CachedVectors) -> int:
        with cached.updating:
            if not cached.outdated:
                return 0
            numbers = self._next_step(cached.outdated)
            cached.copy.remove(numbers)
            if finished := sorted(self.embedded(numbers)):
                rows = sorted(self._run(stored_query("chunk_vectors"), numbers=finished))
                keys = np.array([key for key, _ in rows], np.int64)
                cached.copy.add(keys, self._matrix(vector for _, vector in rows), self.centroids(finished))
            cached.outdated.difference_update(numbers)
            if not cached.outdated:
                cached.copy.update_index()
            return len(cached.outdated)

    def _next_step(self, numbers: Iterable[int]) -> list[int]:
        """The first of these documents that fill a step. Some may be gone."""
        step = []
        chunks = 0
        for number in numbers:
            step.append(number)
            document = self.partition.documents.get(number)
            chunks += document.chunks if document else 1
            if chunks >= _CHUNKS_PER_STEP:
                break
        return step

    def _matrix(self, vectors: Iterable[bytes | None]) -> Floats:
        """Decodes vectors as pgvector sends them, into a row each. A missing one becomes zeros."""
        width = _HEADER_FLOATS + self._dimensions
        zeros = bytes(width * _HALF_FLOAT.itemsize)
        data = b"".join(vector or zeros for vector in vectors)
        rows = np.frombuffer(data, _HALF_FLOAT).reshape(-1, width)
        return rows[:, _HEADER_FLOATS:].astype(np.float32)

    def _run(self, query: str, **values: object) -> list[Any]:
        """Runs a query and returns its rows. It fills in `{partition}` and `{model}` as literal text."""
        statement = sql.SQL(query).format(partition=self.partition.id, model=self.model)
        with self.partition.database.connection() as connection:
            cursor = connection.execute(statement, values, binary=True)
            return cursor.fetchall() if cursor.description else []


def has_any(database: Database, model: str) -> bool:
    """Whether the home has a vector from the model with this fingerprint, in any partition."""
    query = """SELECT true FROM shelves WHERE home = %s
               AND (SELECT true FROM vectors WHERE shelf = shelves.shelf AND model = %s LIMIT 1)"""
    with database.connection() as connection:
        return connection.execute(query, (database.home_key, model)).fetchone() is not None
