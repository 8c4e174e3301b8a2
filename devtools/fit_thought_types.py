"""Trains the head that sorts thoughts: `python -m devtools.fit_thought_types`.

It reads the training files of bench/layers/thought_sets/, writes cm_core/providers/local/thought_types/head.npz, and
lists the tuning examples that the head gets wrong. Run it after any change to those files or to the features.
"""

from collections import Counter

import numpy as np
from sklearn.linear_model import LogisticRegression  # type: ignore[import-untyped]

from bench.layers import thought_examples
from bench.layers.thought_examples import Typed
from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.providers.local.embedder import Embedder
from cm_core.providers.local.thought_types.head import FILE, Head
from cm_core.text.thoughts import features
from cm_core.text.thoughts.type_keys import TYPES

# The larger an input, the less its weight is held back. A cue is trusted more than a single word.
_SCALE_OF_VECTOR = 5.0
_SCALE_OF_CUE = 1.5
_SCALE_OF_WORD = 0.5
_LEAST_EXAMPLES_OF_FEATURE = 2


def fit(examples: list[Typed], embedder: Embedder) -> None:
    vectors = np.stack([embedder.passage(features.opening(example.text)) for example in examples])
    mean_vector = vectors.mean(axis=0)
    present = [features.of(example.text) for example in examples]
    counts = Counter(name for names in present for name in names)
    names = sorted(name for name, count in counts.items() if count >= _LEAST_EXAMPLES_OF_FEATURE)
    has_feature = np.array([[name in own for name in names] for own in present])

    width = embedder.dimensions
    scales_of_features = [_SCALE_OF_CUE if name.startswith("cue:") else _SCALE_OF_WORD for name in names]
    scales = np.array([_SCALE_OF_VECTOR] * width + scales_of_features)
    inputs = np.hstack([vectors - mean_vector, has_feature]) * scales
    model = LogisticRegression(max_iter=1000).fit(inputs, [TYPES.index(example.type) for example in examples])
    weights = (model.coef_ * scales).T.astype(np.float16)
    np.savez_compressed(
        FILE,
        fingerprint=embedder.fingerprint,
        features=names,
        mean_vector=mean_vector,
        of_vector=weights[:width],
        of_features=weights[width:],
        bias=model.intercept_,
    )


def list_errors(examples: list[Typed], embedder: Embedder) -> None:
    head = Head.load()
    errors = 0
    for example in examples:
        reading = head.read(example.text, embedder.passage(features.opening(example.text)))
        if reading.type != example.type:
            errors += 1
            print(f"{example.type} taken for {reading.type} ({reading.confidence:.2f}): {example.text}")
    print(f"{len(examples) - errors} of {len(examples)} tuning examples are right.")


def main() -> None:
    embedder = Embedder(Settings(), Home.find().cache, lambda step: None)
    fit(thought_examples.typed("training"), embedder)
    list_errors(thought_examples.typed("tuning"), embedder)


if __name__ == "__main__":
    main()
