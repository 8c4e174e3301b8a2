"""Works off the notes and messages that have not been compared yet, the latest first. The catalog knows which."""

import math
import threading
import time
from collections import defaultdict
from concurrent.futures import Executor

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue, state_of
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.model_use import ModelUse
from cm_core.daemon.rivals.comparison import Comparison
from cm_core.daemon.rivals.verdicts import Verdicts
from cm_core.model.progress import Progress, Report
from cm_core.search.documents import Document
from cm_core.store.catalog import pairs
from cm_core.store.catalog.catalog import open_catalog

# A step takes a few tenths of a second at most, since a search may have to wait for it.
_DOCUMENTS_PER_STEP = 16


class Backlog:
    def __init__(self, indexer: Indexer, models: ModelUse, verdicts: Verdicts) -> None:
        self._indexer = indexer
        self._models = models
        self._verdicts = verdicts
        # By the workspace's name. Each is held for one step.
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        # By the workspace's name: the state of its index when it last had nothing left to compare.
        self._done_at: dict[str, object] = {}

    def is_due(self, name: str) -> bool:
        """Whether the workspace's index has changed since all of it was compared. It opens no file."""
        queues = self._queues(name)
        return bool(queues) and self._done_at.get(name) != state_of(queues)

    def work_off(self, name: str) -> None:
        """Returns when all has been compared. Raises Unavailable if the cross-encoder is needed and fails."""
        while True:
            with self._locks[name]:
                count = self._step(name, self._models.background_threads, math.inf, lambda step: None)
            if count == 0:
                return

    def catch_up(self, name: str, most: int, deadline: float, report: Report) -> None:
        """Compares what has just been saved, so that a search does not miss a rival. Raises Unavailable.

        With more than `most` notes and runs of messages to do, as after an import, the search goes ahead without.
        """
        if not self.is_due(name) or self._count(name, most + 1) > most:
            return
        deadline = self._verdicts.hurried_deadline(deadline)
        lock = self._locks[name]
        seconds_left = max(deadline - time.monotonic(), 0)
        if not lock.acquire(timeout=min(seconds_left, threading.TIMEOUT_MAX)):
            return
        try:
            while self._step(name, self._models.threads, deadline, report) and time.monotonic() < deadline:
                report(Progress("Looking for rivals"))
        finally:
            lock.release()

    def _count(self, name: str, limit: int) -> int:
        count = 0
        for queue in self._queues(name):
            with open_catalog(queue.workspace) as catalog:
                count += len(pairs.uncompared(catalog, of_messages=queue.has_messages, limit=limit))
        return count

    def _step(self, name: str, threads: Executor, deadline: float, report: Report) -> int:
        queues = self._queues(name)
        if not queues:
            return 0
        state = state_of(queues)
        notes, *messages = queues
        assert notes.embedder is not None
        comparer = self._verdicts.comparer(notes.embedder, threads, deadline, report)
        count = 0
        with open_catalog(notes.workspace) as catalog:
            comparison = Comparison(catalog, notes, messages[0] if messages else None, comparer)
            for queue in queues:
                revisions = pairs.uncompared(catalog, of_messages=queue.has_messages, limit=_DOCUMENTS_PER_STEP)
                if documents := _documents_at(queue, revisions):
                    comparison.of_indexed(queue, documents)
                    compared = {document.path: document.note.revision for document in documents}
                    pairs.mark_compared(catalog, compared, of_messages=queue.has_messages)
                    count += len(documents)
        if count == 0:
            self._done_at[name] = state
        return count

    def _queues(self, name: str) -> list[EmbeddingQueue]:
        return self._indexer.finished_queues(name) if self._verdicts.are_possible else []


def _documents_at(queue: EmbeddingQueue, revisions: dict[str, str]) -> list[Document]:
    """Those that the index has in just these revisions."""
    documents = [queue.partition.by_path.get(path) for path in revisions]
    return [document for document in documents if document and document.note.revision == revisions[document.path]]
