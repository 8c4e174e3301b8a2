"""Scores candidate chunks in full, and gives each note or message the score of its best chunk."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cm_core.search import ranking
from cm_core.search.corpus import Corpus
from cm_core.search.documents import POSITION_BITS, POSITION_MASK, Document, Floats, Integers, Turn, chunk_key
from cm_core.search.excerpts import Excerpts
from cm_core.search.query_cues import QueryCues
from cm_core.search.ranking import WeightedMatch
from cm_core.search.scored import Passage, Scored
from cm_core.search.weights import RELEVANCE_LIFT, Weights

# With none of the query's words, a note has to be at least this close. Across languages, a right one can be at 0.15.
_LEAST_SIMILARITY = 0.05
# Until a chunk has its vector, the coverage of its words stands in for its similarity, at this rate.
_SIMILARITY_PER_COVERAGE = 0.6


@dataclass(frozen=True)
class Meaning:
    """The query's vector, which another thread works out while the keywords are looked up."""

    pending: Future[Floats]
    # Puts the model's cosines on a scale where unrelated texts get 0.
    similarity: Callable[[Floats], Floats]

    @classmethod
    def known(cls, vector: Floats, similarity: Callable[[Floats], Floats]) -> "Meaning":
        """For a vector that is there already."""
        finished: Future[Floats] = Future()
        finished.set_result(vector)
        return cls(finished, similarity)

    @property
    def vector(self) -> Floats:
        """Waits until the vector is there."""
        return self.pending.result()

    def similarity_to(self, unit_vectors: Floats) -> Floats:
        return self.similarity(unit_vectors @ self.vector)


@dataclass(frozen=True)
class Scorer:
    """Scores the chunks of one corpus for one query."""

    corpus: Corpus
    matches: list[WeightedMatch]
    # None in a search by keywords only.
    meaning: Meaning | None
    cues: QueryCues
    weights: Weights
    # From 0 for a query whose words any text may have by chance, to 1 for one with several rare words.
    specificity: float
    # How many of each note's chunks are kept for the cross-encoder.
    passages_per_note: int = 0

    def score_chunks(self, keys: Collection[int], picked_by_vector: Collection[int] = ()) -> list[Scored]:
        """Scores these chunks and their neighbours. Returns a result for each note or message that they belong to."""
        if not keys:
            return []
        return _Batch(self, _with_neighbours(self.corpus, keys)).results(picked_by_vector)

    def score_openings(self, documents: Iterable[Document]) -> list[Scored]:
        """Scores notes by the start of their text. It is for those of which no channel has picked a chunk."""
        keys = []
        for document in documents:
            position = min(document.body, document.chunks - 1)
            keys.append(chunk_key(document.number, position))
        return self.score_chunks(keys)


