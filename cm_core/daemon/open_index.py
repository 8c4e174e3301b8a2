"""Opens the index for a search inside the daemon, once it has caught up with our own writes."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np

from cm_core.config.deadlines import stretched
from cm_core.daemon import waiting
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.index.corpus import IndexedCorpus
from cm_core.index.partition import Partition
from cm_core.index.vectors import Vectors
from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Report
from cm_core.model.query import Filter, Query
from cm_core.model.vocab import GLOBAL
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.providers.local.embedder import Embedder
from cm_core.search import ranking
from cm_core.search.hybrid import Scope
from cm_core.search.scoring import Meaning
from cm_core.store.workspace import Workspace

# A caller with all the time in the world still should not wait longer than this for vectors.
_VECTOR_SECONDS = 30


@dataclass(frozen=True)
class OpenIndex:
    scopes: list[Scope]
    embedder: Embedder | None
    warnings: list[Notice]
    partitions: dict[Partition, Workspace]

    def with_vectors(self, vectors: Mapping[Partition, Vectors]) -> list[Scope] | None:
        """The scopes with another model's vectors. None if the index has been opened anew since those were made."""
        if not vectors.keys() >= set(self.partitions):
            return None
        pairs = zip(self.partitions, self.scopes, strict=True)
        return [
            (IndexedCorpus(vectors[partition], has_messages=c.has_messages), reader) for partition, (c, reader) in pairs
        ]

    def meaning(self, query: Query, pool: Executor) -> Meaning | None:
        if self.embedder is None:
            return None
        given = np.array(query.vector, np.float32)
        fits = len(given) == self.embedder.dimensions and np.isfinite(given).all() and given.any()
        if query.vector and not fits:
            self.warnings.append(Notice(Code.VECTOR_DOES_NOT_FIT))
        pending = pool.submit(ranking.unit, given) if fits else pool.submit(self.embedder.query, query.text)
        return Meaning(pending, self.embedder.similarity)


def caller_for(indexer: Indexer, wanted: Filter) -> Caller:
    """Stands in for the client that has sent this filter."""
    caller = Caller.of_task(indexer.home, GLOBAL, "daemon")
    return caller if wanted.private else caller.as_agent()


@contextmanager
def opened(
    indexer: Indexer, notes: list[str], messages: list[str], wanted: Filter, deadline: float, report: Report
) -> Iterator[OpenIndex]:
    """The notes and the messages of these workspaces. After the deadline it takes what is ready, and says so."""
    mirrors = [indexer.mirror(name) for name in notes] + [m for name in messages for m in indexer.mirrors_of(name)[1:]]
    indexer.recover()
    indexer.database.get(deadline, report)
    warnings, embedder = [], None
    try:
        embedder = indexer.embedder.get(deadline, report)
    except Unavailable as error:
        warnings.append(Notice(Code.SEARCHED_BY_KEYWORDS, reason=reason(error)))
    for mirror, run in [(mirror, mirror.reconcile()) for mirror in mirrors]:
        if not waiting.for_keywords(mirror, run, deadline, report):
            warnings.append(Notice(Code.STILL_INDEXING, workspace=mirror.workspace.name))
    queues = [mirror.queue for mirror in mirrors if mirror.queue]
    if not all(queue.embedder for queue in queues):
        embedder = None
    for queue in queues if embedder else ():
        until = min(deadline, time.monotonic() + stretched(_VECTOR_SECONDS))
        waiting.for_vectors(queue, until, report, bulk_too=False)
        if left := len(queue.urgent) + len(queue.bulk):
            what = "Some messages" if queue.has_messages else f"{left} of the notes"
            warnings.append(Notice(Code.VECTORS_PENDING, what=what, workspace=queue.workspace.name))
    with ExitStack() as held:
        workspaces = {queue.workspace.name: queue.workspace for queue in queues}
        caller = caller_for(indexer, wanted)
        readers = {name: held.enter_context(reading(caller, each)) for name, each in workspaces.items()}
        for queue in queues:
            held.enter_context(queue.partition.lock)
        scopes: list[Scope] = [
            (IndexedCorpus(b.vectors, has_messages=b.has_messages), readers[b.workspace.name]) for b in queues
        ]
        yield OpenIndex(scopes, embedder, warnings, {queue.partition: queue.workspace for queue in queues})
