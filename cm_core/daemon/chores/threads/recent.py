"""The passages of a workspace's latest conversations. Those that the catalog lacks are cut from the index."""

import json
import sys
from collections.abc import Iterable, Mapping

import numpy as np

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.search import documents
from cm_core.search.documents import Document, Floats
from cm_core.search.meaning import Scale
from cm_core.search.subjects import passages
from cm_core.search.subjects.passages import Passage, Said
from cm_core.store.catalog.subjects.passages import Packed

# Each is compared with each, so this bounds the time and the memory.
_MOST_PASSAGES = 1200
# Beside those, a thread's latest conversations are read however old they are, as far as there is room.
_CONVERSATIONS_PER_THREAD = 3
_MOST_OLDER_PASSAGES = 400


class IndexChanged(Exception):
    """A document has changed while it was read. The chore is then due again."""


class RecentPassages:
    def __init__(self, queue: EmbeddingQueue, scale: Scale, of_threads: Iterable[list[str]]) -> None:
        """`of_threads` has the conversations of each thread."""
        self._queue = queue
        self._scale = scale
        with queue.partition.lock.shared():
            # The tasks of a coding conversation have cards, which leave out its narration.
            all_documents = [document for document in queue.partition.documents.values() if not document.is_coding]
        all_documents.sort(key=lambda document: (document.note.updated, document.path), reverse=True)
        latest = _as_many_as_fit(all_documents, _MOST_PASSAGES)
        wanted = {name for names in of_threads for name in names[-_CONVERSATIONS_PER_THREAD:]}
        older = [document for document in all_documents[len(latest) :] if document.note.title in wanted]
        self._documents = {
            document.path: document for document in latest + _as_many_as_fit(older, _MOST_OLDER_PASSAGES)
        }
        self.revisions = {path: document.note.revision for path, document in self._documents.items()}
        # What `load` had to cut, by path.
        self.new: dict[str, Packed] = {}

    def load(self, stored: Mapping[str, Packed]) -> list[Passage]:
        """Returns them in order of time."""
        loaded = []
        for path, document in self._documents.items():
            basis = f"{document.note.revision}:{self._queue.vectors.model}:{documents.RECIPE}:{passages.RECIPE}"
            packed = stored.get(path)
            if packed is None or packed.basis != basis:
                texts, vectors = chunks_of(self._queue, document)
                packed = self.new[path] = _pack(basis, passages.of_document(document, texts, vectors, self._scale))
            loaded += _unpack(packed)
        return sorted(loaded, key=lambda passage: (passage.at, passage.path, passage.start))

    def changed_conversations(self) -> set[str]:
        return {self._documents[path].note.title for path in self.new}

    def said_in(self, passage: Passage) -> list[Said]:
        document = self._documents[passage.path]
        texts, _ = chunks_of(self._queue, document)
        return passages.said_in(passage, document, texts)


def chunks_of(queue: EmbeddingQueue, document: Document) -> tuple[list[str], Floats]:
    """The texts and the vectors of a document's chunks."""
    keys = documents.chunk_key(document.number, 0) + np.arange(document.chunks, dtype=np.int64)
    with queue.partition.lock.shared():
        if queue.partition.documents.get(document.number) is not document:
            raise IndexChanged
        texts = queue.partition.texts([document.number])[document.number]
        vectors = queue.vectors.in_memory().vectors(keys)
    if not vectors.any():
        raise IndexChanged
    return texts, vectors


def _as_many_as_fit(latest_first: list[Document], most_passages: int) -> list[Document]:
    totals = np.cumsum([passages.most_in(document) for document in latest_first])
    return latest_first[: int((totals <= most_passages).sum())]


def _pack(basis: str, cut: list[Passage]) -> Packed:
    facts = [{name: value for name, value in vars(passage).items() if name != "vector"} for passage in cut]
    return Packed(basis, json.dumps(facts), b"".join(passage.vector.astype(np.float16).tobytes() for passage in cut))


def _unpack(packed: Packed) -> list[Passage]:
    facts = json.loads(packed.facts, object_pairs_hook=_with_shared_keys)
    if not facts:
        return []
    vectors = np.frombuffer(packed.vectors, np.float16).reshape(len(facts), -1).astype(np.float32)
    return [Passage(vector=vector, **own) for vector, own in zip(vectors, facts, strict=True)]


def _with_shared_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Most keywords are in many passages, and one copy of each takes a fraction of the memory."""
    return {sys.intern(key): value for key, value in pairs}
