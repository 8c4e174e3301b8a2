"""Opens the index for a search inside the daemon, once it has caught up with our own writes."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np

from cm_core.daemon import waiting
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.index.corpus import IndexedCorpus
from cm_core.index.partition import Partition
from cm_core.index.vectors import Vectors
from cm_core.model.errors import Unavailable, reason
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
    warnings: list[str]
    shelves: dict[Partition, Workspace]

    def with_vectors(self, vectors: Mapping[Partition, Vectors]) -> list[Scope] | None:
        """The scopes with another model's vectors. None if the index has been opened anew since those were made."""
        if not vectors.keys() >= set(self.shelves):
            return None
        pairs = zip(self.shelves, self.scopes, strict=True)
        return [(IndexedCorpus(vectors[shelf], has_messages=c.has_messages), reader) for shelf, (c, reader) in pairs]

    def meaning(self, query: Query, pool: Executor) -> Meaning | None:
        if self.embedder is None:
            return None
        given = np.array(query.vector, np.float32)
        fits = len(given) == self.embedder.dimensions and np.isfinite(given).all() and given.any()
        if query.vector and not fits:
            self.warnings.append("The query's vector does not fit the configured model, so the text was embedded.")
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
    mirrors = [indexer.mirror(name) for name in notes] + [m for name in messages for m in indexer.both(name)[1:]]
    indexer.recover()
    indexer.database.get(deadline, report)
    warnings, embedder = [], None
    try:
        embedder = indexer.embedder.get(deadline, report)
    except Unavailable as error:
        warnings.append(f"Searched by keywords only, because the model is not ready: {reason(error)}.")
    for mirror, run in [(mirror, mirror.reconcile()) for mirror in mirrors]:
        if not waiting.for_keywords(mirror, run, deadline, report):
            warnings.append(f"{mirror.workspace.name} is still being indexed, so hits may be missing.")
    backlogs = [mirror.backlog for mirror in mirrors if mirror.backlog]
    if not all(backlog.embedder for backlog in backlogs):
        embedder = None
    for backlog in backlogs if embedder else ():
        waiting.for_vectors(backlog, min(deadline, time.monotonic() + _VECTOR_SECONDS), report, bulk_too=False)
        if left := len(backlog.urgent) + len(backlog.bulk):
            what = "Some messages" if backlog.has_messages else f"{left} of the notes"
            warnings.append(
                f"{what} in {backlog.workspace.name} are found by keywords only, until their vectors are ready. "
                "cm index waits for that."
            )
    with ExitStack() as held:
        workspaces = {backlog.workspace.name: backlog.workspace for backlog in backlogs}
        caller = caller_for(indexer, wanted)
        readers = {name: held.enter_context(reading(caller, each)) for name, each in workspaces.items()}
        for backlog in backlogs:
            held.enter_context(backlog.shelf.lock)
        scopes: list[Scope] = [
            (IndexedCorpus(b.vectors, has_messages=b.has_messages), readers[b.workspace.name]) for b in backlogs
        ]
        yield OpenIndex(scopes, embedder, warnings, {backlog.shelf: backlog.workspace for backlog in backlogs})
