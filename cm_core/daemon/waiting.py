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


def for_vectors(backlog: EmbeddingQueue, deadline: float, report: Report, *, bulk_too: bool) -> None:
    total = 0
    while time.monotonic() < deadline:
        with backlog.stepped:
            if backlog.stepped.wait_for(lambda: not (backlog.urgent or (bulk_too and backlog.bulk)), 0.1):
                return
        if failure := backlog.shelf.database.failure or backlog.failure:
            raise failure
        total = max(total, left := backlog.chunks())
        report(Progress("Embedding (chunks)", total - left, total))


def for_work(work: Callable[[], T], task: str, report: Report) -> T:
    with futures.ThreadPoolExecutor(1) as thread:
        run = thread.submit(work)
        while not futures.wait([run], 0.5).done:
            report(Progress(task))
        return run.result()
