"""One shelf's vectors from one model. Every query names the model, so two models never meet."""

import os
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

import numpy as np
from pgvector import HalfVector
from psycopg import sql

from cm_core.config.home import bundled
from cm_core.index.partition import Partition
from cm_core.search.documents import Chunks, Floats

# Up to here an exact scan is quick, and misses nothing.
EXACT_UP_TO = 30_000


class Vectors:
    """With no model, it has the texts and no vectors."""

    def __init__(self, partition: Partition, model: str = "", dimensions: int = 0) -> None:
        self.partition, self.model, self._dimensions = partition, model, dimensions
        self._index = f"hnsw_{partition.id}_{model}"
        valid = "SELECT true FROM pg_index WHERE indexrelid = to_regclass(%(name)s) AND indisvalid"
        self._has_index = bool(model and self._run(valid, name=self._index))

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None = None) -> list[tuple[int, float]]:
        """Chunk keys with their cosines, in no order. `within` holds numbers of documents."""
        query = _query("nearest" if within is None else "nearest_within")
        return self._run(query, vector=HalfVector(vector), limit=limit, numbers=list(within or ()))

    def nearest_documents(self, vector: Floats, limit: int) -> list[tuple[int, float]]:
        query = """SELECT number, -(embedding <#> %(vector)b) AS cosine FROM centroids
                   WHERE shelf = {shelf} AND model = {model} ORDER BY cosine DESC LIMIT %(limit)s"""
        return self._run(query, vector=HalfVector(vector), limit=limit)

    def chunks(self, keys: Collection[int]) -> Chunks:
        rows = sorted(self._run(_query("chunks"), keys=list(keys)))
        found = np.array([row[0] for row in rows], np.int64)
        return Chunks(found, [row[1] for row in rows], self._matrix(row[2] for row in rows))

    def centroids(self, numbers: Collection[int]) -> Floats:
        """A row for each number, of zeros where the document is not embedded yet."""
        query = """SELECT (SELECT halfvec_send(embedding) FROM centroids
                           WHERE shelf = {shelf} AND number = wanted AND model = {model})
                   FROM unnest(%(numbers)b::integer[]) WITH ORDINALITY AS asked (wanted, place) ORDER BY place"""
        return self._matrix(data for (data,) in self._run(query, numbers=list(numbers)))

    def embedded(self, numbers: Collection[int]) -> set[int]:
        """Those of the documents whose every chunk has a vector."""
        query = """SELECT wanted FROM unnest(%(numbers)b::integer[]) AS wanted
                   WHERE (SELECT true FROM centroids WHERE shelf = {shelf} AND number = wanted AND model = {model})"""
        return {number for (number,) in self._run(query, numbers=list(numbers))}

    def unembedded(self, numbers: Collection[int], limit: int) -> list[tuple[bytes, str]]:
        return self._run(_query("unembedded"), numbers=list(numbers), limit=limit)

    def add(self, hashes: list[bytes], vectors: Iterable[Floats]) -> None:
        query = """INSERT INTO vectors SELECT {shelf}, {model}, * FROM unnest(%(hashes)b, %(vectors)b)
                   ON CONFLICT DO NOTHING"""
        self._run(query, hashes=hashes, vectors=[HalfVector(vector) for vector in vectors])

    def finish(self, numbers: Collection[int]) -> None:
        self._run(_query("add_centroids"), numbers=list(numbers))

    def prune(self, beside: str | None) -> None:
        """Drop the vectors of text that is gone, and of other models but one."""
        kept = [self.model, beside or self.model]
        query = "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema AND indexname ~ %(pattern)s"
        for (name,) in self._run(query, pattern=f"^hnsw_{self.partition.id}_(?!{'|'.join(kept)})"):
            self._run(f"DROP INDEX {name}")
        self._run("DELETE FROM centroids WHERE shelf = {shelf} AND model != ALL(%(kept)s)", kept=kept)
        self._run("DELETE FROM vectors WHERE shelf = {shelf} AND model != ALL(%(kept)s)", kept=kept)
        self.drop_unused()

    def drop_unused(self) -> None:
        self._run("""DELETE FROM vectors WHERE shelf = {shelf}
                     AND (SELECT true FROM chunks WHERE shelf + 0 = {shelf} AND hash = vectors.hash LIMIT 1) IS NULL""")

    @property
    def needs_index(self) -> bool:
        return not self._has_index and self.partition.chunk_count > EXACT_UP_TO

    def build_index(self) -> None:
        """Takes a few minutes for 100,000 chunks. Reads and writes go on beside it."""
        # A build that was interrupted leaves an index behind that is marked as not valid.
        self._run(f"DROP INDEX IF EXISTS {self._index}")
        create = sql.SQL(f"""CREATE INDEX CONCURRENTLY {self._index} ON vectors
                             USING hnsw ((embedding::halfvec({self._dimensions})) halfvec_ip_ops)
                             WHERE shelf = {{}} AND model = {{}}""")  # fmt: skip
        with self.partition.database.connection() as connection:
            if not self.partition.database.is_shared:
                # A graph that does not fit is built on disk, many times more slowly.
                needed = self.partition.chunk_count * (2 * self._dimensions + 1000)
                memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
                connection.execute(f"SET maintenance_work_mem = {max(min(needed, memory // 4) >> 10, 65536)}")
            connection.execute(create.format(self.partition.id, self.model))
        self._run("ANALYZE vectors")
        self._has_index = True

    def _matrix(self, rows: Iterable[bytes | None]) -> Floats:
        # pgvector sends two numbers of 16 bits before the values.
        blank = bytes(4 + 2 * self._dimensions)
        halves = np.frombuffer(b"".join(row or blank for row in rows), ">f2").reshape(-1, 2 + self._dimensions)
        return halves[:, 2:].astype(np.float32)

    def _run(self, query: str, **values: object) -> list[Any]:
        embedding = f"embedding::halfvec({self._dimensions})" if "{embedding}" in query and self._has_index else None
        parts = {"shelf": self.partition.id, "model": self.model, "embedding": sql.SQL(embedding or "embedding")}
        with self.partition.database.connection() as connection:
            cursor = connection.execute(sql.SQL(query).format(**parts), values, binary=True)
            return cursor.fetchall() if cursor.description else []


@cache
def _query(name: str) -> str:
    return bundled(f"sql/queries/{name}.sql").read_text()
