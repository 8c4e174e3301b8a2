"""Embeds every workspace with the embedder's successor, and then lets that take over.

Meanwhile the earlier model answers searches and embeds new notes. What is stored stays, so a restart loses nothing.
"""

import logging
import math
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial

from cm_core.daemon import waiting
from cm_core.daemon.indexer import second_vectors
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.index.database import Broken
from cm_core.index.vectors import Vectors
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.providers.local.embedder import Embedder
from cm_core.search.documents import Floats
from cm_core.store.workspace import names

# A new note waits for at most one such step.
_CHUNKS_PER_STEP = 96
# The second pass takes what was written during the first. The rest is embedded after the switch, as any new note is.
_PASSES = 2

log = logging.getLogger(__name__)


def run(indexer: Indexer, threads: Executor) -> None:
    successor = indexer.embedder.successor.value
    if successor is None:
        return
    indexer.reembedding_failure = None
    try:
        for _ in range(_PASSES):
            for queue in _all_queues(indexer):
                _embed_partition(indexer, queue, successor, threads)
    except Exception as error:
        indexer.reembedding_failure = error
        raise
    indexer.embedder.switch()


def _all_queues(indexer: Indexer) -> Iterator[EmbeddingQueue]:
    """Those of every workspace that can be read, each with its keywords up to date."""
    for name in names(indexer.home):
        try:
            mirrors = indexer.mirrors_of(name)
            for mirror in mirrors:
                mirror.reconcile().result()
        except Broken:
            raise
        except (ContextMemoryError, OSError) as error:
            # A vault whose drive is gone must not hold up all the others.
            log.warning("%s is embedded after the change of the model: %s", name, reason(error))
            continue
        for mirror in mirrors:
            if mirror.queue is None:
                raise Unavailable("Postgres stopped")
            yield mirror.queue


def _embed_partition(indexer: Indexer, queue: EmbeddingQueue, successor: Embedder, threads: Executor) -> None:
    vectors = Vectors(queue.partition, successor.fingerprint, successor.dimensions)
    embed = partial(_embed, indexer, successor, threads)
    second_vectors.make(vectors, second_vectors.unfinished(vectors), embed, _CHUNKS_PER_STEP)


def _embed(indexer: Indexer, successor: Embedder, threads: Executor, texts: list[str]) -> list[Floats]:
    # New notes come first, since searches wait for them.
    for queue in indexer.usable_queues():
        waiting.for_vectors(queue, math.inf, lambda step: None, bulk_too=False)
    vectors = list(threads.map(successor.passage, texts))
    indexer.reembedded += len(texts)
    return vectors
