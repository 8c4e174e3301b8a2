"""How near some chunks, and what surrounds them, are to a query."""

import numpy as np
from numpy.typing import NDArray

from cm_core.search import ranking
from cm_core.search.documents import POSITION_MASK, Chunks, Floats, Integers
from cm_core.search.meaning import Meaning


class Similarities:
    """Each has a row for each of the keys, and a column for each of the query's `meaning.texts_to_embed`.

    `fetched` has those chunks, their neighbours and the first chunk of each document.
    """

    def __init__(self, meaning: Meaning, keys: Integers, fetched: Chunks) -> None:
        self._meaning = meaning
        # A row of zeros stands for the keys that lie beyond the ends of a document.
        vectors = np.concatenate([fetched.vectors, np.zeros_like(fetched.vectors[:1])])
        previous_rows, own_rows, next_rows = ranking.rows_of(keys + np.arange(-1, 2)[:, None], fetched.keys)
        first_rows = ranking.rows_of(keys & ~POSITION_MASK, fetched.keys)

        of_fetched = meaning.similarities(vectors)
        self.chunk = of_fetched[own_rows]
        self.previous = of_fetched[previous_rows]
        # That of the first chunk of the same document.
        self.opening = of_fetched[first_rows]

        self._windows = vectors[own_rows]
        # Whether each chunk has its vector yet.
        self.is_embedded: NDArray[np.bool_] = np.asarray(self._windows.any(axis=1))
        self._windows += vectors[previous_rows]
        self._windows += vectors[next_rows]
        # That of the chunk together with one on each side.
        self.window = meaning.similarities(self._windows)

    def typicality(self) -> Floats:
        """The `Meaning.typicality` of each chunk's window. It has no columns."""
        typicality = np.zeros(len(self._windows), np.float32)
        if self.is_embedded.any():
            typicality[self.is_embedded] = self._meaning.typicality(self._windows[self.is_embedded])
        return typicality

    def of_centroids(self, centroids: Floats) -> Floats:
        """A row for each of these mean vectors of documents."""
        return self._meaning.similarities(centroids)
