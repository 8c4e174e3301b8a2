"""A partition of the index, in the form that search reads."""

from collections.abc import Collection

from cm_core.index.vectors import Vectors
from cm_core.search.documents import Chunks, Floats, Postings


class IndexedCorpus:
    """A `search.corpus.Corpus`. It is valid only while the caller holds the partition's lock."""

    def __init__(self, vectors: Vectors, *, has_messages: bool) -> None:
        self._vectors = vectors
        self._partition = vectors.partition
        self.has_messages = has_messages
        self.documents = self._partition.documents
        self.by_id = self._partition.by_id
        self.chunk_count = self._partition.chunk_count
        self.word_count = self._partition.word_count
        self.vocabulary = self._partition.vocabulary

    def labelled(self, labels: Collection[str]) -> Collection[int]:
        numbers: set[int] = set()
        for label in labels:
            numbers.update(self._partition.by_label.get(label, ()))
        return sorted(numbers)

    def postings(self, terms: Collection[str]) -> dict[str, Postings]:
        return self._partition.postings(terms)

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None) -> list[tuple[int, float]]:
        return self._vectors.nearest(vector, limit, within)

    def chunks(self, keys: Collection[int]) -> Chunks:
        return self._vectors.chunks(keys)

    def centroids(self, numbers: Collection[int]) -> Floats:
        return self._vectors.centroids(numbers)
