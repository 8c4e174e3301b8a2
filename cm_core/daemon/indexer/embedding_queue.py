"""The documents of one partition that still wait for their vectors."""

import math
import threading
import time
from collections.abc import Container, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from itertools import chain

from cm_core.index import document_sources
from cm_core.index.document_sources import Source
from cm_core.index.vectors import Vectors
from cm_core.model.errors import ContextMemoryError
from cm_core.providers.local.embedder import Embedder
from cm_core.search.documents import Document, Floats
from cm_core.store.workspace import Workspace

# More chunks than this at once are bulk work: a search does not wait for them, and later notes overtake them.
_BULK_CHUNKS = 1500
# More than this are bulk work even if they need no new vector.
_MOST_CHUNKS_OF_EDIT = 30_000
# A new note waits for the step that is under way. But each step also costs some queries and a write to the catalog,
# so with a quick model the steps grow until they take about this long.
_SECONDS_PER_STEP = 0.25
_LEAST_CHUNKS_PER_STEP = 48
_MOST_CHUNKS_PER_STEP = 2000
# A step is handed to the threads in this many parts, which is enough to keep them all busy until its end.
_PARTS_PER_STEP = 48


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
        # `cm index` and the daemon's upkeep both start on that when the queue runs empty. One of them is enough.
        self.finding_neighbours = threading.Lock()
        # When vectors may last have lost their text, until those have been dropped.
        self.changed_at: float | None = None
        self._chunks_per_step = _LEAST_CHUNKS_PER_STEP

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
        is_bulk = self._is_bulk(waiting)
        with self.stepped:
            queue = self.bulk if is_bulk else self.urgent
            queue |= {document.number: document for document in waiting}
            self.changed_at = time.monotonic()

    def _is_bulk(self, waiting: list[Document]) -> bool:
        chunks = sum(document.chunks for document in waiting)
        if chunks <= _BULK_CHUNKS:
            return False
        if chunks > _MOST_CHUNKS_OF_EDIT:
            return True
        # After a rename, or a small edit of a long note, nearly all chunks have their vectors already.
        numbers = [document.number for document in waiting]
        return len(self.vectors.unembedded(numbers, _BULK_CHUNKS + 1)) > _BULK_CHUNKS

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
            group = _next_group(queue, self._chunks_per_step)
        # A single document may have more chunks than a step. It then takes several steps of this size.
        most_chunks = 2 * self._chunks_per_step
        missing = self.vectors.unembedded([document.number for document in group], most_chunks)
        if texts := dict(missing):
            began = time.monotonic()
            self.vectors.add(list(texts), _passages(self.embedder, list(texts.values()), threads))
            self.embedded += len(texts)
            self._adapt_step(len(texts), time.monotonic() - began)
        if len(missing) < most_chunks:
            self._finish(group)
            with self.stepped:
                for document in group:
                    if queue.get(document.number) is document:
                        del queue[document.number]
                self.stepped.notify_all()

    def _adapt_step(self, chunks: int, seconds: float) -> None:
        """Sizes the next step by the last. It at most doubles, since the next texts may be longer."""
        fitting = int(chunks * _SECONDS_PER_STEP / seconds)
        largest = min(2 * self._chunks_per_step, _MOST_CHUNKS_PER_STEP)
        self._chunks_per_step = max(min(fitting, largest), _LEAST_CHUNKS_PER_STEP)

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


def _passages(embedder: Embedder, texts: list[str], threads: Executor) -> Iterator[Floats]:
    """The vectors of these texts, in their order."""

    def embed(part: list[str]) -> list[Floats]:
        return [embedder.passage(text) for text in part]

    size = math.ceil(len(texts) / _PARTS_PER_STEP)
    parts = [texts[start : start + size] for start in range(0, len(texts), size)]
    return chain.from_iterable(threads.map(embed, parts))


def state_of(queues: list[EmbeddingQueue]) -> object:
    """It differs after any change of the index, and after the catalog has been made anew, which sets `changed_at`."""
    return [(queue, queue.partition.version, queue.changed_at) for queue in queues]


def _indexed_revision(document: Document, done: Container[int]) -> str | None:
    return document.note.revision if document.number in done else None


def _next_group(queue: dict[int, Document], most_chunks: int) -> list[Document]:
    """The first documents that fit into one step, and at least one."""
    group: list[Document] = []
    chunks = 0
    for document in queue.values():
        if group and chunks + document.chunks > most_chunks:
            break
        group.append(document)
        chunks += document.chunks
    return group
