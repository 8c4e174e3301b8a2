"""One partition's vectors from one model. Every query names the model, so two models never meet.

A vector is keyed by the hash of its chunk's text, so a rename or a small edit embeds little. A document's centroid is
the mean of its vectors, and exists once all its chunks have one. All have length 1, so a dot product is a cosine.
"""

import os
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

import numpy as np
from pgvector import HalfVector
from psycopg import sql

from cm_core.config.home import bundled
from cm_core.index.database import Database
from cm_core.index.partition import Partition
from cm_core.search.documents import Chunks, Floats

# Up to this many chunks an exact scan is quick, and misses nothing. A larger partition gets an HNSW index.
EXACT_UP_TO = 30_000

# pgvector sends a vector as big-endian floats of 16 bits, after a header that is as long as two of them.
_HALF_FLOAT = np.dtype(">f2")
_HEADER_FLOATS = 2

# Building an HNSW index takes about this much memory for each vector, beside the vector itself.
_GRAPH_BYTES_PER_VECTOR = 1000
# A build gets at least Postgres' default, and at most a quarter of the machine's memory.
_LEAST_BUILD_KILOBYTES = 65536
_LARGEST_SHARE_OF_MEMORY = 0.25


class Vectors:
    """`model` is the embedder's fingerprint. With none, the chunks have their texts and no vectors."""

    def __init__(self, partition: Partition, model: str = "", dimensions: int = 0) -> None:
        self.partition = partition
        self.model = model
        self._dimensions = dimensions
        self._index_name = f"hnsw_{partition.id}_{model}"
        self._has_index = bool(model) and self._is_index_valid()

    # Reading.

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None = None) -> list[tuple[int, float]]:
        """The keys and cosines of the nearest chunks, in no order. `within` narrows it to some documents' numbers."""
        if within is None:
            return self._run(_query("nearest"), vector=HalfVector(vector), limit=limit)
        return self._run(_query("nearest_within"), vector=HalfVector(vector), limit=limit, numbers=list(within))

    def nearest_documents(self, vector: Floats, limit: int) -> list[tuple[int, float]]:
        """The numbers and cosines of the documents whose centroids are nearest, the nearest first."""
        query = """SELECT number, -(embedding <#> %(vector)b) AS cosine FROM centroids
                   WHERE shelf = {partition} AND model = {model} ORDER BY cosine DESC LIMIT %(limit)s"""
        return self._run(query, vector=HalfVector(vector), limit=limit)

    def chunks(self, keys: Collection[int]) -> Chunks:
        rows = sorted(self._run(_query("chunks"), keys=list(keys)))
        return Chunks(
            keys=np.array([key for key, _, _ in rows], np.int64),
            texts=[text for _, text, _ in rows],
            vectors=self._matrix(vector for _, _, vector in rows),
        )

    def centroids(self, numbers: Collection[int]) -> Floats:
        """A row for each document's number, of zeros where the document is not embedded yet."""
        rows = self._run(_query("centroids"), numbers=list(numbers))
        return self._matrix(vector for (vector,) in rows)

    # Embedding: ask what is `unembedded`, `add` those vectors, and `finish` the documents that then have all theirs.

    def embedded(self, numbers: Collection[int]) -> set[int]:
        """The numbers of those of the documents that are finished."""
        return {number for (number,) in self._run(_query("embedded"), numbers=list(numbers))}

    def unembedded(self, numbers: Collection[int], limit: int) -> list[tuple[bytes, str]]:
        """The hashes and texts of these documents' chunks that have no vector yet."""
        return self._run(_query("unembedded"), numbers=list(numbers), limit=limit)

    def add(self, hashes: list[bytes], vectors: Iterable[Floats]) -> None:
        query = """INSERT INTO vectors SELECT {partition}, {model}, * FROM unnest(%(hashes)b, %(vectors)b)
                   ON CONFLICT DO NOTHING"""
        self._run(query, hashes=hashes, vectors=[HalfVector(vector) for vector in vectors])

    def finish(self, numbers: Collection[int]) -> None:
        """Stores the centroids of these documents, all of whose chunks must have a vector."""
        self._run(_query("add_centroids"), numbers=list(numbers))

    # Upkeep.

    def prune(self, beside: str | None) -> None:
        """Deletes the vectors of text that is gone, and those of every other model but the one named `beside`."""
        kept_models = [self.model, beside or self.model]
        of_other_models = f"^hnsw_{self.partition.id}_(?!{'|'.join(kept_models)})"
        query = "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema AND indexname ~ %(pattern)s"
        for (name,) in self._run(query, pattern=of_other_models):
            self._run(f"DROP INDEX {name}")
        self._run("DELETE FROM centroids WHERE shelf = {partition} AND model != ALL(%(kept)s)", kept=kept_models)
        self._run("DELETE FROM vectors WHERE shelf = {partition} AND model != ALL(%(kept)s)", kept=kept_models)
        self.drop_unused()

    def drop_unused(self) -> None:
        """Deletes the vectors of text that no chunk has any more, whichever model made them."""
        self._run(_query("drop_unused"))

    @property
    def needs_index(self) -> bool:
        return not self._has_index and self.partition.chunk_count > EXACT_UP_TO

    def build_index(self) -> None:
        """Builds the HNSW index. That takes a few minutes for 100,000 chunks, and reads and writes go on beside it."""
        # A build that was interrupted leaves an index behind that is marked as not valid.
        self._run(f"DROP INDEX IF EXISTS {self._index_name}")
        create = sql.SQL(_query("create_hnsw_index")).format(
            index=sql.SQL(self._index_name), dimensions=self._dimensions, partition=self.partition.id, model=self.model
        )
        with self.partition.database.connection() as connection:
            # The memory of someone else's server is not ours to judge.
            if not self.partition.database.is_shared:
                connection.execute(f"SET maintenance_work_mem = {self._build_kilobytes()}")
            connection.execute(create)
        self._run("ANALYZE vectors")
        self._has_index = True

    def _is_index_valid(self) -> bool:
        query = "SELECT true FROM pg_index WHERE indexrelid = to_regclass(%(name)s) AND indisvalid"
        return bool(self._run(query, name=self._index_name))

    def _build_kilobytes(self) -> int:
        """The memory for building the index. A graph that does not fit is built on disk, many times more slowly."""
        bytes_per_vector = _HALF_FLOAT.itemsize * self._dimensions + _GRAPH_BYTES_PER_VECTOR
        needed = self.partition.chunk_count * bytes_per_vector
        installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        granted = min(needed, int(installed * _LARGEST_SHARE_OF_MEMORY))
        return max(granted // 1024, _LEAST_BUILD_KILOBYTES)

    def _matrix(self, vectors: Iterable[bytes | None]) -> Floats:
        """Decodes vectors as pgvector sends them, into a row each. A missing one becomes zeros."""
        width = _HEADER_FLOATS + self._dimensions
        zeros = bytes(width * _HALF_FLOAT.itemsize)
        data = b"".join(vector or zeros for vector in vectors)
        rows = np.frombuffer(data, _HALF_FLOAT).reshape(-1, width)
        return rows[:, _HEADER_FLOATS:].astype(np.float32)

    def _run(self, query: str, **values: object) -> list[Any]:
        """Runs a query and returns its rows. It fills in `{partition}`, `{model}` and `{embedding}` as literal text."""
        embedding = "embedding"
        if "{embedding}" in query and self._has_index:
            # The planner takes the HNSW index only for the very expression that it was built on.
            embedding = f"embedding::halfvec({self._dimensions})"
        statement = sql.SQL(query).format(partition=self.partition.id, model=self.model, embedding=sql.SQL(embedding))
        with self.partition.database.connection() as connection:
            cursor = connection.execute(statement, values, binary=True)
            return cursor.fetchall() if cursor.description else []


def has_any(database: Database, model: str) -> bool:
    """Whether the home has a vector from the model with this fingerprint, in any partition."""
    query = """SELECT true FROM shelves WHERE home = %s
               AND (SELECT true FROM vectors WHERE shelf = shelves.shelf AND model = %s LIMIT 1)"""
    with database.connection() as connection:
        return connection.execute(query, (database.home_key, model)).fetchone() is not None


@cache
def _query(name: str) -> str:
    return bundled(f"sql/queries/{name}.sql").read_text()
