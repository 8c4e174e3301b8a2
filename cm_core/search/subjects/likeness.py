"""Says how alike passages are, by their meaning and by the rare words that they share.

What all passages of a workspace have in common is left out of both. So two sessions in one repository, or two chats
between the same friends, are not alike for that reason.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.ranking import unit
from cm_core.search.subjects.passages import Passage

_SHARE_OF_WORDS = 0.5
# A workspace is treated as if it had this many more conversations about anything. Otherwise, the subject of its first
# three would count as what all have in common.
_IMAGINED_CONVERSATIONS = 12


class Background:
    """What is usual among a workspace's passages."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        conversations_by_word: dict[str, set[str]] = defaultdict(set)
        for passage in passages:
            for word in passage.keywords:
                conversations_by_word[word].add(passage.conversation)
        self._frequencies = Counter({word: len(names) for word, names in conversations_by_word.items()})
        self._conversations = _count_conversations(passages) + _IMAGINED_CONVERSATIONS
        self._usual = _usual_among(passages, otherwise=np.zeros_like(passages[0].vector))
        by_speakers = defaultdict(list)
        for passage in passages:
            by_speakers[passage.speakers].append(passage)
        self._usual_by_speakers = {names: _usual_among(own, self._usual) for names, own in by_speakers.items()}

    def rarity(self, word: str) -> float:
        return math.log(self._conversations / (1 + self._frequencies[word]))

    def meanings(self, passages: Sequence[Passage]) -> Floats:
        """A row for each passage: its vector without what is usual for its speakers, at length 1."""
        usual = [self._usual_by_speakers.get(passage.speakers, self._usual) for passage in passages]
        return unit(np.stack([passage.vector for passage in passages]) - np.stack(usual))

    def likeness(self, passages: Sequence[Passage]) -> Floats:
        """A row and a column for each passage. Unrelated ones get about 0, and the same 1."""
        meanings = self.meanings(passages)
        by_words = self._shared_words([passage.keywords for passage in passages])
        likeness: Floats = (1 - _SHARE_OF_WORDS) * (meanings @ meanings.T) + _SHARE_OF_WORDS * by_words
        return likeness

    def _shared_words(self, counts: Sequence[Mapping[str, int]]) -> Floats:
        """The cosines of TF-IDF vectors, worked out word by word, since most words are in few passages."""
        weights_by_word: dict[str, dict[int, float]] = defaultdict(dict)
        for row, words in enumerate(counts):
            weights = {word: (1 + math.log(count)) * self.rarity(word) for word, count in words.items()}
            length = math.hypot(*weights.values())
            for word, weight in weights.items():
                weights_by_word[word][row] = weight / length
        cosines = np.zeros((len(counts), len(counts)), np.float32)
        for weights_by_row in weights_by_word.values():
            if len(weights_by_row) > 1:
                rows = list(weights_by_row)
                column = np.array(list(weights_by_row.values()), np.float32)
                cosines[np.ix_(rows, rows)] += np.outer(column, column)
        return cosines


def _usual_among(passages: Sequence[Passage], otherwise: Floats) -> Floats:
    """Their mean vector. The fewer conversations they are from, the closer it stays to `otherwise`."""
    conversations = _count_conversations(passages)
    trust = np.float32(conversations / (conversations + _IMAGINED_CONVERSATIONS))
    usual: Floats = trust * np.mean([passage.vector for passage in passages], axis=0) + (1 - trust) * otherwise
    return usual


def _count_conversations(passages: Sequence[Passage]) -> int:
    return len({passage.conversation for passage in passages})
