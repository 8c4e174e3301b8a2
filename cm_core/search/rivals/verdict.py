"""What a comparison of two statements says."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cm_core.search.meaning import Scale

# Keeps the logit of a certainty from becoming infinite.
_LEAST_PROBABILITY = 1e-4


class Verdict(NamedTuple):
    """Two probabilities. What they leave to 1 is that both statements hold, and say different things."""

    # The later statement ends the earlier.
    ends: float
    same: float


@dataclass(frozen=True)
class Comparer:
    """The two models: `scale` tells which statements are close enough for `compare` to read them."""

    # Takes pairs of an earlier and a later text.
    compare: Callable[[Sequence[tuple[str, str]]], list[Verdict]]
    scale: Scale


def logit(probability: float) -> float:
    bounded = min(max(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY)
    return math.log(bounded / (1 - bounded))
