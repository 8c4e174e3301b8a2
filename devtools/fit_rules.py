"""Fits the weights by which a sentence is taken for a rule: `python -m devtools.fit_rules`.

It reads the tuning files of bench/rules/, never the held-out ones, and writes cm_core/text/rules/weights.txt. With
`--cross-validate` it writes nothing, and lists the messages that are judged wrongly when they are left out of the fit.
"""

import argparse
import random
import tomllib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cm_core.text.rules import detection
from cm_core.text.rules.cues import Cue
from cm_core.text.rules.detection import Passage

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
    "RULE": 0.7,
    "OWNED": 0.5,
    "bare-plural": 0.4,
    "contrast": 0.4,
    "symptom": -0.7,
    "after-demand": -0.3,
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
# How strongly a weight is pulled to its prior. A word, or a combination of cues, is rarer, and is trusted less.
_PULL_ON_SINGLE = 1.5
_PULL_ON_COMBINED = 6.0
_LEAST_OCCURRENCES = 8
# The cues whose lists can never be complete, and the share of their words that is taken as unknown.
_OPEN_CUES = ("CRAFT", "TOOL", "CONDUCT", "PRODUCT", "BEHAVES", "FAILS")
_SHARE_OF_GAPS = 0.5
# The turns of whole conversations are few, but are most like what the detector meets.
_TURN_COUNTS_AS = 2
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
    # How many examples it counts as.
    count: int
    # The features of each sentence that is weighed.
    sentences: list[set[str]]
    # The same, as they would be if the lists lacked some of the message's terms.
    sentences_with_gaps: list[set[str]]


def examples() -> list[Example]:
    labelled = []
    for file in sorted(_SETS.glob("tuning*.toml")):
        content = tomllib.loads(file.read_text(encoding="utf-8"))
        labelled += [_example(text, is_rule=True) for text in content.get("rules", ())]
        labelled += [_example(text, is_rule=False) for text in content.get("remarks", ())]
        for conversation in content.get("conversations", ()):
            for message in conversation["messages"]:
                labelled.append(_example(message["text"], is_rule=message.get("rule", False), count=_TURN_COUNTS_AS))
    return labelled


def fit(training: list[Example]) -> dict[str, float]:
    """Returns the weight of each feature."""
    weights = dict(_PRIOR)
    for _ in range(_ROUNDS):
        rows = []
        labels = []
        for example in training:
            for sentences in (example.sentences, example.sentences_with_gaps):
                if example.is_rule and sentences:
                    sentences = [max(sentences, key=lambda features: _score(features, weights))]
                rows += sentences * example.count
                labels += [float(example.is_rule)] * len(sentences) * example.count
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


def _example(text: str, *, is_rule: bool, count: int = 1) -> Example:
    passages = detection.passages_of(text)
    chance = random.Random(text)
    with_gaps = [replace(passage, cues=_with_gaps(passage.cues, chance)) for passage in passages]
    return Example(text, is_rule, count, _features(passages), _features(with_gaps))


def _with_gaps(cues: list[Cue], chance: random.Random) -> list[Cue]:
    """The lists were written with the examples in view. Without gaps, the fit would count on knowing every term."""
    changed = []
    for cue in cues:
        if cue.name in _OPEN_CUES and chance.random() < _SHARE_OF_GAPS:
            changed.append(Cue("PLURAL" if cue.words[-1].endswith("s") else "WORD", ("_",)))
        else:
            changed.append(cue)
    return changed


def _features(passages: list[Passage]) -> list[set[str]]:
    return list(detection.weighed_features(passages).values())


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
