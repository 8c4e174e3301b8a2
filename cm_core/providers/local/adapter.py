"""The adapter that teaches the default cross-encoder a second job: comparing an earlier statement with a later one.

An adapter is a pair of small matrices beside each layer (He et al., 2022). They are inputs of the model's graph, so one
copy of the model does both jobs. `devtools/adapter/` writes the file.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from cm_core.search.documents import Floats
from cm_core.search.rivals.verdict import Verdict

FILE = Path(__file__).with_name("adapter.npz")

# By the names of the graph's inputs.
Matrices = Mapping[str, Floats]


@dataclass(frozen=True)
class Adapter:
    matrices: Matrices
    # The classifier, which gives a logit for each of "other", "ends" and "same".
    of_states: Floats
    of_signs: Floats
    bias: Floats

    def verdict(self, states: Floats, signs: Sequence[float]) -> Verdict:
        """Takes the model's second output for two statements, and their `text.changes.signs`."""
        logits = states @ self.of_states + np.array(signs) @ self.of_signs + self.bias
        weights = np.exp(logits - logits.max())
        _, ends, same = (weights / weights.sum()).tolist()
        return Verdict(ends, same)


def input_names(layer: int) -> tuple[str, str]:
    """Those of the matrix that narrows a layer's states, and of the one that widens them again."""
    return f"down{layer}", f"up{layer}"


def neutral(graph_inputs: Collection[str], width: int) -> Matrices:
    """The smallest adapter that changes nothing. It is empty for a graph that takes none."""
    matrices = {}
    for layer in range(len(graph_inputs)):
        down, up = input_names(layer)
        if down in graph_inputs:
            matrices[down] = np.zeros((width, 1), np.float32)
            matrices[up] = np.zeros((1, width), np.float32)
    return matrices


@cache
def trained() -> Adapter:
    with np.load(FILE) as stored:
        matrices = {name: stored[name].astype(np.float32) for name in stored.files}
    of_states = matrices.pop("of_states")
    of_signs = matrices.pop("of_signs")
    bias = matrices.pop("bias")
    return Adapter(matrices, of_states, of_signs, bias)
