"""Says how alike passages are, by their meaning and by the rare words that they share.

What all passages of a workspace have in common is left out of both. So two sessions in one repository, or two chats
between the same friends, are not alike for that reason.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.ranking import unit
from cm_core.search.subjects.passages import Passage, keywords_by_conversations

_SHARE_OF_WORDS = 0.5
# A workspace is treated as if it had this many more conversations about anything. Otherwise, the subject of its first
# three would count as what all have in common.
_IMAGINED_CONVERSATIONS = 12


class Background:
    """What is usual among a workspace's passages."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._frequencies = keywords_by_conversations(passages)
        self._conversations = _count_conversations(passages) + _IMAGINED_CONVERSATIONS
        self._usual = _usual_among(passages, otherwise=np.zeros_like(passages[0].vector))
        by_speakers = defaultdict(list)
        for passage in passages:
            by_speakers[passage.speakers].append(passage)
        self._usual_by_speakers = {names: _usual_among(own, self._usual) for names, own in by_speakers.items()}

    def rarity(self, word: str) -> float:
        return math.log(self._conversations / (1 + self._frequencies[word]))

    def meaning(self, passage: Passage) -> Floats:
        """Its vector without what is usual for its speakers, at length 1."""
        return unit(passage.vector - self._usual_by_speakers.get(passage.speakers, self._usual))

    def likeness(self, passages: Sequence[Passage]) -> Floats:
        """A row and a column for each passage. Unrelated ones get about 0, and two of the same words nearly 1.

        It is the weighted sum of two cosines: that of their meanings, and that of their keywords' TF-IDF weights.
        """
        uses = Counter(word for passage in passages for word in passage.keywords)
        shared_words = [word for word, count in uses.items() if count > 1]
        dimensions = len(self._usual)
        column_of = {word: column for column, word in enumerate(shared_words, start=dimensions)}
        features = np.zeros((len(passages), dimensions + len(shared_words)), np.float32)
        for row, passage in enumerate(passages):
            features[row, :dimensions] = math.sqrt(1 - _SHARE_OF_WORDS) * self.meaning(passage)
            weights = {word: (1 + math.log(count)) * self.rarity(word) for word, count in passage.keywords.items()}
            length = math.hypot(*weights.values())
            for word in weights.keys() & column_of.keys():
                features[row, column_of[word]] = math.sqrt(_SHARE_OF_WORDS) * weights[word] / length
        likeness: Floats = features @ features.T
        return likeness


def _usual_among(passages: Sequence[Passage], otherwise: Floats) -> Floats:
    """Their mean vector. The fewer conversations they are from, the closer it stays to `otherwise`."""
    conversations = _count_conversations(passages)
    trust = np.float32(conversations / (conversations + _IMAGINED_CONVERSATIONS))
    mean = sum(passage.vector for passage in passages) / np.float32(len(passages))
    usual: Floats = trust * mean + (1 - trust) * otherwise
    return usual


def _count_conversations(passages: Sequence[Passage]) -> int:
    return len({passage.conversation for passage in passages})
