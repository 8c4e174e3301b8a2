"""Waits inside the daemon. A client takes a daemon that reports nothing for one that hangs."""

import time
from collections.abc import Callable
from concurrent import futures
from typing import TypeVar

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.mirror import Mirror
from cm_core.model.progress import Progress, Report

T = TypeVar("T")


def for_keywords(mirror: Mirror, run: futures.Future[None], deadline: float, report: Report) -> bool:
    while not futures.wait([run], 0.1).done:
        if time.monotonic() > deadline:
            return False
        report(mirror.progress)
    run.result()
    return True


def for_vectors(queue: EmbeddingQueue, deadline: float, report: Report, *, bulk_too: bool) -> None:
    total = 0
    while time.monotonic() < deadline:
        with queue.stepped:
            if queue.stepped.wait_for(lambda: not (queue.urgent or (bulk_too and queue.bulk)), 0.1):
                return
        if failure := queue.partition.database.failure or queue.failure:
            raise failure
        total = max(total, left := queue.chunks())
        report(Progress("Embedding (chunks)", total - left, total))


def for_work(work: Callable[[], T], task: str, report: Report) -> T:
    with futures.ThreadPoolExecutor(1) as thread:
        run = thread.submit(work)
        while not futures.wait([run], 0.5).done:
            report(Progress(task))
        return run.result()
