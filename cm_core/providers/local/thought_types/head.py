"""A logistic regression on a thought's vector and on the features of its wording."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.ranking import unit
from cm_core.text.thoughts.type_keys import TYPES

FILE = Path(__file__).with_name("head.npz")


@dataclass(frozen=True)
class Reading:
    """What the head makes of one thought. It holds none of its words."""

    # One for each of the `TYPES`.
    probabilities: Floats
    # Its vector, without what all thoughts have in common.
    meaning: Floats
    # Hashes of its first and its last word, one of which is mostly its verb.
    outer_words: frozenset[int]

    @property
    def type(self) -> str:
        return TYPES[int(self.probabilities.argmax())]

    @property
    def confidence(self) -> float:
        return float(self.probabilities.max())


@dataclass(frozen=True)
class Head:
    # That of the embedder on which it was trained. It means nothing on another's vectors.
    fingerprint: str
    mean_vector: Floats
    # Each of these has a column for each type.
    of_vector: Floats
    of_features: Floats
    bias: Floats
    # The row in `of_features`, by the feature's name.
    rows: dict[str, int]

    @classmethod
    def load(cls) -> "Head":
        with np.load(FILE) as stored:
            weights = {
                name: stored[name].astype(np.float32) for name in ("mean_vector", "of_vector", "of_features", "bias")
            }
            rows = {name: row for row, name in enumerate(stored["features"].tolist())}
            return cls(fingerprint=str(stored["fingerprint"]), rows=rows, **weights)

    def read(self, text: str, vector: Floats) -> Reading:
        """`vector` is that of the text's `features.opening`."""
        from cm_core.text.thoughts import features

        names = features.of(text)
        centred = vector - self.mean_vector
        rows = sorted(self.rows[name] for name in names if name in self.rows)
        logits = centred @ self.of_vector + self.of_features[rows].sum(axis=0) + self.bias
        weights = np.exp(logits - logits.max())
        outer_words = frozenset(hash(name) for name in names if name.startswith(("first:", "last:")))
        return Reading(weights / weights.sum(), unit(centred), outer_words)
