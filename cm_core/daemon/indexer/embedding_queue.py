"""The documents of one partition that still wait for their vectors."""

import threading
import time
from collections.abc import Container, Sequence
from concurrent.futures import Executor
from contextlib import suppress

from cm_core.index import document_sources
from cm_core.index.document_sources import Source
from cm_core.index.vectors import Vectors
from cm_core.model.errors import ContextMemoryError
from cm_core.providers.local.embedder import Embedder
from cm_core.search.documents import Document
from cm_core.store.workspace import Workspace

# More chunks than this at once are bulk work: a search does not wait for them, and later notes overtake them.
_BULK_CHUNKS = 1500
_CHUNKS_PER_STEP = 48
# A single document may have more chunks than a step. It then takes several steps of this size.
_MOST_CHUNKS_AT_ONCE = 2 * _CHUNKS_PER_STEP


class EmbeddingQueue:
    def __init__(self, workspace: Workspace, has_messages: bool, vectors: Vectors, embedder: Embedder | None) -> None:
        self.workspace = workspace
        self.vectors = vectors
        self.embedder = embedder
        self.partition = vectors.partition
        self.has_messages = has_messages
        # Both by the document's number.
        self.urgent: dict[int, Document] = {}
        self.bulk: dict[int, Document] = {}
        # How many chunks have got a vector so far.
        self.embedded = 0
        self.failure: Exception | None = None
        self.stepped = threading.Condition()
        # When vectors may last have lost their text, until those have been dropped.
        self.changed_at: float | None = None

    @property
    def is_empty(self) -> bool:
        return not self.urgent and not self.bulk

    def chunks(self) -> int:
        with self.stepped:
            waiting = [*self.urgent.values(), *self.bulk.values()]
        return sum(document.chunks for document in waiting)

    def add(self, changed: Sequence[Document], source: Source) -> None:
        if not changed:
            return
        done = self.vectors.embedded([document.number for document in changed])
        waiting = [document for document in changed if document.number not in done]
        # The shortest first, and among those the newest, so that most notes can be found early.
        waiting.sort(key=lambda document: document.note.updated, reverse=True)
        waiting.sort(key=lambda document: document.chunks)
        source.mark_indexed((document.path, _indexed_revision(document, done)) for document in changed)
        with self.stepped:
            is_bulk = sum(document.chunks for document in waiting) > _BULK_CHUNKS
            queue = self.bulk if is_bulk else self.urgent
            queue |= {document.number: document for document in waiting}
            self.changed_at = time.monotonic()

    def step(self, threads: Executor) -> None:
        """Embed a little. What is stored stays, so work that is interrupted goes on where it stopped."""
        try:
            self._step(threads)
        except Exception as error:
            self.failure = error
            raise
        self.failure = None

    def _step(self, threads: Executor) -> None:
        assert self.embedder is not None
        with self.stepped:
            queue = self.urgent or self.bulk
            group = _next_group(queue)
        missing = self.vectors.unembedded([document.number for document in group], _MOST_CHUNKS_AT_ONCE)
        if texts := dict(missing):
            self.vectors.add(list(texts), threads.map(self.embedder.passage, texts.values()))
            self.embedded += len(texts)
        if len(missing) < _MOST_CHUNKS_AT_ONCE:
            self._finish(group)
            with self.stepped:
                for document in group:
                    if queue.get(document.number) is document:
                        del queue[document.number]
                self.stepped.notify_all()

    def _finish(self, group: list[Document]) -> None:
        with self.partition.lock:
            current = [document for document in group if self.partition.documents.get(document.number) is document]
            self.vectors.finish([document.number for document in current])
        # Only `status` reads this. A vault whose drive is gone must not hold up other work.
        with (
            suppress(ContextMemoryError),
            document_sources.opened(self.workspace, has_messages=self.has_messages) as source,
        ):
            source.mark_indexed((document.path, document.note.revision) for document in current)


def _indexed_revision(document: Document, done: Container[int]) -> str | None:
    return document.note.revision if document.number in done else None


def _next_group(queue: dict[int, Document]) -> list[Document]:
    """The first documents that fit into one step, and at least one."""
    group: list[Document] = []
    chunks = 0
    for document in queue.values():
        if group and chunks + document.chunks > _CHUNKS_PER_STEP:
            break
        group.append(document)
        chunks += document.chunks
    return group
