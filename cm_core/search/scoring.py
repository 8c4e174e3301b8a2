"""Scores candidate chunks in full, and gathers them by document."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cm_core.search import ranking
from cm_core.search.corpus import Corpus
from cm_core.search.documents import POSITION_BITS, Document, Floats, Integers, Turn, key, position_of
from cm_core.search.query_cues import QueryCues
from cm_core.search.ranking import Match, Weights

# With none of the query's words, a note has to be at least this close. Across languages, a right one can be at 0.15.
_LEAST_SIMILARITY = 0.05
# Until a chunk has its vector, its words stand in for its meaning at this rate.
_MEANING_PER_WORDS = 0.6
_SNIPPET = 300


@dataclass(frozen=True)
class Meaning:
    """The query's vector, which is worked out beside the keywords, and the model's scale for cosines."""

    pending: Future[Floats]
    similarity: Callable[[Floats], Floats]

    @classmethod
    def known(cls, vector: Floats, similarity: Callable[[Floats], Floats]) -> "Meaning":
        (done := Future[Floats]()).set_result(vector)
        return cls(done, similarity)

    @property
    def vector(self) -> Floats:
        return self.pending.result()


@dataclass(eq=False)
class Found:
    """A note, or with `turn` a message. It becomes a hit only if some channel has found it."""

    document: Document
    score: float
    snippet: str
    channels: list[str]
    # The part of the score that compares between queries: meaning, and words as far as they are specific.
    gate: float
    # What a cross-encoder should read.
    passage: str
    # What the score is the sum of.
    parts: dict[str, float]
    turn: Turn | None = None
    # A note's best chunks, each with how far its score lies below the best one's. For a deep search.
    passages: tuple[tuple[float, str], ...] = ()
    instead_of: str | None = None
    is_template: bool = False
    is_conflict_copy: bool = False

    @property
    def ranks_last(self) -> bool:
        return self.is_template or self.is_conflict_copy

    def move(self, cause: str, score: float) -> None:
        if score != self.score:
            self.parts[cause] = self.parts.get(cause, 0) + score - self.score
            self.score = score


@dataclass(frozen=True)
class Scorer:
    """One query against one corpus. Each match comes with its word's share of the query's IDF."""

    corpus: Corpus
    shares: list[tuple[Match, float]]
    meaning: Meaning | None
    cues: QueryCues
    weights: Weights
    specificity: float
    # How many of each document's chunks a cross-encoder may want.
    passages: int = 0

    def chunks(self, keys: Collection[int], near: Collection[int] = ()) -> list[Found]:
        """`near` are the chunks that the vector channel named."""
        return list(_Batch(self, _around(self.corpus, keys)).results(near)) if keys else []

    def openings(self, documents: Iterable[Document]) -> list[Found]:
        """For documents that no chunk of their own has brought up."""
        return self.chunks([key(each.number, min(each.body, each.chunks - 1)) for each in documents])


class _Batch:
    def __init__(self, scorer: Scorer, keys: list[int]) -> None:
        self.scorer, self.weights, corpus = scorer, scorer.weights, scorer.corpus
        self.keys: Integers = np.array(keys, np.int64)
        self.numbers, self.owner = np.unique(self.keys >> POSITION_BITS, return_inverse=True)
        self.documents = [corpus.documents[number] for number in self.numbers.tolist()]
        openings = (key(d.number, d.body) for d in self.documents if d.body < d.chunks)
        self.chunks = corpus.chunks({*_around(corpus, keys), *openings})
        self.texts = dict(zip(self.chunks.keys.tolist(), self.chunks.texts, strict=True))
        self.coverage = ranking.coverage(self.keys, scorer.shares)
        self.cosine, self.dense = self._meaning(scorer.meaning)

    def results(self, near: Collection[int]) -> Iterable[Found]:
        weights, cues, positions = self.weights, self.scorer.cues, self.keys & ((1 << POSITION_BITS) - 1)
        texts = [self.texts[chunk] for chunk in self.keys.tolist()]
        documents = [self.documents[owner] for owner in self.owner.tolist()]
        turns = [
            d.turn_at(position) if d.turns else None for d, position in zip(documents, positions.tolist(), strict=True)
        ]
        exact = np.array(
            [cues.verbatim(text) if held else 0 for text, held in zip(texts, self.coverage.chunk, strict=True)]
        )
        lengths, longest = (np.array(each, np.float32) for each in ([*map(len, texts)], [d.longest for d in documents]))
        # A title is short by nature. That is no mark against it where the query names it.
        shortness = np.where((positions == 0) & (self.coverage.head > 0), 0, ranking.shortness(lengths, longest))
        words = ranking.keyword_score(self.coverage, weights)
        cued = np.array([self._cued(*each) for each in zip(documents, turns, texts, strict=True)])
        parts = {"vector": weights.vector * self.dense, "keyword": weights.keyword * (words + weights.verbatim * exact)}
        parts |= {"length": weights.length * shortness, "speaker and date": cued}
        score = np.sum([*parts.values()], axis=0)
        coded = [bool(held) and cues.holds_code(text) for text, held in zip(texts, self.coverage.chunk, strict=True)]
        gate = self.dense + np.where(coded, words + weights.verbatim, words * self.scorer.specificity)
        own = self.cosine + self.coverage.chunk + weights.verbatim * exact
        is_near = np.isin(self.keys, [chunk + step for chunk in near for step in (-1, 0, 1)]) & (
            self.cosine >= _LEAST_SIMILARITY
        )
        groups = (self.keys - positions) + [turn.start if turn else 0 for turn in turns]
        starts = np.flatnonzero(np.diff(groups, prepend=-1))
        gates, by_vector = (np.maximum.reduceat(each, starts).tolist() for each in (gate, is_near))
        has_words = np.maximum.reduceat(self.coverage.window if turns[0] else self.coverage.document, starts).tolist()
        for n, (start, end) in enumerate(pairwise([*starts.tolist(), len(score)])):
            document, turn = documents[start], turns[start]
            channels = ["keyword"] * bool(has_words[n]) + ["vector"] * by_vector[n]
            snippet, passage = self._shown(document, turn, self.keys[start:end], own[start:end])
            best = start + int(score[start:end].argmax())
            wants_passages = self.scorer.passages and not turn
            passages = self._passages(document, self.keys[start:end], score[start:end]) if wants_passages else ()
            shares = {name: float(part[best]) for name, part in parts.items()}
            shares["name"] = weights.name * (not turn and cues.is_name_of(document.note))
            shares["relevance"] = ranking.RELEVANCE_LIFT[document.note.relevance]
            yield Found(document, sum(shares.values()), snippet, channels, gates[n], passage, shares, turn, passages)

    def _passages(self, document: Document, keys: Integers, scores: Floats) -> tuple[tuple[float, str], ...]:
        """The document's best chunks, each with how far it is behind the first."""
        ahead = np.argsort(-scores, kind="stable")[: self.scorer.passages]
        return tuple((float(scores.max() - scores[at]), self._in_context(document, int(keys[at]))) for at in ahead)

    def _cued(self, document: Document, turn: Turn | None, text: str) -> float:
        cues = self.scorer.cues
        speaker = turn.speaker if turn else next((name for name in document.speakers if text.startswith(name)), "")
        is_then = bool(cues.periods) and cues.names_day(turn.at if turn else document.day)
        return self.weights.speaker * bool(speaker and cues.names_speaker(speaker)) + self.weights.date * is_then

    def _meaning(self, meaning: Meaning | None) -> tuple[Floats, Floats]:
        """Each candidate's own similarity, and its score together with its neighbours and its document."""
        stand_in = _MEANING_PER_WORDS * self.coverage.with_previous
        if meaning is None:
            return np.zeros_like(stand_in), stand_in
        own, before, after = (self._vectors(self.keys + step) for step in (0, -1, 1))
        cosine = meaning.similarity(own @ meaning.vector)
        window = meaning.similarity(ranking.unit(own + before + after) @ meaning.vector)
        centroids = self.scorer.corpus.centroids(self.numbers.tolist())[self.owner]
        whole = np.where(centroids.any(axis=1), meaning.similarity(centroids @ meaning.vector), window)
        dense = (
            self.weights.cosine * cosine + self.weights.cosine_window * window + self.weights.cosine_document * whole
        )
        embedded = own.any(axis=1)
        return np.where(embedded, cosine, 0), np.where(embedded, dense, stand_in)

    def _vectors(self, keys: Integers) -> Floats:
        at = np.minimum(np.searchsorted(self.chunks.keys, keys), len(self.chunks.keys) - 1)
        vectors: Floats = self.chunks.vectors[at] * (self.chunks.keys[at] == keys)[:, None]
        return vectors

    def _in_context(self, document: Document, chunk: int) -> str:
        """What someone says needs what was said before it, and a note's text its title."""
        is_talk = document.speakers
        before = self.texts.get(chunk - 1, "")[-200:] if is_talk else document.note.title[:200] * bool(document.body)
        text = self.texts[chunk]
        if not is_talk and position_of(chunk) < document.body:
            before, text = text, self.texts.get(key(document.number, document.body), "")
        return f"{before}\n{text}".strip()

    def _shown(self, document: Document, turn: Turn | None, keys: Integers, own: Floats) -> tuple[str, str]:
        """The chunk that matches best by itself, as a snippet and with what comes before it."""
        chunk, title = int(keys[own.argmax()]), document.note.title
        if turn:
            text = self.texts[chunk]
            return text.removeprefix(f"{turn.speaker}: "), f"{self.texts.get(chunk - 1, '')[-200:]}\n{text}".strip()
        # The title is shown anyway, so it gives way to the text.
        if position_of(chunk) < document.body < document.chunks and self.texts[chunk].startswith(title[:50]):
            in_body = keys >= key(document.number, document.body)
            chunk = int(keys[in_body][own[in_body].argmax()]) if in_body.any() else key(document.number, document.body)
        text, following = self.texts[chunk], self.texts.get(chunk + 1, "")
        snippet = f"{text}\n{following}" if following and len(text) + len(following) < _SNIPPET else text
        before = self.texts.get(chunk - 1, "")[-200:] if document.speakers else title[:200] * bool(document.body)
        return snippet, f"{before}\n{snippet}".strip()


def _around(corpus: Corpus, keys: Collection[int]) -> list[int]:
    return sorted(
        {
            chunk + step
            for chunk in keys
            for step in (-1, 0, 1)
            if 0 <= position_of(chunk) + step < corpus.documents[chunk >> POSITION_BITS].chunks
        }
    )
