"""What a search reads: a workspace's shelf in Postgres, or its files when Postgres is not there."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Protocol

import numpy as np

from cm_core.search import documents
from cm_core.search.documents import Analysis, Chunks, Document, Floats, Postings
from cm_core.text.term_variants import Vocabulary


class Corpus(Protocol):
    documents: dict[int, Document]
    chunk_count: int
    word_count: int
    by_id: dict[str, Document]
    has_messages: bool
    vocabulary: Vocabulary

    def labelled(self, labels: Collection[str]) -> Collection[int]: ...
    def postings(self, terms: Collection[str]) -> dict[str, Postings]: ...
    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None) -> list[tuple[int, float]]: ...
    def chunks(self, keys: Collection[int]) -> Chunks: ...
    def centroids(self, numbers: Collection[int]) -> Floats: ...


class ScannedCorpus:
    """Notes read for one query. It keeps that query's terms, and has no vectors."""

    def __init__(self, analyses: Iterable[Analysis], terms: Collection[str], *, has_messages: bool) -> None:
        self.documents: dict[int, Document] = {}
        self.by_id: dict[str, Document] = {}
        self._texts: dict[int, list[str]] = {}
        self._postings: dict[str, list[int]] = defaultdict(list)
        self.has_messages, self.vocabulary = has_messages, Vocabulary()
        for analysis in analyses:
            number = analysis.document.number
            self.documents[number] = analysis.document
            if not analysis.document.path.endswith(documents.WITH_SPANS):
                self.by_id[analysis.document.note.id] = analysis.document
            for term in analysis.postings.keys() & terms:
                self._postings[term] += analysis.postings[term]
            # The graph can bring up a note that has none of the terms. Its opening is enough for that.
            is_match = not analysis.postings.keys().isdisjoint(terms)
            self._texts[number] = analysis.texts[: None if is_match else analysis.document.body + 3]
        self.chunk_count = sum(document.chunks for document in self.documents.values())
        self.word_count = sum(document.words for document in self.documents.values())

    def labelled(self, labels: Collection[str]) -> Collection[int]:
        return [number for number, document in self.documents.items() if not document.labels.isdisjoint(labels)]

    def postings(self, terms: Collection[str]) -> dict[str, Postings]:
        return {
            term: Postings.unpack(np.array(self._postings[term], np.int64)) for term in self._postings.keys() & terms
        }

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None) -> list[tuple[int, float]]:
        return []

    def chunks(self, keys: Collection[int]) -> Chunks:
        ordered = sorted(keys)
        texts = [self._texts[key >> documents.POSITION_BITS][documents.position_of(key)] for key in ordered]
        return Chunks(np.array(ordered, np.int64), texts, np.zeros((len(ordered), 0), np.float32))

    def centroids(self, numbers: Collection[int]) -> Floats:
        return np.zeros((len(numbers), 0), np.float32)
