"""The arithmetic of search, on arrays: BM25 picks candidates, and the coverage of the query's words scores them.

IDF (inverse document frequency) is how rare a word is among all chunks. A rare word counts for more.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cm_core.search.documents import POSITION_BITS, Floats, Integers, Postings
from cm_core.search.weights import Weights
from cm_core.text.terms import Word

# BM25's usual parameters: how soon a word's repeats stop counting, and how much a chunk's length counts against it.
_K1 = 1.2
_B = 0.75
# In BM25, a word of the title or tags counts as this many more occurrences.
_HEAD_OCCURRENCES = 2
# The window of `Coverage` has this many chunks on each side of the candidate.
_WINDOW_RADIUS = 2
# A chunk of this many characters is not short.
_FULL_LENGTH = 200
# Keeps a vector of zeros from being divided by zero.
_SMALLEST_NORM = np.float32(1e-9)


@dataclass(frozen=True)
class Match:
    """The chunks that hold one word of the query. Each array has an entry for each chunk, in the order of the keys."""

    keys: Integers
    # How fully the chunk holds the word, up to 1. A part of an identifier or a compound gives less.
    credit: Floats
    # The same for the title and tags, which are counted with a document's first chunk.
    head_credit: Floats
    # How often the chunk holds it, and how many words the chunk has.
    counts: Floats
    words: Floats
    # The number of chunks that hold the whole word. It decides the word's IDF.
    holders: int


# A word's match, and its share of the IDF of all the query's words.
WeightedMatch = tuple[Match, float]


@dataclass(frozen=True)
class Coverage:
    """For each candidate chunk, the share of the query's IDF that is present in each place, from 0 to 1."""

    chunk: Floats
    # The chunk and the one before it. In a dialogue, that is an answer with its question.
    with_previous: Floats
    window: Floats
    document: Floats
    # The title, tags and aliases of the chunk's note.
    head: Floats


def match(word: Word, postings: Mapping[str, Postings]) -> Match | None:
    """Merges the postings of a word's terms, such as its stems and parts. Returns None if no chunk has any."""
    terms = _terms_with_shares(word, postings)
    if not terms:
        return None
    keys = _keys_of_any([term for term, _ in terms])
    credit, head_credit, counts, words = np.zeros((4, len(keys)), np.float32)
    for term, share in terms:
        rows = np.searchsorted(keys, term.keys)
        credit[rows] += share
        head_credit[rows] += share * term.head_counts
        counts[rows] = np.maximum(counts[rows], term.counts + _HEAD_OCCURRENCES * term.head_counts)
        words[rows] = term.words
    whole_terms = [term for term in (*word.stems, *word.meant) if term in postings]
    holders = max((len(postings[term].keys) for term in whole_terms), default=0)
    return Match(keys, np.minimum(credit, 1), np.minimum(head_credit, 1), counts, words, holders)


def idf(holders: int, chunks: int) -> float:
    """BM25's IDF of a word that `holders` of all the `chunks` hold."""
    return math.log(1 + (max(chunks - holders, 0) + 0.5) / (holders + 0.5))


def bm25(matches: Sequence[WeightedMatch], average_words: float) -> tuple[Integers, Floats]:
    """Returns the keys of the chunks that hold any word of the query, and their scores."""
    if not matches:
        return np.zeros(0, np.int64), np.zeros(0, np.float32)
    scores_by_word = []
    for word, share in matches:
        saturation = _K1 * (1 - _B + _B * word.words / average_words)
        scores_by_word.append(share * word.credit * word.counts * (_K1 + 1) / (word.counts + saturation))
    all_keys = np.concatenate([word.keys for word, _ in matches])
    keys, rows = np.unique(all_keys, return_inverse=True)
    scores = np.bincount(rows, weights=np.concatenate(scores_by_word))
    return keys, scores.astype(np.float32)


def coverage(candidates: Integers, matches: Sequence[WeightedMatch]) -> Coverage:
    """Works out how much of the query is in and around the chunks with these keys."""
    chunk, with_previous, window, document, head = np.zeros((5, len(candidates)), np.float32)
    # A column for each candidate, and a row for each distance from it. The middle row is the candidate itself.
    window_keys = candidates + np.arange(-_WINDOW_RADIUS, _WINDOW_RADIUS + 1)[:, None]
    middle = _WINDOW_RADIUS
    first_keys = (candidates >> POSITION_BITS) << POSITION_BITS
    document_starts, document_rows = np.unique(first_keys, return_inverse=True)
    for word, share in matches:
        credit = _look_up(word.keys, word.credit, window_keys)
        chunk += share * credit[middle]
        with_previous += share * credit[middle - 1 : middle + 1].max(axis=0)
        window += share * credit.max(axis=0)
        head += share * _look_up(word.keys, word.head_credit, first_keys)
        document += share * _best_credit_in_documents(word, document_starts)[document_rows]
    return Coverage(chunk, with_previous, window, document, head)


def keyword_score(covered: Coverage, weights: Weights) -> Floats:
    score: Floats = (
        weights.words * covered.chunk
        + weights.words_previous * covered.with_previous
        + weights.words_window * covered.window
        + weights.words_document * covered.document
        + weights.words_head * covered.head
    )
    return score


def shortness(characters: Floats, longest: Floats) -> Floats:
    """A penalty of at most 0 for short chunks, such as "ok" and "thanks".

    `longest` is the length of the longest chunk in the same document, so a note of one short line is not penalised.
    """
    full = np.minimum(longest, _FULL_LENGTH)
    penalty: Floats = np.log(np.clip(characters, 1, full) / full, dtype=np.float32)
    return penalty


def unit(vectors: Floats) -> Floats:
    """Scales to length 1 along the last axis. A vector of zeros stays as it is."""
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Floats = vectors / np.maximum(norms, _SMALLEST_NORM)
    return scaled


def _terms_with_shares(word: Word, postings: Mapping[str, Postings]) -> list[tuple[Postings, float]]:
    """The postings of those terms of a word that some chunk has, each with the share of the word that it stands for."""
    known_stems = [stem for stem in word.stems if stem in postings]
    terms = []
    for term, share in word.shares:
        if term not in postings:
            continue
        if not word.is_identifier and known_stems == [term]:
            # No note has the other language's stem, as for "Buero", so this one is the whole word.
            share = 1.0
        terms.append((postings[term], share))
    return terms


def _keys_of_any(terms: list[Postings]) -> Integers:
    if len(terms) == 1:
        return terms[0].keys
    return np.unique(np.concatenate([term.keys for term in terms]))


def _best_credit_in_documents(word: Match, document_starts: Integers) -> Floats:
    """The word's highest credit in each of the documents whose first keys are given."""
    starts = np.searchsorted(word.keys, document_starts)
    ends = np.searchsorted(word.keys, document_starts + (1 << POSITION_BITS))
    # `reduceat` reduces from each index to the next, so every second result is a gap between two documents.
    # It needs a value even at the last end, and gives a stray one for an empty range.
    bounds = np.column_stack((starts, ends)).ravel()
    padded = np.append(word.credit, np.float32(0))
    best = np.maximum.reduceat(padded, bounds)[::2]
    return np.where(ends > starts, best, 0)


def _look_up(keys: Integers, values: Floats, wanted: Integers) -> Floats:
    """The value for each wanted key, or 0 where it is not among the sorted `keys`."""
    rows = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[rows] == wanted, values[rows], np.float32(0))
