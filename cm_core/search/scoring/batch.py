"""Some candidate chunks, and what can be measured about how they match a query."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cm_core.search import ranking
from cm_core.search.corpus import Corpus
from cm_core.search.documents import POSITION_BITS, POSITION_MASK, Floats, Integers, Turn
from cm_core.search.keywords import Keywords
from cm_core.search.meaning import Meaning
from cm_core.search.scoring.excerpts import Excerpts
from cm_core.search.scoring.similarities import Similarities

# A chunk of this many characters is not short.
_FULL_LENGTH = 200
# Beyond this many chunks, a longer note has hardly more chance to match by accident.
_MANY_CHUNKS = 100


class Rating(NamedTuple):
    """What a formula makes of a batch. Each array has an entry for each chunk."""

    # The two channels, before the settings weigh them.
    vector: Floats
    keyword: Floats
    # The chunk's own similarity to the query.
    similarity: Floats
    # How well it matches without its neighbours. That decides which one is shown.
    fit: Floats
    # See `Scored.strength`.
    strength: Floats


class Batch:
    """The picked chunks with their neighbours. Lists and arrays have a row for each, in the order of the keys."""

    def __init__(self, corpus: Corpus, picked: Collection[int], keywords: Keywords, meaning: Meaning | None) -> None:
        self.has_messages = corpus.has_messages
        self.keywords = keywords
        self._corpus = corpus
        self._meaning = meaning

        picked_keys = np.array(list(picked), np.int64)
        self._numbers = ranking.distinct(picked_keys >> POSITION_BITS)
        self.documents = [corpus.documents[number] for number in self._numbers.tolist()]
        self._chunk_counts = np.array([document.chunks for document in self.documents])
        self.keys = self._with_neighbours(picked_keys)
        self.positions = self.keys & POSITION_MASK
        # For each chunk, the index of its document in `documents`.
        self.document_rows = self._numbers.searchsorted(self.keys >> POSITION_BITS)

        self._fetched = corpus.chunks(self._keys_to_fetch())
        self.excerpts = Excerpts(self._fetched)
        self.texts = [self.excerpts.texts[key] for key in self.keys.tolist()]
        self._matches = keywords.matches_in(self._numbers)

    # What the chunks are.

    @cached_property
    def turns(self) -> list[Turn | None]:
        if not self.has_messages:
            return [None] * len(self.keys)
        places = zip(self.document_rows.tolist(), self.positions.tolist(), strict=True)
        return [self.documents[row].turn_at(position) for row, position in places]

    def is_spoken(self) -> NDArray[np.bool_]:
        """Whether each chunk is of a message, or of a note that is written as a dialogue."""
        is_dialogue = [self.has_messages or bool(document.speakers) for document in self.documents]
        return np.array(is_dialogue)[self.document_rows]

    def follows_question(self) -> NDArray[np.bool_]:
        """Whether the chunk before it ends with a question mark, so that this one is likely to be the answer."""
        questions = [key for key, text in self.excerpts.texts.items() if text.endswith("?")]
        return ranking.rows_of(self.keys - 1, np.array(questions, np.int64)) < len(questions)

    def shortness(self) -> Floats:
        """At most 0. It is lower for short chunks, such as "ok" and "thanks", but not for a note of one short line."""
        lengths = np.array([len(text) for text in self.texts], np.float32)
        longest = np.array([document.longest for document in self.documents], np.float32)
        full = np.minimum(longest, _FULL_LENGTH)[self.document_rows]
        shortness = np.log(np.minimum(np.maximum(lengths, 1), full) / full)
        # A title is short by nature. That is no mark against it where the query names it.
        is_named_title = (self.positions == 0) & self.words_in_head.any(axis=1)
        return np.where(is_named_title, np.float32(0), shortness)

    def note_size(self) -> Floats:
        """The logarithm of the number of chunks in each chunk's note. It is 0 for a message."""
        if self.has_messages:
            return np.zeros(len(self.keys), np.float32)
        sizes: Floats = np.log(np.minimum(self._chunk_counts, _MANY_CHUNKS), dtype=np.float32)
        return sizes[self.document_rows]

    def best_in_document(self, values: Floats) -> Floats:
        """For each chunk, the highest of the values of its document's chunks in this batch."""
        return np.maximum.reduceat(values, ranking.starts_of_runs(self.document_rows))[self.document_rows]

    # Their meaning.

    @cached_property
    def similarities(self) -> Similarities | None:
        """None in a search by keywords only."""
        if self._meaning is None:
            return None
        return Similarities(self._meaning, self.keys, self._fetched)

    def centroids(self) -> Floats:
        """The mean vector of each of the `documents`."""
        return self._corpus.centroids(self._numbers.tolist())

    # Their words. Each of these has a column for each word of the query, with values from 0 to 1.

    def words_around(self, before: int, after: int) -> Floats:
        """How fully each word is in the chunk, or in one of this many before and after it."""
        keys, credit = self._credit_by_chunk
        rows = ranking.rows_of(self.keys + np.arange(-before, after + 1)[:, None], keys)
        best: Floats = credit[rows].max(axis=0)
        return best

    @cached_property
    def words_in_head(self) -> Floats:
        """How fully each word is in the title, tags and aliases of the chunk's note."""
        return self._sums_by_document(self._matches.head_credit)[self.document_rows]

    @cached_property
    def words_in_document(self) -> Floats:
        """What each word is worth to the chunk's whole document, by BM25."""
        counts = self._sums_by_document(self._matches.credit * self._matches.counts)
        average_length = max(self._corpus.word_count / len(self._corpus.documents), 1)
        relative_lengths = np.array([document.words for document in self.documents]) / average_length
        return ranking.saturation(counts, relative_lengths[:, None])[self.document_rows]

    @cached_property
    def _credit_by_chunk(self) -> tuple[Integers, Floats]:
        """The keys of the chunks within two of a candidate, and a row for each. One more row is all zeros."""
        keys = ranking.distinct(self.keys + np.arange(-2, 3)[:, None])
        credit = np.zeros((len(keys) + 1, len(self.keywords.weights)), np.float32)
        credit[ranking.rows_of(self._matches.keys, keys), self._matches.columns] = self._matches.credit
        credit[-1] = 0
        return keys, credit

    def _sums_by_document(self, values: NDArray[np.floating]) -> Floats:
        """Adds up a value for each match, into a row for each document."""
        width = len(self.keywords.weights)
        height = len(self.documents) + 1
        cells = self._document_rows_of_matches * width + self._matches.columns
        sums = np.bincount(cells, weights=values, minlength=height * width)
        return sums.reshape(height, width).astype(np.float32)[:-1]

    @cached_property
    def _document_rows_of_matches(self) -> NDArray[np.intp]:
        return ranking.rows_of(self._matches.keys >> POSITION_BITS, self._numbers)

    def _keys_to_fetch(self) -> list[int]:
        """Scoring needs each chunk's neighbours and its document's first, and an excerpt the start of the text."""
        first_keys = self._numbers << POSITION_BITS
        bodies = np.minimum([document.body for document in self.documents], self._chunk_counts - 1)
        keys = ranking.distinct(np.concatenate([self._with_neighbours(self.keys), first_keys, first_keys + bodies]))
        return list(keys.tolist())

    def _with_neighbours(self, keys: Integers) -> Integers:
        """These keys, and those of the chunks before and after them in the same document, sorted."""
        positions = keys & POSITION_MASK
        chunk_counts = self._chunk_counts[self._numbers.searchsorted(keys >> POSITION_BITS)]
        before = keys[positions > 0] - 1
        after = keys[positions + 1 < chunk_counts] + 1
        return ranking.distinct(np.concatenate([before, keys, after]))
