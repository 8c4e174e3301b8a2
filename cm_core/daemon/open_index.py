"""Opens the index for a search inside the daemon, once it has caught up with our own writes."""

import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np

from cm_core.config.deadlines import stretched
from cm_core.daemon import waiting
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.indexer.mirror import Mirror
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
from cm_core.search.meaning import Meaning
from cm_core.search.note_lookup import Scope
from cm_core.store.workspace import Workspace

# A caller with all the time in the world still should not wait longer than this for vectors.
_VECTOR_SECONDS = 30
# Even a caller in a hurry waits this long for stored vectors to be read, which is enough for an ordinary workspace.
_LEAST_LOADING_SECONDS = 0.3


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
        scopes: list[Scope] = []
        for partition, (local_corpus, reader) in zip(self.partitions, self.scopes, strict=True):
            corpus = IndexedCorpus(vectors[partition], has_messages=local_corpus.has_messages)
            scopes.append((corpus, reader))
        return scopes

    def meaning(self, query: Query, pool: Executor) -> Meaning | None:
        """The query's vector, which is worked out in the pool while the keywords are searched."""
        if self.embedder is None:
            return None
        given = np.array(query.vector, np.float32)
        if len(given) == self.embedder.dimensions and np.isfinite(given).all() and given.any():
            return Meaning.known([ranking.unit(given)], self.embedder.scale)
        if query.vector:
            self.warnings.append(Notice(Code.VECTOR_DOES_NOT_FIT))
        return Meaning.of(query.text, pool, self.embedder.query, self.embedder.scale)


def caller_for(indexer: Indexer, wanted: Filter) -> Caller:
    """Stands in for the client that has sent this filter."""
    caller = Caller.of_task(indexer.home, GLOBAL, "daemon")
    return caller if wanted.private else caller.as_agent()


@contextmanager
def opened(
    indexer: Indexer,
    notes: list[str],
    messages: list[str],
    wanted: Filter,
    deadline: float,
    report: Report,
    when_up_to_date: Callable[[], object] | None = None,
) -> Iterator[OpenIndex]:
    """The notes and the messages of these workspaces. After the deadline it takes what is ready, and says so.

    `when_up_to_date` is called before the index is locked.
    """
    with indexer.searches.turn(deadline):
        queues, embedder, warnings = _caught_up(indexer, _mirrors(indexer, notes, messages), deadline, report)
        if embedder and when_up_to_date:
            when_up_to_date()
        with _locked_scopes(queues, caller_for(indexer, wanted), has_vectors=embedder is not None) as scopes:
            partitions = {queue.partition: queue.workspace for queue in queues}
            yield OpenIndex(scopes, embedder, warnings, partitions)


def _caught_up(
    indexer: Indexer, mirrors: list[Mirror], deadline: float, report: Report
) -> tuple[list[EmbeddingQueue], Embedder | None, list[Notice]]:
    """Waits for the mirrors. The embedder is None unless all their vectors are its own, and are in memory."""
    indexer.recover()
    indexer.database.get(deadline, report)
    warnings = []
    embedder = None
    try:
        embedder = indexer.embedder.get(deadline, report)
    except Unavailable as error:
        warnings.append(Notice(Code.SEARCHED_BY_KEYWORDS, reason=reason(error)))
    warnings += _wait_for_keywords(mirrors, deadline, report)
    queues = [mirror.queue for mirror in mirrors if mirror.queue]
    if embedder and any(queue.embedder is not embedder for queue in queues):
        # Another model may have taken over just now. A query must never meet the vectors of a different one.
        embedder = indexer.embedder.value
        _wait_for_keywords(mirrors, deadline, report)
        queues = [mirror.queue for mirror in mirrors if mirror.queue]
    if embedder and all(queue.embedder is embedder for queue in queues):
        warnings += _wait_for_vectors(queues, deadline, report)
    else:
        embedder = None
    if embedder and not _load_vectors(queues, deadline, report):
        warnings.append(Notice(Code.SEARCHED_BY_KEYWORDS, reason="the daemon is still loading the vectors"))
        embedder = None
    return queues, embedder, warnings


def _mirrors(indexer: Indexer, notes: list[str], messages: list[str]) -> list[Mirror]:
    """Those of the notes first. Each workspace is opened only once."""
    by_name = {name: indexer.mirrors_of(name) for name in messages}
    mirrors = [by_name[name][0] if name in by_name else indexer.mirror(name) for name in notes]
    for name in messages:
        mirrors += [mirror for mirror in by_name[name] if mirror.has_messages]
    return mirrors


def _wait_for_keywords(mirrors: list[Mirror], deadline: float, report: Report) -> list[Notice]:
    behind = [mirror for mirror in mirrors if not mirror.is_up_to_date()]
    runs = [mirror.reconcile() for mirror in behind]
    warnings = []
    for mirror, run in zip(behind, runs, strict=True):
        if not waiting.for_keywords(mirror, run, deadline, report):
            warnings.append(Notice(Code.STILL_INDEXING, workspace=mirror.workspace.name))
    return warnings


def _wait_for_vectors(queues: list[EmbeddingQueue], deadline: float, report: Report) -> list[Notice]:
    warnings = []
    for queue in queues:
        waiting.for_vectors(queue, min(deadline, time.monotonic() + stretched(_VECTOR_SECONDS)), report, bulk_too=False)
        still_waiting = len(queue.urgent) + len(queue.bulk)
        if still_waiting:
            what = "Some messages" if queue.has_messages else f"{still_waiting} of the notes"
            warnings.append(Notice(Code.VECTORS_PENDING, what=what, workspace=queue.workspace.name))
    return warnings


def _load_vectors(queues: list[EmbeddingQueue], deadline: float, report: Report) -> bool:
    """Whether they are all in memory in time. If not, the daemon goes on loading them in the background."""
    for queue in queues:
        # Or else a cache that is being loaded could count as unused.
        queue.partition.cache.note_search()
    deadline = max(deadline, time.monotonic() + stretched(_LEAST_LOADING_SECONDS))
    return all(waiting.for_vectors_in_memory(queue.vectors, deadline, report) for queue in queues)


@contextmanager
def _locked_scopes(queues: list[EmbeddingQueue], caller: Caller, *, has_vectors: bool) -> Iterator[list[Scope]]:
    """Each partition with a reader of its workspace. No partition changes while the block runs."""
    with ExitStack() as held:
        workspaces = {queue.workspace.name: queue.workspace for queue in queues}
        readers = {name: held.enter_context(reading(caller, workspace)) for name, workspace in workspaces.items()}
        # In one order for all searches, since each waits behind any writer that waits for another search.
        for queue in sorted(queues, key=lambda queue: queue.partition.id):
            held.enter_context(queue.partition.lock.shared())
        scopes: list[Scope] = []
        for queue in queues:
            vectors = queue.vectors if has_vectors else Vectors(queue.partition)
            corpus = IndexedCorpus(vectors, has_messages=queue.has_messages)
            scopes.append((corpus, readers[queue.workspace.name]))
        yield scopes
