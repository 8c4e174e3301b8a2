"""A partition of the index, in the form that search reads."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from cm_core.index.vector_copy import VectorCopy
from cm_core.index.vectors import Vectors
from cm_core.search.documents import POSITION_BITS, POSITION_MASK, Chunks, Floats, Postings


class IndexedCorpus:
    """A `search.corpus.Corpus`. It is valid only while the caller holds the partition's lock, which may be shared."""

    def __init__(self, vectors: Vectors, *, has_messages: bool) -> None:
        self._vectors = vectors
        self._partition = vectors.partition
        self.has_messages = has_messages
        self.documents = self._partition.documents
        self.by_id = self._partition.by_id
        self.by_day = self._partition.by_day
        self.chunk_count = self._partition.chunk_count
        self.word_count = self._partition.word_count
        self.vocabulary = self._partition.vocabulary
        self._partition.cache.note_search()

    def labelled(self, labels: Collection[str]) -> Collection[int]:
        numbers: set[int] = set()
        for label in labels:
            numbers.update(self._partition.by_label.get(label, ()))
        return sorted(numbers)

    def postings(self, terms: Collection[str]) -> dict[str, Postings]:
        return self._partition.postings(terms)

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None) -> list[tuple[int, float]]:
        return self._copy.nearest(vector, limit, within)

    def chunks(self, keys: Collection[int]) -> Chunks:
        ordered = sorted(keys)
        by_number = self._partition.texts({key >> POSITION_BITS for key in ordered})
        texts = [by_number[key >> POSITION_BITS][key & POSITION_MASK] for key in ordered]
        key_array = np.array(ordered, np.int64)
        return Chunks(key_array, texts, self._copy.vectors(key_array))

    def centroids(self, numbers: Collection[int]) -> Floats:
        return self._copy.centroids(numbers)

    @cached_property
    def _copy(self) -> VectorCopy:
        return self._vectors.in_memory()