class _Batch:
    """Some candidate chunks and their scores. Lists and arrays have a row for each chunk, in the order of the keys."""

    def __init__(self, scorer: Scorer, keys: list[int]) -> None:
        self._scorer = scorer
        self._weights = scorer.weights
        self._cues = scorer.cues

        # What the chunks are.
        self._keys: Integers = np.array(keys, np.int64)
        self._positions = self._keys & POSITION_MASK
        self._documents = [scorer.corpus.documents[key >> POSITION_BITS] for key in keys]
        self._turns = [
            document.turn_at(key & POSITION_MASK) for document, key in zip(self._documents, keys, strict=True)
        ]
        self._fetched = scorer.corpus.chunks(_keys_to_fetch(scorer.corpus, keys))
        self._excerpts = Excerpts(self._fetched)
        self._texts = [self._excerpts.texts[key] for key in keys]

        # How they match the query.
        self._coverage = ranking.coverage(self._keys, scorer.matches)
        self._keyword_score = ranking.keyword_score(self._coverage, self._weights)
        self._verbatim, self._has_code = self._exact_spellings()
        self._similarity, self._vector_score = self._similarities()

        # The formula. `_result` adds the two parts that are the same for all chunks of a note.
        weights = self._weights
        self._parts: dict[str, NDArray[np.floating]] = {
            "vector": weights.vector * self._vector_score,
            "keyword": weights.keyword * (self._keyword_score + weights.verbatim * self._verbatim),
            "length": weights.length * self._shortness(),
            "speaker and date": self._cue_bonuses(),
        }
        self._scores: Floats = np.sum(list(self._parts.values()), axis=0)
        # How well a chunk matches without its neighbours. That decides which one is shown.
        self._fits: Floats = self._similarity + self._coverage.chunk + weights.verbatim * self._verbatim

    def results(self, picked_by_vector: Collection[int]) -> list[Scored]:
        """Makes one result of the rows of each note or message."""
        starts = self._first_rows_of_results()

        def best_of_each_result(values: NDArray[np.generic]) -> list[float]:
            return list(np.maximum.reduceat(values, starts).tolist())

        strengths = best_of_each_result(self._strengths())
        is_near = best_of_each_result(self._is_near(picked_by_vector))
        # A run of messages has many subjects, so a word somewhere in it says nothing about one message.
        is_dialogue = self._turns[0] is not None
        has_words = best_of_each_result(self._coverage.window if is_dialogue else self._coverage.document)

        results = []
        for index, (start, end) in enumerate(pairwise([*starts.tolist(), len(self._keys)])):
            channels = []
            if has_words[index]:
                channels.append("keyword")
            if is_near[index]:
                channels.append("vector")
            results.append(self._result(start, end, channels, strengths[index]))
        return results

    def _result(self, start: int, end: int, channels: list[str], strength: float) -> Scored:
        """The result for the rows from `start` up to `end`."""
        document = self._documents[start]
        turn = self._turns[start]
        keys = self._keys[start:end]
        scores = self._scores[start:end]

        best_row = start + int(scores.argmax())
        parts = {name: float(values[best_row]) for name, values in self._parts.items()}
        is_named = turn is None and self._cues.is_name_of(document.note)
        parts["name"] = self._weights.name if is_named else 0.0
        parts["relevance"] = RELEVANCE_LIFT[document.note.relevance]

        if turn:
            snippet, passage = self._excerpts.of_message(turn, keys, self._fits[start:end])
            passages: tuple[Passage, ...] = ()
        else:
            snippet, passage = self._excerpts.of_note(document, keys, self._fits[start:end])
            passages = self._best_passages(document, keys, scores)
        return Scored(document, sum(parts.values()), parts, channels, strength, snippet, passage, turn, passages)

    def _first_rows_of_results(self) -> NDArray[np.intp]:
        """The rows at which another note or message begins."""
        turn_starts = [turn.start if turn else 0 for turn in self._turns]
        first_keys = self._keys - self._positions + turn_starts
        return np.flatnonzero(np.diff(first_keys, prepend=-1))

    def _exact_spellings(self) -> tuple[NDArray[np.float64], list[bool]]:
        """Returns how much of the query each chunk has as it was typed, and whether it has a code from the query."""
        verbatim = []
        has_code = []
        for text, coverage in zip(self._texts, self._coverage.chunk.tolist(), strict=True):
            if coverage:
                verbatim.append(self._cues.verbatim(text))
                has_code.append(self._cues.has_code_in(text))
            else:
                verbatim.append(0.0)
                has_code.append(False)
        return np.array(verbatim), has_code

    def _similarities(self) -> tuple[Floats, Floats]:
        """Returns each chunk's own similarity, and its vector score, in which its neighbours and document count too."""
        meaning = self._scorer.meaning
        stand_in = _SIMILARITY_PER_COVERAGE * self._coverage.with_previous
        if meaning is None:
            return np.zeros_like(stand_in), stand_in
        vectors = self._vectors(self._keys)
        window_vectors = ranking.unit(vectors + self._vectors(self._keys - 1) + self._vectors(self._keys + 1))
        of_chunk = meaning.similarity_to(vectors)
        of_window = meaning.similarity_to(window_vectors)
        centroids = self._centroids()
        # A document has no centroid until all its chunks are embedded.
        of_document = np.where(centroids.any(axis=1), meaning.similarity_to(centroids), of_window)
        score = (
            self._weights.cosine * of_chunk
            + self._weights.cosine_window * of_window
            + self._weights.cosine_document * of_document
        )
        is_embedded = vectors.any(axis=1)
        return np.where(is_embedded, of_chunk, 0), np.where(is_embedded, score, stand_in)

    def _vectors(self, keys: Integers) -> Floats:
        """The vectors of these chunks, with zeros for a key that lies beyond the ends of its document."""
        fetched = self._fetched
        rows = np.minimum(np.searchsorted(fetched.keys, keys), len(fetched.keys) - 1)
        vectors = fetched.vectors[rows]
        vectors[fetched.keys[rows] != keys] = 0
        return vectors

    def _centroids(self) -> Floats:
        """The mean vector of each chunk's document."""
        numbers, rows = np.unique(self._keys >> POSITION_BITS, return_inverse=True)
        return self._scorer.corpus.centroids(numbers.tolist())[rows]

    def _shortness(self) -> Floats:
        lengths = np.array([len(text) for text in self._texts], np.float32)
        longest = np.array([document.longest for document in self._documents], np.float32)
        # A title is short by nature. That is no mark against it where the query names it.
        is_named_title = (self._positions == 0) & (self._coverage.head > 0)
        return np.where(is_named_title, 0, ranking.shortness(lengths, longest))

    def _cue_bonuses(self) -> NDArray[np.float64]:
        """What each chunk gets because the query names its speaker or its day."""
        bonuses = []
        for document, turn, text in zip(self._documents, self._turns, self._texts, strict=True):
            bonus = 0.0
            speaker = _speaker(document, turn, text)
            if speaker and self._cues.names_speaker(speaker):
                bonus += self._weights.speaker
            day = turn.at if turn else document.day
            if self._cues.periods and self._cues.names_day(day):
                bonus += self._weights.date
            bonuses.append(bonus)
        return np.array(bonuses)

    def _strengths(self) -> Floats:
        """Each chunk's `Scored.strength`."""
        # An error code or an identifier is no match by chance, even where it is the query's only word.
        with_code = self._keyword_score + self._weights.verbatim
        without_code = self._keyword_score * self._scorer.specificity
        return self._vector_score + np.where(self._has_code, with_code, without_code)

    def _is_near(self, picked_by_vector: Collection[int]) -> NDArray[np.bool_]:
        """Whether each chunk counts as found by the vector channel."""
        picked = np.array(list(picked_by_vector), np.int64)
        with_neighbours = np.concatenate([picked - 1, picked, picked + 1])
        return np.isin(self._keys, with_neighbours) & (self._similarity >= _LEAST_SIMILARITY)

    def _best_passages(self, document: Document, keys: Integers, scores: Floats) -> tuple[Passage, ...]:
        if not self._scorer.passages_per_note:
            return ()
        best_first = np.argsort(-scores, kind="stable")
        passages = []
        for row in best_first[: self._scorer.passages_per_note]:
            behind = float(scores.max() - scores[row])
            passages.append(Passage(behind, self._excerpts.passage(document, int(keys[row]))))
        return tuple(passages)


def _speaker(document: Document, turn: Turn | None, text: str) -> str | None:
    """Who says a chunk's text, in a message or in a note that is written as a dialogue."""
    if turn:
        return turn.speaker
    for name in document.speakers:
        if text.startswith(name):
            return name
    return None


def _keys_to_fetch(corpus: Corpus, keys: list[int]) -> set[int]:
    """Scoring needs each candidate's neighbours, and an excerpt may need the start of its note's text."""
    needed = set(_with_neighbours(corpus, keys))
    for number in {key >> POSITION_BITS for key in keys}:
        document = corpus.documents[number]
        if document.body < document.chunks:
            needed.add(chunk_key(number, document.body))
    return needed


def _with_neighbours(corpus: Corpus, keys: Collection[int]) -> list[int]:
    """These keys, and those of the chunks before and after them in the same document, sorted."""
    widened = set(keys)
    for key in keys:
        position = key & POSITION_MASK
        if position > 0:
            widened.add(key - 1)
        if position + 1 < corpus.documents[key >> POSITION_BITS].chunks:
            widened.add(key + 1)
    return sorted(widened)
