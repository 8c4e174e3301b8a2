"""Fits the weights by which a sentence is taken for a rule: `python -m devtools.fit_rules`.

It reads the tuning files of bench/rules/, never the held-out ones, and writes cm_core/text/rules/weights.txt. With
`--cross-validate` it writes nothing, and lists the messages that are judged wrongly when they are left out of the fit.
"""

import argparse
import tomllib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cm_core.text.rules import detection

_SETS = Path(__file__).parents[1] / "bench" / "rules"
_HEADER = "# Written by devtools/fit_rules.py. Each line is a weight, in hundredths of log-odds, and its feature.\n"

# What is known before any example. With so few, a fit alone would miss what a rare cue means.
_PRIOR = {
    "bias": -2.5,
    "lasting": 1.5,
    "habitual": 1.0,
    "attitude": 0.7,
    "lasting-commands": 1.0,
    "lasting-we": 1.0,
    "FUTURE": 1.5,
    "FORBIDDEN": 0.7,
    "GENERAL": 0.7,
    "STOP": 1.5,
    "PREFER": 1.0,
    "lasting-tasks": -0.5,
    "WHENEVER_YOU": 1.0,
    "implicit": -0.5,
    "implicit+several-sentences": -0.5,
    "implicit+long-message": -1.5,
    "small-talk": -0.5,
    "craft": 0.7,
    "LIMITED": -2.0,
    "product": -0.7,
    "uncommitted": -0.7,
    "LIFE": -1.5,
    "IDIOM": -1.0,
    "no-work": -1.0,
    "long-message": -0.7,
    "listed-as-rule": 1.5,
}
# How strongly a weight is pulled to its prior. A feature that combines cues is rarer, and is trusted less.
_PULL_ON_SINGLE = 1.0
_PULL_ON_COMBINED = 3.0
_LEAST_OCCURRENCES = 3
_SMALLEST_WEIGHT = 0.03
# A message is labelled, and not its sentences. Each round takes the likeliest sentence of a rule's message as the rule.
_ROUNDS = 3
_STEPS = 250
_STEP_SIZE = 0.2
_FOLDS = 5

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Example:
    text: str
    is_rule: bool
    # The features of each sentence that is weighed.
    sentences: list[set[str]]


def examples() -> list[Example]:
    labelled = []
    for file in sorted(_SETS.glob("tuning*.toml")):
        content = tomllib.loads(file.read_text(encoding="utf-8"))
        labelled += [(text, True) for text in content.get("rules", ())]
        labelled += [(text, False) for text in content.get("remarks", ())]
        for conversation in content.get("conversations", ()):
            labelled += [(message["text"], message.get("rule", False)) for message in conversation["messages"]]
    return [Example(text, is_rule, _sentences(text)) for text, is_rule in labelled]


def fit(training: list[Example]) -> dict[str, float]:
    """Returns the weight of each feature."""
    weights = dict(_PRIOR)
    for _ in range(_ROUNDS):
        rows = []
        labels = []
        for example in training:
            sentences = example.sentences
            if example.is_rule and sentences:
                sentences = [max(sentences, key=lambda features: _score(features, weights))]
            rows += sentences
            labels += [float(example.is_rule)] * len(sentences)
        weights = _regress(rows, np.array(labels))
    return {name: weight for name, weight in weights.items() if abs(weight) >= _SMALLEST_WEIGHT}


def cross_validated(everything: list[Example]) -> list[tuple[float, Example]]:
    """Each example's score under weights that were fitted without it."""
    scored = []
    for fold in range(_FOLDS):
        weights = fit([example for position, example in enumerate(everything) if position % _FOLDS != fold])
        for example in everything[fold::_FOLDS]:
            scores = [_score(features, weights) for features in example.sentences]
            scored.append((max(scores, default=-np.inf), example))
    return scored


def _sentences(text: str) -> list[set[str]]:
    return list(detection.weighed_features(detection.passages_of(text)).values())


def _score(features: set[str], weights: dict[str, float]) -> float:
    return sum(weights.get(name, 0.0) for name in sorted(features))


def _regress(rows: list[set[str]], labels: Vector) -> dict[str, float]:
    """Logistic regression, by gradient descent with a step size for each feature (Adagrad)."""
    occurrences: Counter[str] = Counter()
    for row in rows:
        occurrences.update(row)
    names = sorted({name for name, count in occurrences.items() if count >= _LEAST_OCCURRENCES} | _PRIOR.keys())
    column_of = {name: column for column, name in enumerate(names)}
    cells = []
    for number, row in enumerate(rows):
        cells += [(number, column_of[name]) for name in sorted(row) if name in column_of]
    row_numbers, columns = np.array(cells).T

    prior = np.array([_PRIOR.get(name, 0.0) for name in names])
    pull = np.array([_PULL_ON_SINGLE if name.replace("-", "_").isidentifier() else _PULL_ON_COMBINED for name in names])
    weights = prior.copy()
    squares = np.full(len(names), 1.0)
    for _ in range(_STEPS):
        odds = np.bincount(row_numbers, weights[columns], len(rows))
        errors = 1 / (1 + np.exp(-odds)) - labels
        gradient = np.bincount(columns, errors[row_numbers], len(names)) + pull * (weights - prior)
        squares += gradient**2
        weights -= _STEP_SIZE * gradient / np.sqrt(squares)
    return dict(zip(names, weights.tolist(), strict=True))


def _report(scored: list[tuple[float, Example]]) -> None:
    for score, example in sorted(scored, key=lambda pair: pair[0]):
        if example.is_rule != (score >= detection.THRESHOLD):
            print(f"{'missed' if example.is_rule else 'wrong '} {score:5.1f} {example.text!r}")
    for name, is_rule in (("rules", True), ("remarks", False)):
        scores = [score for score, example in scored if example.is_rule == is_rule]
        proposed = [score for score in scores if score >= detection.THRESHOLD]
        print(f"{name} proposed: {len(proposed)} of {len(scores)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cross-validate", action="store_true")
    if parser.parse_args().cross_validate:
        _report(cross_validated(examples()))
        return
    lines = [f"{round(100 * weight)} {name}\n" for name, weight in fit(examples()).items()]
    detection.WEIGHTS_FILE.write_text(_HEADER + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
