"""Keeps the partition of a workspace's notes, or of its messages, level with its files."""

import logging
import threading
import time
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor

from cm_core.daemon.indexer.background_load import BackgroundLoad
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.index import document_sources
from cm_core.index.database import Database
from cm_core.index.document_sources import Source
from cm_core.index.partition import Partition
from cm_core.index.vectors import Vectors
from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.progress import Progress
from cm_core.providers.local.embedder import Embedder
from cm_core.search import documents
from cm_core.store.catalog import sqlite_file
from cm_core.store.catalog.catalog import Entry
from cm_core.store.workspace import Workspace

_DOCUMENTS_PER_STEP, _CHUNKS_PER_STEP = 256, 4000

log = logging.getLogger(__name__)


class Mirror:
    def __init__(
        self,
        workspace: Workspace,
        has_messages: bool,
        database: BackgroundLoad[Database],
        embedder: BackgroundLoad[Embedder],
        work: threading.Event,
    ) -> None:
        self.workspace, self.has_messages = workspace, has_messages
        self.queue: EmbeddingQueue | None = None
        self.progress = Progress("Reading files")
        # When a file last changed, until that has been committed.
        self.edited_at: float | None = time.monotonic()
        self.scanned_at = time.monotonic()
        self._database, self._embedder, self._work = database, embedder, work
        self._thread = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._next: Future[None] | None = None
        self._paths: set[str] | None = None
        self._rebuild = self._closed = False
        self._seen: tuple[str | None, int] = (None, 0)

    @property
    def name(self) -> str:
        """Also the name of its partition in the index."""
        return f"{self.workspace.name}#dialogue" if self.has_messages else self.workspace.name

    def reconcile(self, paths: Collection[str] | None = (), *, rebuild: bool = False) -> Future[None]:
        """Take in our own writes, and look at these paths, or with None at every file. Calls pile into one run."""
        with self._lock:
            if paths is None or self._paths is None:
                self._paths = None
            else:
                self._paths.update(paths)
            self._rebuild |= rebuild
            self._next = future = self._next or self._thread.submit(self._run)
            return future

    def close(self) -> None:
        self._closed = True

    def _run(self) -> None:
        with self._lock:
            paths, rebuild = self._paths, self._rebuild
            self._next, self._paths, self._rebuild = None, set(), False
        try:
            if paths is None:
                self.scanned_at = time.monotonic()
            if rebuild and not self.has_messages:
                sqlite_file.discard(self.workspace)
            with document_sources.opened(self.workspace, has_messages=self.has_messages) as source:
                before = source.sequence()
                if paths or paths is None or not source.identity:
                    source.refresh(paths if source.identity else None, self._note)
                if source.sequence() != before:
                    self.edited_at = time.monotonic()
                if queue := self._attach(rebuild):
                    self._take_changes(source, queue)
        except Exception as error:
            with self._lock:
                self._paths = None
            log.warning(
                "%s: %s", self.workspace.name, reason(error), exc_info=not isinstance(error, ContextMemoryError)
            )
            raise

    def _attach(self, rebuild: bool) -> EmbeddingQueue | None:
        """Follow Postgres and the model, which come late and can come again."""
        if (database := self._database.value) is None or self._closed:
            return None
        embedder, old = self._embedder.value, self.queue
        if old and old.partition.database is database and old.embedder is embedder and not rebuild:
            old.workspace = self.workspace
            return old
        partition = old.partition if old and old.partition.database is database else Partition(database, self.name)
        if rebuild:
            partition.clear()
        vectors = Vectors(partition, embedder.fingerprint, embedder.dimensions) if embedder else Vectors(partition)
        self.queue, self._seen = EmbeddingQueue(self.workspace, self.has_messages, vectors, embedder), (None, 0)
        return self.queue

    def _take_changes(self, source: Source, queue: EmbeddingQueue) -> None:
        partition, identity = queue.partition, source.identity
        from_start = identity != self._seen[0]
        changes, sequence = source.changes(0 if from_start else self._seen[1])
        if from_start:
            changes |= dict.fromkeys(partition.by_path.keys() - changes)
        stale = [(path, entry) for path, entry in changes.items() if _differs(partition, path, entry)]
        stale.sort(key=lambda change: change[1].note.updated if change[1] else "~", reverse=True)
        self._index(source, partition, stale)
        present = [partition.by_path[path] for path in changes if path in partition.by_path]
        queue.add(present, source)
        self._seen = (identity, sequence)
        if present:
            self._work.set()

    def _index(self, source: Source, partition: Partition, stale: list[tuple[str, Entry | None]]) -> None:
        paths: list[str] = []
        analyses: list[documents.Analysis] = []
        chunks = 0
        for done, (path, entry) in enumerate(stale, 1):
            paths.append(path)
            if entry and (analysis := document_sources.analyse(source, partition.number_for(path), entry)):
                analyses.append(analysis)
                chunks += len(analyses[-1].texts)
            if done == len(stale) or len(paths) >= _DOCUMENTS_PER_STEP or chunks >= _CHUNKS_PER_STEP:
                partition.replace(paths, analyses)
                paths, analyses, chunks = [], [], 0
                self._note(Progress("Indexing keywords", done, len(stale)))

    def _note(self, progress: Progress) -> None:
        self.progress = progress


def _differs(partition: Partition, path: str, entry: Entry | None) -> bool:
    document = partition.by_path.get(path)
    return (document.note if document else None) != (entry.note if entry else None)
