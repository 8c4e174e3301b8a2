"""A copy in memory of one partition's vectors from one model, in which searches find the nearest chunks."""

import math
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from cm_core.index.byte_vectors import ByteVectors, with_room
from cm_core.index.sign_index import SignIndex
from cm_core.search.documents import POSITION_BITS, POSITION_MASK, Floats, Integers, joined_ranges

# Up to this many chunks are all compared with the query. Of more, only those on the shortlist of a `SignIndex` are.
EXACT_UP_TO = 12_000
# The shortlist has this many times the square root of the chunks: 6,000 of a million.
_SHORTLIST_FACTOR = 6
_LEAST_SHORTLIST = 2500
_LEAST_SHORTLIST_PER_RESULT = 10
# The same text can be in any number of chunks. Up to this many such repeats do not count towards a search's limit.
_MOST_REPEATS = 1000
# A changed document gets new rows. The copy is made anew once more rows are unused than this, and than are in use.
_TOLERATED_UNUSED_ROWS = 5000

# Where a document's vectors are. The rows of its chunks follow each other. All three are 0 for one that is not here.
_PLACE = np.dtype([("first_row", np.int64), ("chunks", np.int64), ("centroid_row", np.int64)])


class VectorCopy:
    """It has only whole documents. Any number of threads may read it, as long as none changes it."""

    def __init__(self, dimensions: int, expected_chunks: int, expected_documents: int) -> None:
        self._chunks = ByteVectors(dimensions, expected_chunks)
        self._centroids = ByteVectors(dimensions, expected_documents)
        self._index: SignIndex | None = None
        # By the documents' numbers.
        self._places = np.zeros(1, _PLACE)
        # Both by the chunks' rows.
        self._keys = np.zeros(1, np.int64)
        self._is_used = np.zeros(1, np.bool_)
        self._used_rows = 0

    @property
    def bytes(self) -> int:
        index_bytes = self._index.bytes if self._index else 0
        return self._chunks.bytes + self._centroids.bytes + self._chunks.count * self._keys.itemsize + index_bytes

    @property
    def is_mostly_unused(self) -> bool:
        unused_rows = self._chunks.count - self._used_rows
        return unused_rows > max(self._used_rows, _TOLERATED_UNUSED_ROWS)

    # Changing.

    def remove(self, numbers: Collection[int]) -> None:
        known = self._known(_integers(numbers))
        rows = self._rows_of(known)
        self._is_used[rows] = False
        self._used_rows -= len(rows)
        self._places[known] = 0

    def add(self, keys: Integers, vectors: Floats, centroids: Floats) -> None:
        """Adds documents that are not here yet. The keys are sorted, and the centroids are in the same order."""
        rows = self._chunks.append(vectors)
        self._keys = with_room(self._keys, self._chunks.count)
        self._keys[rows] = keys
        self._is_used = with_room(self._is_used, self._chunks.count)
        self._is_used[rows] = True
        self._used_rows += len(rows)

        numbers, starts, chunk_counts = np.unique(keys >> POSITION_BITS, return_index=True, return_counts=True)
        self._places = with_room(self._places, int(numbers[-1]) + 1)
        self._places["first_row"][numbers] = rows[starts]
        self._places["chunks"][numbers] = chunk_counts
        self._places["centroid_row"][numbers] = self._centroids.append(centroids)

    def update_index(self) -> None:
        """Call this after a series of additions. Without it, searches are as right but slower."""
        if self._index and self._chunks.count <= 2 * self._index.rows_at_start:
            self._index.extend()
        elif self._used_rows > EXACT_UP_TO:
            self._index = SignIndex(self._chunks)

    # Reading.

    def nearest(self, vector: Floats, limit: int, within: Collection[int] | None = None) -> list[tuple[int, float]]:
        """The keys and cosines of the nearest chunks, in no order. `within` narrows it to some documents' numbers."""
        rows = self._candidates(vector, limit, within)
        cosines = self._chunks.cosines(vector, rows)
        best = _best(cosines, limit)
        return list(zip(self._keys[rows[best]].tolist(), cosines[best].tolist(), strict=True))

    def vectors(self, keys: Integers) -> Floats:
        """A row for each chunk, of zeros where its document is not here."""
        places = self._places_of(keys >> POSITION_BITS)
        positions = keys & POSITION_MASK
        return self._chunks.vectors(np.where(positions < places["chunks"], places["first_row"] + positions, 0))

    def centroids(self, numbers: Collection[int]) -> Floats:
        """A row for each document's number, of zeros where the document is not here."""
        return self._centroids.vectors(self._places_of(_integers(numbers))["centroid_row"])

    def _candidates(self, vector: Floats, limit: int, within: Collection[int] | None) -> Integers:
        """The rows that are compared with the query."""
        if within is None:
            is_allowed = self._is_used[: self._chunks.count]
            allowed_count = self._used_rows
        else:
            rows = self._rows_of(self._known(_integers(within)))
            if len(rows) <= EXACT_UP_TO:
                return rows
            is_allowed = np.zeros(self._chunks.count, np.bool_)
            is_allowed[rows] = True
            allowed_count = len(rows)
        if self._index is None or allowed_count <= EXACT_UP_TO:
            return np.flatnonzero(is_allowed)
        least_length = max(_LEAST_SHORTLIST, _LEAST_SHORTLIST_PER_RESULT * limit)
        length = max(_SHORTLIST_FACTOR * math.isqrt(allowed_count), least_length)
        return self._index.shortlist(vector, length, is_allowed)

    def _known(self, numbers: Integers) -> Integers:
        return numbers[numbers < len(self._places)]

    def _places_of(self, numbers: Integers) -> NDArray[np.void]:
        # No document has the number 0.
        return self._places[np.where(numbers < len(self._places), numbers, 0)]

    def _rows_of(self, numbers: Integers) -> Integers:
        """The rows of all the chunks of these documents."""
        places = self._places[numbers]
        return joined_ranges(places["first_row"], places["chunks"])


def _best(cosines: Floats, limit: int) -> Integers:
    """The positions of the highest cosines. Equal ones, which come from equal texts, count as one."""
    positions = np.arange(len(cosines))
    most = limit + _MOST_REPEATS
    if len(cosines) > most:
        positions = np.argpartition(cosines, -most)[-most:]
    highest = cosines[positions]
    distinct = np.unique(highest)
    if len(distinct) <= limit:
        return positions
    best: Integers = positions[highest >= distinct[-limit]]
    return best


def _integers(numbers: Collection[int]) -> Integers:
    return np.fromiter(numbers, np.int64, len(numbers))
