"""Unit vectors in memory, with one byte for each dimension. That changes a cosine by about 0.001."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cm_core.search.documents import Floats, Integers

Element = TypeVar("Element", bound=np.generic)

_LARGEST_CODE = 127
# A query is scaled to this length and rounded. Its products with the codes then add up without any rounding, so equal
# vectors get equal cosines wherever they lie, and ties are broken in the same way after the index is built again.
_QUERY_LENGTH = 4096
# So many rows are turned into floats at once, which still fit into the processor's cache.
_ROWS_PER_BLOCK = 512


class ByteVectors:
    """A table that only grows. Its row 0 is all zeros, and stands for a vector that is missing."""

    def __init__(self, dimensions: int, expected_rows: int) -> None:
        self.dimensions = dimensions
        self.count = 1
        # Room that has not been written to takes no memory.
        room = 2 * (expected_rows + 1)
        self._codes = np.zeros((room, dimensions), np.int8)
        # A row's codes times its scale are its vector.
        self._scales = np.zeros(room, np.float32)

    @property
    def bytes(self) -> int:
        return self.count * (self.dimensions + self._scales.itemsize)

    def append(self, vectors: Floats) -> Integers:
        """Returns the rows that the vectors have got."""
        start = self.count
        end = start + len(vectors)
        self._codes = with_room(self._codes, end)
        self._scales = with_room(self._scales, end)
        scales = np.abs(vectors).max(axis=1) / _LARGEST_CODE
        divisors = np.where(scales > 0, scales, 1)
        self._codes[start:end] = np.rint(vectors / divisors[:, None])
        self._scales[start:end] = scales
        self.count = end
        return np.arange(start, end)

    def vectors(self, rows: Integers) -> Floats:
        vectors = self._codes.take(rows, axis=0).astype(np.float32)
        vectors *= self._scales[rows, None]
        return vectors

    def cosines(self, query: Floats, rows: Integers) -> Floats:
        """The cosine of a unit vector with each of these rows."""
        rounded_query = np.rint(query * _QUERY_LENGTH).astype(np.float32)
        products = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            products[block] = self._codes.take(rows[block], axis=0).astype(np.float32) @ rounded_query
        products *= self._scales[rows] / _QUERY_LENGTH
        return products


def with_room(array: NDArray[Element], rows: int) -> NDArray[Element]:
    """The array itself if it has so many rows, or else a copy that is padded with zeros to twice as many."""
    if rows <= len(array):
        return array
    larger = np.zeros((2 * rows, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
