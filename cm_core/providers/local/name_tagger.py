"""Finds names with a small network on the default embedder's inner states. `devtools/names/` trains it.

The embedder was distilled from a model that has read many languages, so its states tell "Frau Berger" from "die
Rechnung", which capitals do not. The network reads each word's states, and then those of its neighbours.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from cm_core.providers.local.embedder import NeedsDefaultEmbedder
from cm_core.providers.local.encoder import Encoder
from cm_core.providers.local.models import Model
from cm_core.providers.local.pins import PINS
from cm_core.search.documents import Floats
from cm_core.text.names import tagging
from cm_core.text.names.name import LABELS, Name

FILE = Path(__file__).with_name("name_tagger.npz")
EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
# The network sees this many words on either side of each.
REACH = 2
# Its outputs are the logits of "no name" and of each label, and then these two.
BEGINS = 1 + len(LABELS)
WOMAN = BEGINS + 1

# What the first, the third and the fifth layer give. The pin fixes these names.
_STATES = ("n18", "n46", "n74")
_MOST_PIECES_OF_A_WORD = 8
_REMEMBERED_WORDS = 16_384


class WordReader:
    """Describes words by the embedder's states and by their shapes. It loads a copy of the embedder's graph."""

    def __init__(self, model: Model) -> None:
        if model.fingerprint != PINS[EMBEDDER].fingerprint:
            raise NeedsDefaultEmbedder("finding names")
        self._encoder = Encoder(model, _STATES)
        tokenizer = self._encoder.tokenizer
        self._opening, self._closing = tokenizer.encode("").ids

        def pieces(word: str) -> list[int]:
            # The tokenizer drops some invisible characters.
            ids = tokenizer.encode(word).ids[1:-1] or tokenizer.encode("-").ids[1:-1]
            return ids[:_MOST_PIECES_OF_A_WORD]

        self._pieces = lru_cache(_REMEMBERED_WORDS)(pieces)

    def features(self, passage: Sequence[str]) -> Floats:
        """A row for each word."""
        pieces = [self._pieces(word) for word in passage]
        ids = [piece for of_word in pieces for piece in of_word]
        states = self._encoder.run_inner([self._opening, *ids, self._closing])[1:-1]
        counts = np.array([len(of_word) for of_word in pieces])
        means = np.add.reduceat(states, np.cumsum(counts) - counts) / counts[:, None]
        is_lower_case = "".join(passage).islower()
        shapes = [
            (*_shape(word), previous in ".!?:", is_lower_case, count == 1, count > 2)
            for word, previous, count in zip(passage, [".", *passage], counts, strict=False)
        ]
        return np.hstack([means, np.array(shapes)]).astype(np.float32)


class NameTagger:
    def __init__(self, model: Model) -> None:
        """Raises NeedsDefaultEmbedder unless this is the embedder on which the network was trained."""
        self._reader = WordReader(model)
        with np.load(FILE) as stored:
            self._weights = {name: stored[name].astype(np.float32) for name in stored.files}

    def names(self, passage: Sequence[str]) -> list[Name]:
        logits = self._logits(self._reader.features(passage))
        odds = np.exp(logits[:, :BEGINS] - logits[:, :BEGINS].max(axis=1, keepdims=True))
        labels = (odds / odds.sum(axis=1, keepdims=True))[:, 1:]
        # This is the logistic function, in a form that cannot overflow.
        begins, woman = (1 + np.tanh(logits[:, BEGINS:].T / 2)) / 2
        tags = list(map(tagging.Tag, labels.tolist(), begins.tolist(), woman.tolist()))
        return list(tagging.names(passage, tags))

    def _logits(self, features: Floats) -> Floats:
        weights = self._weights
        alone = np.maximum((features - weights["mean"]) @ weights["word"] + weights["word_bias"], 0)
        padded = np.pad(alone, ((REACH, REACH), (0, 0)))
        around = np.hstack([padded[offset : offset + len(alone)] for offset in range(2 * REACH + 1)])
        in_context = np.maximum(around @ weights["context"] + weights["context_bias"], 0)
        logits: Floats = (alone + in_context) @ weights["output"] + weights["output_bias"]
        return logits


def _shape(word: str) -> tuple[bool, ...]:
    has_inner_capital = word[1:] != word[1:].lower()
    return word[0].isupper(), word.isupper(), has_inner_capital, word.isalpha(), word.isalnum()
