"""Waits inside the daemon. A client takes a daemon that reports nothing for one that hangs."""

import time
from collections.abc import Callable
from concurrent import futures
from typing import TypeVar

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.indexer.mirror import Mirror
from cm_core.index.vectors import Vectors
from cm_core.model.errors import Unavailable
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress, Report

T = TypeVar("T")

_REPORT_SECONDS = 0.1
# For work that has no progress to show.
_SIGN_OF_LIFE_SECONDS = 0.5


def for_keywords(mirror: Mirror, run: futures.Future[None], deadline: float, report: Report) -> bool:
    """Whether this run of the mirror has ended by the deadline."""
    while not futures.wait([run], _REPORT_SECONDS).done:
        if time.monotonic() > deadline:
            return False
        report(mirror.progress)
    run.result()
    return True


def for_vectors(queue: EmbeddingQueue, deadline: float, report: Report, *, bulk_too: bool) -> None:
    """Returns when the queue has done its urgent work, or all of it, or at the deadline."""

    def is_done() -> bool:
        return queue.is_empty if bulk_too else not queue.urgent

    total = 0
    while time.monotonic() < deadline:
        with queue.stepped:
            if queue.stepped.wait_for(is_done, _REPORT_SECONDS):
                return
        failure = queue.partition.database.failure or queue.failure
        if failure:
            raise failure
        left = queue.chunks()
        total = max(total, left)
        report(Progress("Embedding (chunks)", total - left, total))


def for_vectors_in_memory(vectors: Vectors, deadline: float, report: Report) -> bool:
    """Loads them, and lets writers in between the steps. Returns whether that has ended by the deadline."""
    partition = vectors.partition
    while True:
        with partition.lock.shared():
            left = vectors.load_step()
            total = len(partition.documents)
        if left == 0:
            return True
        if time.monotonic() > deadline:
            return False
        report(Progress("Loading vectors", max(total - left, 0), total))


def for_successor(indexer: Indexer, report: Report) -> None:
    """Returns when the embedder's successor has taken over, or at once if none is loaded."""
    earlier_failure = indexer.reembedding_failure
    while indexer.embedder.successor.value:
        failure = indexer.reembedding_failure
        if failure and failure is not earlier_failure:
            raise failure
        if indexer.database.state.code is Code.FAILED:
            raise Unavailable("Postgres stopped")
        report(Progress(f"Embedding with the new model ({indexer.reembedded} chunks so far)"))
        time.sleep(_REPORT_SECONDS)


def for_work(work: Callable[[], T], task: str, report: Report) -> T:
    """Does the work on another thread, and meanwhile reports that it is going on."""
    with futures.ThreadPoolExecutor(1) as thread:
        run = thread.submit(work)
        while not futures.wait([run], _SIGN_OF_LIFE_SECONDS).done:
            report(Progress(task))
        return run.result()
