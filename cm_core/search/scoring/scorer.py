"""Gives each note or message the score of its best chunk."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from cm_core.search import ranking
from cm_core.search.corpus import Corpus
from cm_core.search.documents import Document, Floats, Turn, chunk_key
from cm_core.search.keywords import Keywords
from cm_core.search.meaning import Meaning
from cm_core.search.query_cues import QueryCues
from cm_core.search.scored import Excerpt, Scored
from cm_core.search.scoring import pasted, question
from cm_core.search.scoring.batch import Batch, Rating
from cm_core.search.weights import RELEVANCE_LIFT, Weights

# With none of the query's words, a note has to be at least this close. Across languages, a right one can be at 0.15.
_LEAST_SIMILARITY = 0.05
# For a note whose name is the query. Without it, a note with little text loses to those that link to it.
_NAME = 0.30
# Multiplies `Batch.shortness`, which keeps remarks such as "ok" down.
_SHORTNESS = 0.06
# Multiplies `Batch.note_size`. The best of many chunks is near to any query, just by chance.
_NOTE_SIZE = -0.03


@dataclass(frozen=True)
class Scorer:
    """Scores the chunks of one corpus for one query."""

    corpus: Corpus
    keywords: Keywords
    # None in a search by keywords only.
    meaning: Meaning | None
    cues: QueryCues
    weights: Weights
    # How many of each note's chunks are kept for the cross-encoder.
    passages_per_note: int = 0

    def score_chunks(self, keys: Collection[int], picked_by_vector: Collection[int] = ()) -> list[Scored]:
        """Scores these chunks and their neighbours. Returns a result for each note or message that they belong to."""
        if not keys:
            return []
        batch = Batch(self.corpus, keys, self.keywords, self.meaning)
        lines = self.keywords.query.pasted
        rating = pasted.rate(batch, self.cues, lines) if lines else question.rate(batch, self.cues)
        return _RatedBatch(self, batch, rating).results(picked_by_vector)

    def score_openings(self, documents: Iterable[Document]) -> list[Scored]:
        """Scores notes by the start of their text. It is for those of which no channel has picked a chunk."""
        keys = []
        for document in documents:
            position = min(document.body, document.chunks - 1)
            keys.append(chunk_key(document.number, position))
        return self.score_chunks(keys)


class _RatedBatch:
    """Adds to a formula's rating what is the same for both formulas, and makes results of it."""

    def __init__(self, scorer: Scorer, batch: Batch, rating: Rating) -> None:
        self._scorer = scorer
        self._batch = batch
        self._rating = rating
        by_chance = _NOTE_SIZE * batch.note_size()
        self._strengths = rating.strength + by_chance
        # `results` adds the two parts that are the same for all chunks of a note.
        self._parts: dict[str, Floats] = {
            "vector": scorer.weights.vector * rating.vector,
            "keyword": scorer.weights.keyword * rating.keyword,
            "length": _SHORTNESS * batch.shortness() + by_chance,
            "speaker and date": self._speaker_bonuses() + self._date_bonuses(),
        }
        self._scores: Floats = np.sum(list(self._parts.values()), axis=0)

    def results(self, picked_by_vector: Collection[int]) -> list[Scored]:
        """Makes one result of the rows of each note or message."""
        batch = self._batch
        turn_starts = np.array([turn.start if turn else 0 for turn in batch.turns], np.int64)
        first_keys = batch.keys - batch.positions + turn_starts
        starts = ranking.starts_of_runs(first_keys)
        # Sorting by result and then by falling score puts each result's best row at its start.
        best_rows = np.lexsort((-self._scores, first_keys))[starts]
        best_parts = np.column_stack(list(self._parts.values()))[best_rows].tolist()
        strengths = np.maximum.reduceat(self._strengths, starts).tolist()
        has_words = np.maximum.reduceat(self._has_words(), starts).tolist()
        is_near = np.maximum.reduceat(self._is_near(picked_by_vector), starts).tolist()
        document_rows = batch.document_rows[starts].tolist()

        results = []
        for index, (start, end) in enumerate(pairwise([*starts.tolist(), len(batch.keys)])):
            document = batch.documents[document_rows[index]]
            turn = batch.turns[start]
            channels = []
            if has_words[index]:
                channels.append("keyword")
            if is_near[index]:
                channels.append("vector")
            parts = dict(zip(self._parts, best_parts[index], strict=True))
            is_named = turn is None and self._scorer.cues.is_name_of(document.note)
            parts["name"] = _NAME if is_named else 0.0
            parts["relevance"] = RELEVANCE_LIFT[document.note.relevance]
            make_excerpt = partial(self._excerpt, document, turn, slice(start, end))
            results.append(Scored(document, sum(parts.values()), parts, channels, strengths[index], make_excerpt, turn))
        return results

    def _excerpt(self, document: Document, turn: Turn | None, rows: slice) -> Excerpt:
        excerpts = self._batch.excerpts
        keys = self._batch.keys[rows]
        if turn:
            return excerpts.of_message(turn, keys, self._rating.fit[rows])
        passages = excerpts.best_passages(document, keys, self._scores[rows], self._scorer.passages_per_note)
        return excerpts.of_note(document, keys, self._rating.fit[rows])._replace(passages=passages)

    def _speaker_bonuses(self) -> Floats:
        """What each chunk gets because the query names its speaker, in a message or in a note that is a dialogue."""
        batch = self._batch
        cues = self._scorer.cues
        if batch.has_messages:
            is_named = [turn is not None and cues.names_speaker(turn.speaker) for turn in batch.turns]
        else:
            named_speakers = [tuple(filter(cues.names_speaker, document.speakers)) for document in batch.documents]
            if not any(named_speakers):
                return np.zeros(len(batch.keys), np.float32)
            rows = batch.document_rows.tolist()
            is_named = [text.startswith(named_speakers[row]) for text, row in zip(batch.texts, rows, strict=True)]
        return np.where(is_named, np.float32(self._scorer.weights.speaker), np.float32(0))

    def _date_bonuses(self) -> Floats:
        """What each chunk gets because the query names its day."""
        batch = self._batch
        bonuses = np.zeros(len(batch.keys), np.float32)
        if self._scorer.cues.periods:
            for row, turn in enumerate(batch.turns):
                day = turn.at if turn else batch.documents[batch.document_rows[row]].day
                if self._scorer.cues.names_day(day):
                    bonuses[row] = self._scorer.weights.date
        return bonuses

    def _has_words(self) -> NDArray[np.bool_]:
        """Whether each chunk counts as found by the keyword channel."""
        batch = self._batch
        # A run of messages has many subjects, so a word somewhere in it says nothing about one message.
        words = batch.words_around(2, 2) if batch.has_messages else batch.words_in_document
        return np.asarray(words.any(axis=1))

    def _is_near(self, picked_by_vector: Collection[int]) -> NDArray[np.bool_]:
        """Whether each chunk counts as found by the vector channel."""
        picked = np.array(sorted(picked_by_vector), np.int64)
        keys = self._batch.keys
        is_beside_picked = picked.searchsorted(keys + 1, side="right") > picked.searchsorted(keys - 1)
        is_near: NDArray[np.bool_] = is_beside_picked & (self._rating.similarity >= _LEAST_SIMILARITY)
        return is_near
