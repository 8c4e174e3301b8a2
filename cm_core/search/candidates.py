"""Picks the few chunks of a corpus that are worth scoring in full."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

import numpy as np

from cm_core.model.query import Query
from cm_core.search.corpus import Corpus
from cm_core.search.documents import POSITION_BITS, Floats, Integers, position_of
from cm_core.search.query_cues import QueryCues

_PER_CHANNEL = 50
# One long note must not take every place.
_PER_DOCUMENT = 10
_EXACT_UP_TO = 10_000


class Picker:
    """It also picks superseded notes, and the notes in `succession`, whose score may go to another note."""

    def __init__(self, corpus: Corpus, query: Query, cues: QueryCues, succession: Collection[str]) -> None:
        self._corpus, self._query, self._succession = corpus, query, succession
        dated = corpus.documents.values() if cues.periods else ()
        # The documents of the time that the query names get places of their own.
        self._then = [d.number for d in dated if cues.names_day(d.day) or (d.turns and cues.names_day(d.turns[-1].at))]
        self._admitted: dict[int, bool] = {}

    def by_keywords(self, keys: Integers, scores: Floats) -> list[int]:
        if self._query.filter.narrows:
            inside = np.isin(keys >> POSITION_BITS, self._allowed)
            keys, scores = keys[inside], scores[inside]
        then = np.isin(keys >> POSITION_BITS, self._then) if self._then else slice(0)
        return self._take(self._best_first(keys, scores)) + self._take(self._best_first(keys[then], scores[then]))

    def by_vector(self, vector: Floats) -> list[int]:
        wanted = max(2 * _PER_CHANNEL, 4 * self._query.limit)
        few = self._query.filter.narrows and self._chunks_in(self._allowed) <= _EXACT_UP_TO
        near = self._corpus.nearest(vector, wanted, self._allowed if few else None)
        taken = self._take(self._ordered(near))
        found = {key >> POSITION_BITS for key in taken}
        # Long notes, or notes that the filter hides, may have filled the list.
        if self._places(taken) < self._query.limit and (
            rest := [number for number in self._allowed if number not in found]
        ):
            taken = self._take(self._ordered(list(dict([*near, *self._corpus.nearest(vector, wanted, rest)]).items())))
        if self._then and self._chunks_in(self._then) <= _EXACT_UP_TO:
            taken += self._take(self._ordered(self._corpus.nearest(vector, _PER_CHANNEL, self._then)))
        return taken

    def _places(self, keys: list[int]) -> int:
        """About how many hits these chunks make."""
        numbers = [number for key in keys if self._admits(number := key >> POSITION_BITS)]
        return len(numbers if self._corpus.has_messages else set(numbers))

    @cached_property
    def _allowed(self) -> list[int]:
        wanted = self._query.filter
        labels = [f"tag:{tag.partition('/')[0]}" for tag in wanted.tags[:1]] or [
            f"type:{name}" for name in wanted.types
        ]
        is_narrow = labels and not self._succession
        numbers = self._corpus.labelled([*labels, "status:superseded"]) if is_narrow else self._corpus.documents
        return [number for number in numbers if self._admits(number) or self._stands_in(number)]

    def _admits(self, number: int) -> bool:
        if number not in self._admitted:
            note, wanted = self._corpus.documents[number].note, self._query.filter
            is_dialogue = self._corpus.has_messages
            self._admitted[number] = (
                wanted.admits_time(note.created, note.updated) if is_dialogue else wanted.admits(note)
            )
        return self._admitted[number]

    def _stands_in(self, number: int) -> bool:
        note, wanted = self._corpus.documents[number].note, self._query.filter
        has_heir = note.status == "superseded" or note.id in self._succession
        return has_heir and not wanted.is_in_time(note) and wanted.shows(note)

    def _chunks_in(self, numbers: Iterable[int]) -> int:
        return sum(self._corpus.documents[number].chunks for number in numbers)

    def _take(self, keys: Iterable[int]) -> list[int]:
        taken: list[int] = []
        stand_ins: list[int] = []
        counts: Counter[int] = Counter()
        for key in keys:
            if self._admits(number := key >> POSITION_BITS):
                if counts[number] < _PER_DOCUMENT or self._corpus.has_messages:
                    taken.append(key)
                    counts[number] += 1
                places = len(taken) // 2 if self._corpus.has_messages else len(counts)
                if len(taken) >= _PER_CHANNEL and places >= self._query.limit:
                    break
            elif len(stand_ins) < _PER_CHANNEL and self._stands_in(number):
                stand_ins.append(key)
        return taken + stand_ins

    def _best_first(self, keys: Integers, scores: Floats) -> Iterator[int]:
        """Sorts only as far as the caller reads."""
        size = 4 * _PER_CHANNEL
        while len(keys):
            upper = scores >= np.partition(scores, -min(size, len(keys)))[-min(size, len(keys))]
            yield from self._ordered(list(zip(keys[upper].tolist(), scores[upper].tolist(), strict=True)))
            keys, scores, size = keys[~upper], scores[~upper], 8 * size

    def _ordered(self, scored: list[tuple[int, float]]) -> list[int]:
        """Ties go by path. Keys would differ after the index is built again."""
        documents = self._corpus.documents
        scored.sort(key=lambda item: (-item[1], documents[item[0] >> POSITION_BITS].path, position_of(item[0])))
        return [key for key, _ in scored]
