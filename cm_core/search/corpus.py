"""What a search reads: the notes or the messages of one workspace.

Usually that is a partition of the index (`index.corpus.IndexedCorpus`). Without Postgres, it is a `ScannedCorpus`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Protocol

import numpy as np

from cm_core.search.documents import WITH_SPANS, Analysis, Chunks, Document, Floats, Postings, number_of, position_of
from cm_core.text.term_variants import Vocabulary

# The graph can bring up a note that has none of the query's terms. Scoring then reads its text's first chunk, the
# next one, and that one's neighbour.
_OPENING_CHUNKS = 3


class Corpus(Protocol):
    # By their numbers.
    documents: dict[int, Document]
    # By their notes' ids, without the second documents that have the text in <private> tags.
    by_id: dict[str, Document]
    # The numbers of the documents that have each of the `Document.days`.
    by_day: dict[str, set[int]]
    chunk_count: int
    word_count: int
    # A corpus has either notes or messages, never both.
    has_messages: bool
    # The terms in which compounds and typos are looked up.
    vocabulary: Vocabulary

    def labelled(self, labels: Collection[str]) -> Collection[int]:
        """The numbers of the documents that have any of these `Document.labels`."""

    def postings(self, terms: Collection[str]) -> dict[str, Postings]:
        """The postings of those terms that some chunk has."""

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None) -> list[tuple[int, float]]:
        """The keys and cosines of the nearest chunks, in no order. `within` narrows it to some documents' numbers."""

    def chunks(self, keys: Collection[int]) -> Chunks:
        """The texts and vectors of these chunks."""

    def centroids(self, numbers: Collection[int]) -> Floats:
        """The mean vector of each of these documents, or zeros for one that is not embedded yet."""


class ScannedCorpus:
    """Documents that were read from the files for one query. It keeps only that query's terms, and has no vectors."""

    def __init__(self, analyses: Iterable[Analysis], terms: Collection[str], *, has_messages: bool) -> None:
        self.documents: dict[int, Document] = {}
        self.by_id: dict[str, Document] = {}
        self.by_day: dict[str, set[int]] = defaultdict(set)
        self.chunk_count = 0
        self.word_count = 0
        self.has_messages = has_messages
        self.vocabulary = Vocabulary()
        self._texts: dict[int, list[str]] = {}
        self._postings: dict[str, list[int]] = defaultdict(list)
        for analysis in analyses:
            self._add(analysis, terms)

    def labelled(self, labels: Collection[str]) -> Collection[int]:
        return [number for number, document in self.documents.items() if not document.labels.isdisjoint(labels)]

    def postings(self, terms: Collection[str]) -> dict[str, Postings]:
        known_terms = self._postings.keys() & terms
        return {term: Postings(np.array(self._postings[term], np.int64)) for term in known_terms}

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None) -> list[tuple[int, float]]:
        return []

    def chunks(self, keys: Collection[int]) -> Chunks:
        ordered = sorted(keys)
        texts = [self._texts[number_of(key)][position_of(key)] for key in ordered]
        no_vectors = np.zeros((len(ordered), 0), np.float32)
        return Chunks(np.array(ordered, np.int64), texts, no_vectors)

    def centroids(self, numbers: Collection[int]) -> Floats:
        return np.zeros((len(numbers), 0), np.float32)

    def _add(self, analysis: Analysis, terms: Collection[str]) -> None:
        document = analysis.document
        self.documents[document.number] = document
        if not document.path.endswith(WITH_SPANS):
            self.by_id[document.note.id] = document
        for day in document.days:
            self.by_day[day].add(document.number)
        self.chunk_count += document.chunks
        self.word_count += document.words
        matching_terms = analysis.postings.keys() & terms
        for term in matching_terms:
            self._postings[term] += analysis.postings[term]
        if matching_terms:
            self._texts[document.number] = analysis.texts
        else:
            self._texts[document.number] = analysis.texts[: document.body + _OPENING_CHUNKS]
