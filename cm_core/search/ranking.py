"""The arithmetic of search: BM25 picks candidates, and coverage and cosine score them with their neighbours."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cm_core.model.errors import BadInput
from cm_core.search.documents import POSITION_BITS, Floats, Integers, Postings
from cm_core.text.terms import Word

K1, B = 1.2, 0.75
# In BM25, a word of the title or tags counts as this many more occurrences.
_HEAD_COUNT = 2
_SETTINGS = ("vector", "keyword", "graph", "speaker", "date", "salience", "fusion")


@dataclass(frozen=True)
class Weights:
    cosine: float = 0.40
    cosine_window: float = 0.30
    cosine_document: float = 0.30
    words: float = 0.05
    words_previous: float = 0.12
    words_window: float = 0.23
    words_document: float = 0.10
    words_head: float = 0.10
    verbatim: float = 0.10
    name: float = 0.30
    length: float = 0.08
    # The rest are settings.
    vector: float = 1.0
    keyword: float = 1.0
    graph: float = 0.35
    speaker: float = 0.15
    date: float = 0.30
    salience: float = 0.0
    fusion: str = "scores"

    @classmethod
    def of(cls, table: object, workspace: Path) -> "Weights":
        """From the table `[ranking]` of a workspace's settings. Keys of a later version are ignored."""
        given = {name: value for name, value in table.items() if name in _SETTINGS} if isinstance(table, dict) else {}
        for name, value in given.items():
            if name == "fusion" and value not in ("scores", "rrf"):
                raise BadInput(f'{workspace / "memory.toml"}: "ranking.fusion" must be "scores" or "rrf".')
            if name != "fusion" and (type(value) not in (int, float) or not 0 <= value <= 10):
                raise BadInput(f'{workspace / "memory.toml"}: "ranking.{name}" must be a number from 0 to 10.')
        return cls(**given)

    def mixed(self, shares: Sequence[float]) -> "Weights":
        """With other shares for meaning, words and the graph. By default they stand at about 6 : 3 : 1."""
        if not shares:
            return self
        vector, keyword, graph = (
            share / sum(shares) / usual for share, usual in zip(shares, (0.6, 0.3, 0.1), strict=True)
        )
        return replace(self, vector=vector, keyword=keyword, graph=self.graph * min(graph, 2))


RELEVANCE_LIFT = {"critical": 0.03, "high": 0.015, "medium": 0.0, "low": -0.015}


@dataclass(frozen=True)
class Match:
    """The chunks that hold one word of the query, and how fully. `holders` counts those that hold it whole."""

    keys: Integers
    credit: Floats
    head_credit: Floats
    counts: Floats
    words: Floats
    holders: int


@dataclass(frozen=True)
class Coverage:
    """For each candidate, the share of the query's IDF that is found in each place."""

    chunk: Floats
    with_previous: Floats
    window: Floats
    document: Floats
    head: Floats


def match(word: Word, postings: Mapping[str, Postings]) -> Match | None:
    found = [(postings[term], share) for term, share in word.shares if term in postings]
    if not found:
        return None
    if not word.is_identifier and len(own := [term for term in word.stems if term in postings]) == 1:
        # No note has the other language's stem, as for "Buero", so this one is the whole word.
        found = [(each, 1.0 if each is postings[own[0]] else share) for each, share in found]
    keys = found[0][0].keys if len(found) == 1 else np.unique(np.concatenate([term.keys for term, _ in found]))
    credit, head_credit, counts, words = np.zeros((4, len(keys)), np.float32)
    for term, share in found:
        at = np.searchsorted(keys, term.keys)
        credit[at] += share
        head_credit[at] += share * term.in_head
        counts[at] = np.maximum(counts[at], term.counts + _HEAD_COUNT * term.in_head)
        words[at] = term.words
    holders = max((len(postings[term].keys) for term in (*word.stems, *word.meant) if term in postings), default=0)
    return Match(keys, np.minimum(credit, 1), np.minimum(head_credit, 1), counts, words, holders)


def idf(holders: int, chunks: int) -> float:
    return math.log(1 + (max(chunks - holders, 0) + 0.5) / (holders + 0.5))


def bm25(matches: Sequence[tuple[Match, float]], average_words: float) -> tuple[Integers, Floats]:
    """The score of every chunk that holds any word. Each match comes with its word's IDF."""
    if not matches:
        return np.zeros(0, np.int64), np.zeros(0, np.float32)
    scores = [
        weight * m.credit * m.counts * (K1 + 1) / (m.counts + K1 * (1 - B + B * m.words / average_words))
        for m, weight in matches
    ]
    keys, at = np.unique(np.concatenate([m.keys for m, _ in matches]), return_inverse=True)
    return keys, np.bincount(at, np.concatenate(scores)).astype(np.float32)


def coverage(candidates: Integers, matches: Sequence[tuple[Match, float]]) -> Coverage:
    """Each match comes with its word's share of the query's IDF."""
    chunk, with_previous, window, document, head = np.zeros((5, len(candidates)), np.float32)
    around = candidates + np.arange(-2, 3)[:, None]
    first = candidates >> POSITION_BITS << POSITION_BITS
    starts, owner = np.unique(first, return_inverse=True)
    for m, share in matches:
        near = _look_up(m.keys, m.credit, around)
        chunk += share * near[2]
        with_previous += share * near[1:3].max(axis=0)
        window += share * near.max(axis=0)
        head += share * _look_up(m.keys, m.head_credit, first)
        low, high = np.searchsorted(m.keys, starts), np.searchsorted(m.keys, starts + (1 << POSITION_BITS))
        best = np.maximum.reduceat(np.append(m.credit, np.float32(0)), np.column_stack((low, high)).ravel())[::2]
        document += share * np.where(high > low, best, 0)[owner]
    return Coverage(chunk, with_previous, window, document, head)


def keyword_score(found: Coverage, weights: Weights) -> Floats:
    score: Floats = (
        weights.words * found.chunk
        + weights.words_previous * found.with_previous
        + weights.words_window * found.window
        + weights.words_document * found.document
        + weights.words_head * found.head
    )
    return score


def shortness(characters: Floats, longest: Floats) -> Floats:
    """At most 0. Keeps "ok" and "thanks" down, but not a note that is one short line."""
    full = np.minimum(longest, 200)
    penalty: Floats = np.log(np.clip(characters, 1, full) / full, dtype=np.float32)
    return penalty


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. A vector of zeros stays one."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32(1e-9))
    return scaled


def _look_up(keys: Integers, values: Floats, wanted: Integers) -> Floats:
    at = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[at] == wanted, values[at], np.float32(0))
