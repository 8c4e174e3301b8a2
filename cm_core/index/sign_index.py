"""Narrows many vectors down to a shortlist that holds nearly all of those nearest to a query.

For each vector and dimension it keeps one bit: whether the value is above that dimension's mean. The more of a
vector's bits agree with the query's, the nearer it tends to be. Only the third of the dimensions in which the query is
farthest from the mean is looked at, since the others add little but noise.

The bits are stored by dimension, so one machine word holds those of 64 vectors. The agreements are counted in that
form too, as a circuit would: a count is a list of binary digits, and each digit is an array with one bit per vector.

Unlike a graph such as HNSW, it takes about a second to build for a million vectors, and a filter costs it no recall.
"""

import numpy as np
from numpy.typing import NDArray

from cm_core.index.byte_vectors import ByteVectors
from cm_core.search.documents import Floats, Integers

# One bit for each vector.
_Bits = NDArray[np.uint64]

# Vectors are taken in by whole blocks. The few that are left over are on every shortlist.
_ROWS_PER_BLOCK = 512
_ROWS_PER_WORD = 64
_ROWS_FOR_MEAN = 4000
_SHARE_OF_DIMENSIONS = 1 / 3


class SignIndex:
    def __init__(self, table: ByteVectors) -> None:
        self._table = table
        sample = np.linspace(0, table.count - 1, _ROWS_FOR_MEAN).astype(np.int64)
        self._mean = table.vectors(sample).mean(axis=0)
        # The mean may no longer fit once the table has grown far beyond this.
        self.rows_at_start = table.count
        self._bits: _Bits = np.zeros((table.dimensions, 0), np.uint64)
        self._indexed_rows = 0
        self.extend()

    @property
    def bytes(self) -> int:
        return self._bits.nbytes

    def extend(self) -> None:
        """Takes in the rows that have been appended to the table."""
        end = self._table.count - self._table.count % _ROWS_PER_BLOCK
        if end == self._indexed_rows:
            return
        bits = np.empty((self._table.dimensions, end // _ROWS_PER_WORD), np.uint64)
        bits[:, : self._bits.shape[1]] = self._bits
        for start in range(self._indexed_rows, end, _ROWS_PER_BLOCK):
            is_above = self._table.vectors(np.arange(start, start + _ROWS_PER_BLOCK)) > self._mean
            words = slice(start // _ROWS_PER_WORD, (start + _ROWS_PER_BLOCK) // _ROWS_PER_WORD)
            bits[:, words] = _packed(is_above.T)
        self._bits = bits
        self._indexed_rows = end

    def shortlist(self, query: Floats, length: int, is_allowed: NDArray[np.bool_]) -> Integers:
        """At least so many of the allowed rows, if there are that many. `is_allowed` has an entry for each row."""
        digits = self._count_agreements(query - self._mean)
        best = _highest(digits, length, _packed(is_allowed[: self._indexed_rows]))
        is_listed = np.unpackbits(best.view(np.uint8)).view(np.bool_)
        left_over = self._indexed_rows + np.flatnonzero(is_allowed[self._indexed_rows :])
        return np.concatenate([np.flatnonzero(is_listed), left_over])

    def _count_agreements(self, deviation: Floats) -> list[_Bits]:
        """The digits of each vector's count, the lowest first."""
        used = max(int(len(deviation) * _SHARE_OF_DIMENSIONS), 1)
        strongest = np.argsort(-np.abs(deviation))[:used].tolist()
        is_high = (deviation > 0).tolist()
        counter = _Counter()
        for rank, dimension in enumerate(strongest):
            is_above = self._bits[dimension]
            agrees = is_above.copy() if is_high[dimension] else ~is_above
            # The stronger half counts double.
            counter.add(agrees, digit=1 if rank < used // 2 else 0)
        return counter.digits(words=self._bits.shape[1])


class _Counter:
    """Adds up arrays of bits. Whenever three have the same value, a full adder makes a sum and a carry of them."""

    def __init__(self) -> None:
        # For each binary digit, the arrays that have not been added up yet.
        self._waiting: list[list[_Bits]] = [[], []]

    def add(self, bits: _Bits, digit: int) -> None:
        """Adds 2 to the power of `digit` wherever a bit is set. The array is overwritten."""
        if digit == len(self._waiting):
            self._waiting.append([])
        waiting = self._waiting[digit]
        if len(waiting) < 2:
            waiting.append(bits)
            return
        first, second = waiting
        total = first ^ second
        # The carry is worked out in the place of `first`, which spares the time for new arrays.
        first &= second
        np.bitwise_and(total, bits, out=second)
        first |= second
        total ^= bits
        self._waiting[digit] = [total]
        self.add(first, digit + 1)

    def digits(self, words: int) -> list[_Bits]:
        """Finishes the sum, and returns its digits, the lowest first."""
        digit = 0
        # A carry can add a digit during the loop.
        while digit < len(self._waiting):
            while len(self._waiting[digit]) != 1:
                self.add(np.zeros(words, np.uint64), digit)
            digit += 1
        return [waiting[0] for waiting in self._waiting]


def _highest(digits: list[_Bits], wanted: int, allowed: _Bits) -> _Bits:
    """The allowed vectors with the highest counts: as many as are wanted, and those that tie with the last."""
    chosen = np.zeros_like(allowed)
    undecided = allowed
    for digit in reversed(digits):
        higher = undecided & digit
        count = int(np.bitwise_count(higher).sum())
        if count >= wanted:
            undecided = higher
        else:
            chosen |= higher
            wanted -= count
            undecided = undecided ^ higher
    return chosen | undecided


def _packed(flags: NDArray[np.bool_]) -> _Bits:
    """Packs along the last axis, whose length must be a multiple of 64."""
    return np.packbits(np.ascontiguousarray(flags), axis=-1).view(np.uint64)
