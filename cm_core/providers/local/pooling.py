"""Makes a text's vector from those of its tokens, in each of the ways that sentence-transformers has."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cm_core.search.documents import Floats

_POOLINGS: dict[str, Callable[[Floats], Any]] = {
    "first": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / np.sqrt(len(states)),
    "weightedmean": lambda states: np.average(states, axis=0, weights=np.arange(1, len(states) + 1)),
}


def pooled(states: Floats, pooling: str) -> Floats:
    """`states` has a row for each token, unless the model has pooled them itself. `pooling` is as in `Model`."""
    if states.ndim == 1:
        return states
    parts = [_POOLINGS[name](states) for name in pooling.split("+")]
    return np.concatenate(parts, dtype=np.float32)
