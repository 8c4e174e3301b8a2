"""The documents of one partition that still wait for their vectors."""

import threading
import time
from collections.abc import Sequence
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


class EmbeddingQueue:
    def __init__(self, workspace: Workspace, has_messages: bool, vectors: Vectors, embedder: Embedder | None) -> None:
        self.workspace, self.vectors, self.embedder, self.partition = workspace, vectors, embedder, vectors.partition
        self.has_messages = has_messages
        self.urgent: dict[int, Document] = {}
        self.bulk: dict[int, Document] = {}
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
            return sum(document.chunks for queue in (self.urgent, self.bulk) for document in queue.values())

    def add(self, changed: Sequence[Document], source: Source) -> None:
        if not changed:
            return
        done = self.vectors.embedded([document.number for document in changed])
        waiting = [document for document in changed if document.number not in done]
        waiting.sort(key=lambda document: document.note.updated, reverse=True)
        waiting.sort(key=lambda document: document.chunks)
        source.mark_indexed((d.path, d.note.revision if d.number in done else None) for d in changed)
        with self.stepped:
            queue = self.bulk if sum(document.chunks for document in waiting) > _BULK_CHUNKS else self.urgent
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
            group = _first(queue)
        missing = self.vectors.unembedded([document.number for document in group], 2 * _CHUNKS_PER_STEP)
        if texts := dict(missing):
            self.vectors.add(list(texts), threads.map(self.embedder.passage, texts.values()))
            self.embedded += len(texts)
        if len(missing) < 2 * _CHUNKS_PER_STEP:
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


def _first(queue: dict[int, Document]) -> list[Document]:
    group: list[Document] = []
    chunks = 0
    for document in queue.values():
        if group and chunks + document.chunks > _CHUNKS_PER_STEP:
            break
        group.append(document)
        chunks += document.chunks
    return group
