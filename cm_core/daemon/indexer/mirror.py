"""Updates the index when a file changes. One mirror serves a workspace's notes, and another its messages."""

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

_DOCUMENTS_PER_STEP = 256
_CHUNKS_PER_STEP = 4000
# Sorts after every date.
_LATEST = "~"

log = logging.getLogger(__name__)


class Mirror:
    def __init__(
        self,
        workspace: Workspace,
        has_messages: bool,
        database: BackgroundLoad[Database],
        embedder: BackgroundLoad[Embedder],
        has_text_to_embed: threading.Event,
    ) -> None:
        self.workspace = workspace
        self.has_messages = has_messages
        self.queue: EmbeddingQueue | None = None
        self.progress = Progress("Reading files")
        # When a file last changed, until that has been committed.
        self.edited_at: float | None = time.monotonic()
        self.scanned_at = time.monotonic()
        self._database = database
        self._embedder = embedder
        self._has_text_to_embed = has_text_to_embed
        self._thread = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        # The run that has not begun yet, and what it is to do. No paths stands for every file.
        self._next: Future[None] | None = None
        self._paths: set[str] | None = None
        self._rebuild = False
        self._closed = False
        # The latest run that something has asked for, as opposed to a routine scan.
        self._requested: Future[None] | None = None
        # Which catalog's changes the index has, and up to which number.
        self._seen_catalog: str | None = None
        self._seen_sequence = 0
        # Notes whose file had another text than the catalog said, or was missing. If the file returns to what the
        # catalog has, that reports no change, so they are read again in the next run.
        self._unsettled: dict[str, Entry | None] = {}

    @property
    def name(self) -> str:
        """Also the name of its partition in the index."""
        return f"{self.workspace.name}#dialogue" if self.has_messages else self.workspace.name

    def reconcile(self, paths: Collection[str] | None = (), *, rebuild: bool = False) -> Future[None]:
        """Indexes our own writes, and what has changed at these paths, or with None in any file.

        Calls that come while a run is waiting share that run.
        """
        with self._lock:
            self._requested = self._schedule(paths, rebuild)
            return self._requested

    def scan(self) -> None:
        """Looks at every file, in case an event got lost. Searches wait for that only once it finds a change."""
        with self._lock:
            self._schedule(None, rebuild=False)

    def is_up_to_date(self) -> bool:
        """Whether the index has all that the catalog and the watcher know of, so that a search need not `reconcile`."""
        requested = self._requested
        if requested is None or not requested.done() or requested.exception():
            return False
        queue = self.queue
        if queue is None or queue.partition.database is not self._database.value:
            return False
        if queue.embedder is not self._embedder.value:
            return False
        with document_sources.opened(self.workspace, has_messages=self.has_messages) as source:
            catalog = source.identity
            return catalog is not None and catalog == self._seen_catalog and source.sequence() == self._seen_sequence

    def close(self) -> None:
        self._closed = True

    def _schedule(self, paths: Collection[str] | None, rebuild: bool) -> Future[None]:
        """The caller holds the lock."""
        if paths is None or self._paths is None:
            self._paths = None
        else:
            self._paths.update(paths)
        self._rebuild |= rebuild
        if self._next is None:
            self._next = self._thread.submit(self._run)
        return self._next

    def _run(self) -> None:
        with self._lock:
            paths = self._paths
            rebuild = self._rebuild
            self._next = None
            self._paths = set()
            self._rebuild = False
        try:
            self._update(paths, rebuild)
        except Exception as error:
            # These paths must not get lost, so the next run looks at every file.
            with self._lock:
                self._paths = None
            is_bug = not isinstance(error, ContextMemoryError)
            log.warning("%s: %s", self.workspace.name, reason(error), exc_info=is_bug)
            raise

    def _update(self, paths: set[str] | None, rebuild: bool) -> None:
        if paths is None:
            self.scanned_at = time.monotonic()
        if rebuild and not self.has_messages:
            sqlite_file.discard(self.workspace)
        with document_sources.opened(self.workspace, has_messages=self.has_messages) as source:
            sequence_before = source.sequence()
            if paths is None or not source.identity:
                source.refresh(None, self._record_reading)
            elif paths:
                source.refresh(paths, self._record_reading)
            if source.sequence() != sequence_before:
                self.edited_at = time.monotonic()
            if queue := self._current_queue(rebuild):
                self._take_changes(source, queue)

    def _current_queue(self, rebuild: bool) -> EmbeddingQueue | None:
        """Makes a new queue when Postgres or the model has arrived, or has been started again."""
        database = self._database.value
        if database is None or self._closed:
            return None
        embedder = self._embedder.value
        old = self.queue
        if old and old.partition.database is database:
            if old.embedder is embedder and not rebuild:
                old.workspace = self.workspace
                return old
            partition = old.partition
        else:
            partition = Partition(database, self.name)
        if rebuild:
            partition.clear()
        vectors = Vectors(partition, embedder.fingerprint, embedder.dimensions) if embedder else Vectors(partition)
        self.queue = EmbeddingQueue(self.workspace, self.has_messages, vectors, embedder)
        self._seen_catalog = None
        self._seen_sequence = 0
        return self.queue

    def _take_changes(self, source: Source, queue: EmbeddingQueue) -> None:
        """Indexes the keywords of what the catalog has learnt since last time, and queues it for its vectors."""
        partition = queue.partition
        catalog = source.identity
        from_start = catalog != self._seen_catalog
        changes, sequence = source.changes(0 if from_start else self._seen_sequence)
        if from_start:
            # What only the index has, has been deleted.
            changes |= dict.fromkeys(partition.by_path.keys() - changes)
        else:
            changes = self._unsettled | changes
        stale = [(path, entry) for path, entry in changes.items() if _differs(partition, path, entry)]
        stale.sort(key=_time_of_change, reverse=True)
        self._index_keywords(source, partition, stale)
        if not self.has_messages:
            self._unsettled = {path: entry for path, entry in stale if _has_other_revision(partition, path, entry)}
        present = [partition.by_path[path] for path in changes if path in partition.by_path]
        queue.add(present, source)
        self._seen_catalog = catalog
        self._seen_sequence = sequence
        if present:
            self._has_text_to_embed.set()

    def _index_keywords(self, source: Source, partition: Partition, stale: list[tuple[str, Entry | None]]) -> None:
        paths: list[str] = []
        analyses: list[documents.Analysis] = []
        chunks = 0
        for done, (path, entry) in enumerate(stale, 1):
            paths.append(path)
            analysis = document_sources.analyse(source, partition.number_for(path), entry) if entry else None
            if analysis:
                analyses.append(analysis)
                chunks += len(analysis.texts)
            is_step_full = len(paths) >= _DOCUMENTS_PER_STEP or chunks >= _CHUNKS_PER_STEP
            if is_step_full or done == len(stale):
                partition.replace(paths, analyses)
                self._record_progress(Progress("Indexing keywords", done, len(stale)))
                paths = []
                analyses = []
                chunks = 0

    def _record_reading(self, progress: Progress) -> None:
        """Puts off the commit while many changed files are being read, since it would read them all a second time."""
        self.edited_at = time.monotonic()
        self.progress = progress

    def _record_progress(self, progress: Progress) -> None:
        self.progress = progress


def _time_of_change(change: tuple[str, Entry | None]) -> str:
    """A deletion counts as the latest, so that it reaches the index first."""
    _, entry = change
    return entry.note.updated if entry else _LATEST


def _has_other_revision(partition: Partition, path: str, entry: Entry | None) -> bool:
    document = partition.by_path.get(path)
    return entry is not None and (document is None or document.note.revision != entry.note.revision)


def _differs(partition: Partition, path: str, entry: Entry | None) -> bool:
    document = partition.by_path.get(path)
    indexed = document.note if document else None
    on_disk = entry.note if entry else None
    return indexed != on_disk
