"""Picks the few chunks of a corpus that are worth scoring in full."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter

import numpy as np

from cm_core.model.query import Query
from cm_core.search import documents
from cm_core.search.corpus import Corpus
from cm_core.search.documents import Floats, Integers, number_of, position_of
from cm_core.search.keywords import Keywords
from cm_core.search.query_cues import QueryCues

# Each channel names this many chunks, or more if those are too few for the hits that the query asks for.
_CHUNKS_PER_CHANNEL = 50
# One long note must not take every place.
_CHUNKS_PER_NOTE = 10
# About how many of the picked chunks belong to one message.
_CHUNKS_PER_MESSAGE = 2

# The index is asked for more vectors than are needed, because the filter and the limit per note drop some.
_LEAST_VECTORS_FETCHED = 2 * _CHUNKS_PER_CHANNEL
_VECTORS_FETCHED_PER_HIT = 4
# Few of the nearest chunks of all pass a narrow filter. If it leaves at most this many, the index looks only at those.
_EXACT_UP_TO = 10_000

# It takes long to ask the filter about each of this many documents. A sample shows whether it admits so large a share
# of them that enough of the best chunks of all will pass.
_MANY_DOCUMENTS = 5000
_SAMPLE_SIZE = 100
_LEAST_WIDE_SHARE = 0.2

# Keyword scores are sorted in batches. The first is mostly enough, and each further one is this much larger.
_FIRST_BATCH = 4 * _CHUNKS_PER_CHANNEL
_BATCH_GROWTH = 8


class Picker:
    """Picks chunks for one query, and returns their keys.

    Beside the chunks that the query's filter admits, it picks stand-ins: chunks of notes that are not valid on the day
    asked for, but whose score `graph_expansion` may hand to a note that is. Those are the superseded notes, and the
    ones whose ids are in `succession`.
    """

    def __init__(self, corpus: Corpus, query: Query, cues: QueryCues, succession: Collection[str]) -> None:
        self.corpus = corpus
        self._filter = query.filter
        self._limit = query.limit
        self._succession = succession
        self._is_admitted: dict[int, bool] = {}
        # The documents of a time that the query names get places of their own, since their text need not name it.
        self._of_named_time = _numbers_of_named_time(corpus, cues)

    def by_keywords(self, keywords: Keywords) -> list[int]:
        """Picks from the chunks with the highest BM25 scores."""
        picked = self._best_allowed_by_bm25(keywords, keywords.weights)
        if pasted := keywords.query.pasted:
            # By all the words, the note about a log's one error would lose to those that share its boilerplate.
            picked += self._best_allowed_by_bm25(keywords, keywords.weights * pasted.telling_words)
        if self._of_named_time:
            picked += self._best_by_bm25(keywords, keywords.weights, self._of_named_time)
        return picked

    def by_vectors(self, vectors: Floats) -> list[int]:
        """Picks from the chunks that are nearest to each of the query's vectors."""
        picked = []
        for vector in vectors:
            picked += self._nearest_allowed(vector)
        if self._of_named_time and self._are_few(self._of_named_time):
            nearest = self.corpus.nearest(vectors[0], _CHUNKS_PER_CHANNEL, self._of_named_time)
            picked += self._take(self._sorted_keys(nearest))
        return picked

    def _best_allowed_by_bm25(self, keywords: Keywords, weights: Floats) -> list[int]:
        if not self._filter.narrows:
            return self._best_by_bm25(keywords, weights, None)
        if self._filter_is_wide:
            picked = self._best_by_bm25(keywords, weights, None)
            if self._expected_hits(picked) >= self._limit:
                return picked
        return self._best_by_bm25(keywords, weights, self._allowed)

    def _best_by_bm25(self, keywords: Keywords, weights: Floats, numbers: list[int] | None) -> list[int]:
        within = None if numbers is None else np.array(sorted(numbers), np.int64)
        keys, scores = keywords.bm25(weights, within)
        return self._take(self._best_first(keys, scores))

    def _nearest_allowed(self, vector: Floats) -> list[int]:
        count = max(_LEAST_VECTORS_FETCHED, _VECTORS_FETCHED_PER_HIT * self._limit)
        within = None
        if self._filter.narrows and not self._filter_is_wide and self._are_few(self._allowed):
            within = self._allowed
        nearest = self.corpus.nearest(vector, count, within)
        picked = self._take(self._sorted_keys(nearest))
        if self._expected_hits(picked) >= self._limit:
            return picked

        # Long notes, or notes that the filter hides, have filled the list. So look among the other documents too.
        picked_numbers = {number_of(key) for key in picked}
        others = [number for number in self._allowed if number not in picked_numbers]
        if not others:
            return picked
        cosines = dict(nearest)
        cosines.update(self.corpus.nearest(vector, count, others))
        return self._take(self._sorted_keys(cosines.items()))

    def _take(self, keys: Iterable[int]) -> list[int]:
        """Takes chunks from the front of `keys` until there are enough. The stand-ins among them come last."""
        has_messages = self.corpus.has_messages
        taken: list[int] = []
        stand_ins: list[int] = []
        taken_per_document: Counter[int] = Counter()
        for key in keys:
            number = number_of(key)
            if self._admits(number):
                if has_messages or taken_per_document[number] < _CHUNKS_PER_NOTE:
                    taken.append(key)
                    taken_per_document[number] += 1
                hits = len(taken) // _CHUNKS_PER_MESSAGE if has_messages else len(taken_per_document)
                if len(taken) >= _CHUNKS_PER_CHANNEL and hits >= self._limit:
                    break
            elif len(stand_ins) < _CHUNKS_PER_CHANNEL and self._is_stand_in(number):
                stand_ins.append(key)
        return taken + stand_ins

    def _expected_hits(self, keys: list[int]) -> int:
        """About how many hits these chunks make."""
        numbers = [number_of(key) for key in keys]
        admitted = [number for number in numbers if self._admits(number)]
        if self.corpus.has_messages:
            return len(admitted)
        return len(set(admitted))

    @cached_property
    def _filter_is_wide(self) -> bool:
        """Whether the corpus is large, and the filter admits much of it."""
        numbers = self.corpus.documents
        if len(numbers) < _MANY_DOCUMENTS:
            return False
        sample = list(islice(numbers, 0, None, len(numbers) // _SAMPLE_SIZE))
        admitted = [number for number in sample if self._admits(number)]
        return len(admitted) >= _LEAST_WIDE_SHARE * len(sample)

    @cached_property
    def _allowed(self) -> list[int]:
        """The numbers of all the documents whose chunks may be picked."""
        return [number for number in self._shortlist() if self._admits(number) or self._is_stand_in(number)]

    def _shortlist(self) -> Collection[int]:
        """Document numbers that include all the allowed ones. Labels spare the filter a look at every document."""
        if self._filter.tags:
            # A note needs all the tags, so any one of them will do here.
            labels = [documents.tag_label(self._filter.tags[0])]
        else:
            labels = [documents.type_label(name) for name in self._filter.types]
        if not labels or self._succession:
            return self.corpus.documents
        return self.corpus.labelled([*labels, documents.status_label("superseded")])

    def _admits(self, number: int) -> bool:
        if number not in self._is_admitted:
            document = self.corpus.documents[number]
            if self.corpus.has_messages:
                self._is_admitted[number] = not document.is_card and self._filter.admits_run(document.note)
            else:
                self._is_admitted[number] = self._filter.admits(document.note)
        return self._is_admitted[number]

    def _is_stand_in(self, number: int) -> bool:
        note = self.corpus.documents[number].note
        has_replacement = note.status == "superseded" or note.id in self._succession
        return has_replacement and not self._filter.is_in_time(note) and self._filter.shows(note)

    def _are_few(self, numbers: Iterable[int]) -> bool:
        """Whether these documents have so few chunks that each can be compared with the query."""
        return sum(self.corpus.documents[number].chunks for number in numbers) <= _EXACT_UP_TO

    def _best_first(self, keys: Integers, scores: Floats) -> Iterator[int]:
        """Yields the keys by falling score. It sorts only as far as the caller reads."""
        batch_size = _FIRST_BATCH
        while len(keys):
            count = min(batch_size, len(keys))
            lowest_score = np.partition(scores, -count)[-count]
            in_batch = scores >= lowest_score
            yield from self._sorted_keys(zip(keys[in_batch].tolist(), scores[in_batch].tolist(), strict=True))
            keys = keys[~in_batch]
            scores = scores[~in_batch]
            batch_size *= _BATCH_GROWTH

    def _sorted_keys(self, keys_with_scores: Iterable[tuple[int, float]]) -> Iterator[int]:
        """Yields by falling score. Ties go by path, because keys differ after the index is built again."""
        score_of = itemgetter(1)
        for _, group in groupby(sorted(keys_with_scores, key=score_of, reverse=True), key=score_of):
            tied_keys = [key for key, _ in group]
            if len(tied_keys) > 1:
                tied_keys.sort(key=self._path_and_position)
            yield from tied_keys

    def _path_and_position(self, key: int) -> tuple[str, int]:
        return self.corpus.documents[number_of(key)].path, position_of(key)


def _numbers_of_named_time(corpus: Corpus, cues: QueryCues) -> list[int]:
    numbers: set[int] = set()
    for first, last in cues.periods:
        for day, of_that_day in corpus.by_day.items():
            if first <= day <= last:
                numbers |= of_that_day
    return sorted(numbers)
