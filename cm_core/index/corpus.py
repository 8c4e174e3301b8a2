"""A partition of the index, in the form that search reads."""

from collections.abc import Collection

from cm_core.index.vectors import Vectors
from cm_core.search.documents import Chunks, Floats, Postings


class IndexedCorpus:
    """Valid while the caller holds the shelf's lock."""

    def __init__(self, vectors: Vectors, *, has_messages: bool) -> None:
        self._vectors, shelf = vectors, vectors.partition
        self.documents, self.chunk_count, self.word_count = shelf.documents, shelf.chunk_count, shelf.word_count
        self.by_id, self.has_messages = shelf.by_id, has_messages
        self.vocabulary = shelf.vocabulary

    def labelled(self, labels: Collection[str]) -> Collection[int]:
        return sorted({number for label in labels for number in self._vectors.partition.by_label.get(label, ())})

    def postings(self, terms: Collection[str]) -> dict[str, Postings]:
        return self._vectors.partition.postings(terms)

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None) -> list[tuple[int, float]]:
        return self._vectors.nearest(vector, limit, within)

    def chunks(self, keys: Collection[int]) -> Chunks:
        return self._vectors.chunks(keys)

    def centroids(self, numbers: Collection[int]) -> Floats:
        return self._vectors.centroids(numbers)
