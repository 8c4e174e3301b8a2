"""Lets a thought follow a similar one whose type someone has set.

The head is not trained again, since one example would then move every thought a little. A correction reaches only
those that are about the same, and that the head reads in the same way: "Milk is dear" does not follow "Buy milk".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cm_core.providers.local.thought_types.head import Reading

# These were chosen on the tuning part of `bench.layers.thoughts`.
_LEAST_LIKENESS = 0.4
_COST_OF_OTHER_READING = 0.3
_BONUS_PER_OUTER_WORD = 0.1


@dataclass(frozen=True)
class Correction:
    reading: Reading
    type: str


def followed_type(reading: Reading, corrections: Sequence[Correction]) -> str | None:
    """The type of the correction that is most like the thought, if one is like it. Of equals, the first counts."""
    closest = max(corrections, key=lambda correction: _likeness(reading, correction.reading), default=None)
    if closest is None or _likeness(reading, closest.reading) < _LEAST_LIKENESS:
        return None
    return closest.type


def _likeness(first: Reading, second: Reading) -> float:
    cosine = float(first.meaning @ second.meaning)
    agreement = float(np.sqrt(first.probabilities * second.probabilities).sum())
    shared_words = len(first.outer_words & second.outer_words)
    return cosine - _COST_OF_OTHER_READING * (1 - agreement) + _BONUS_PER_OUTER_WORD * shared_words
