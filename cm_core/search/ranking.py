"""The arithmetic of search, on arrays: which chunks hold which of a query's words, and how much that counts.

IDF (inverse document frequency) is how rare a word is among all chunks. A rare word counts for more.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cm_core.search.documents import Floats, Integers, Postings

# A match is sorted by one number, which has its chunk's key above its word's column. A query has at most this many.
_COLUMN_BITS = 10
MOST_WORDS = 1 << _COLUMN_BITS

# BM25's usual parameters: how soon a word's repeats stop counting, and how much a text's length counts against it.
_K1 = 1.2
_B = 0.75
# In BM25, a word of the title or tags counts as this many more occurrences.
_HEAD_OCCURRENCES = 2
# Keeps a vector of zeros from being divided by zero.
_SMALLEST_NORM = np.float32(1e-9)


class Term(NamedTuple):
    """One of the terms of a query's word, such as a stem or a part."""

    # The word's place among the query's words.
    column: int
    # How much of the word a chunk holds if it has this term.
    share: float
    postings: Postings


@dataclass(frozen=True)
class Matches:
    """Each array has an entry for each pair of a chunk and a query's word that it holds, in the order of the keys."""

    keys: Integers
    columns: Integers
    # How fully the chunk holds the word, up to 1. A part of an identifier or a compound gives less.
    credit: Floats
    # The same for the title and tags, which are counted with a document's first chunk.
    head_credit: Floats
    # How often the chunk holds it, and how many words the chunk has.
    counts: Integers
    lengths: Integers

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "Matches":
        """Merges the postings of all terms at once, which is many times quicker than a word at a time."""
        sizes = [len(term.postings) for term in terms]
        columns = np.repeat(np.array([term.column for term in terms], np.int64), sizes)
        shares = np.repeat(np.array([term.share for term in terms], np.float32), sizes)
        postings = Postings.joined([term.postings for term in terms])
        pairs = (postings.keys << _COLUMN_BITS) | columns
        order = np.argsort(pairs)
        pairs = pairs[order]
        shares = shares[order]
        postings = Postings(postings.packed[order])
        in_head = postings.head_counts
        starts = starts_of_runs(pairs)
        return cls(
            keys=pairs[starts] >> _COLUMN_BITS,
            columns=pairs[starts] & (MOST_WORDS - 1),
            credit=np.minimum(np.add.reduceat(shares, starts), 1),
            head_credit=np.minimum(np.add.reduceat(shares * in_head.astype(np.float32), starts), 1),
            counts=np.maximum.reduceat(postings.counts + _HEAD_OCCURRENCES * in_head, starts),
            lengths=postings.words[starts],
        )

    def bm25(self, weights: Floats, average_length: float) -> tuple[Integers, Floats]:
        """Returns the keys of the chunks that hold any word, and their scores. `weights` has one for each word."""
        scores = weights[self.columns] * self.credit * saturation(self.counts, self.lengths / average_length)
        starts = starts_of_runs(self.keys)
        return self.keys[starts], np.add.reduceat(scores, starts)


def idf(holders: int, chunks: int) -> float:
    """BM25's IDF of a word that `holders` of all the `chunks` hold."""
    return math.log(1 + (max(chunks - holders, 0) + 0.5) / (holders + 0.5))


def saturation(counts: NDArray[np.number], relative_lengths: NDArray[np.floating]) -> Floats:
    """BM25's worth of a word that a text holds this often, from 0 towards 1. The average text has the length 1."""
    worth: Floats = (counts / (counts + _K1 * (1 - _B + _B * relative_lengths))).astype(np.float32)
    return worth


def starts_of_runs(values: Integers) -> NDArray[np.intp]:
    """The places at which a run of equal values begins."""
    is_start = np.ones(len(values), bool)
    is_start[1:] = values[1:] != values[:-1]
    return is_start.nonzero()[0]


def distinct(values: Integers) -> Integers:
    """The values, sorted and each once. For a few hundred, this is several times quicker than `np.unique`."""
    ordered = np.sort(values, axis=None)
    return ordered[starts_of_runs(ordered)]


def rows_of(wanted: Integers, keys: Integers) -> NDArray[np.intp]:
    """Where each wanted key is among the sorted `keys`. One that is not there gets the row after the last."""
    rows = keys.searchsorted(wanted)
    if len(keys):
        rows[keys.take(rows, mode="clip") != wanted] = len(keys)
    return rows


def unit(vectors: Floats) -> Floats:
    """Scales to length 1 along the last axis. A vector of zeros stays as it is."""
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(norms, _SMALLEST_NORM)
    return scaled
