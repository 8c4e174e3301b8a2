"""Makes labelled pairs of statements from `families-*.toml` and `notes-training-*.toml` in `bench/changes/`."""

import random
import tomllib
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cm_core.providers.local.embedder import Embedder

# In the order of the classifier's outputs.
OTHER = 0
ENDS = 1
SAME = 2
_LABELS = {"look-alike": OTHER, "change": ENDS, "duplicate": SAME}

_FOLDER = Path(__file__).parents[2] / "bench" / "changes"
# A statement is also paired with one of this many nearest facts of other families, as it would be in a workspace.
_NEAREST_STRANGERS = 2
# This share of the statements gets an unrelated sentence before or after it, as in a longer note or message.
_SHARE_PADDED = 0.1
_LONGEST_PADDED = 300
_REPEATS_OF_PAIRS = 2


class Example(NamedTuple):
    earlier: str
    later: str
    label: int


@dataclass(frozen=True)
class Family:
    """A fact, and later statements that end it, say something else, or say the same."""

    fact: str
    ends: list[str]
    # The first is about another subject or scope.
    other: list[str]
    same: list[str]

    @property
    def later(self) -> list[str]:
        return self.ends + self.other


@dataclass(frozen=True)
class Group:
    """The families of one file. Only within a file is it known that no two have the same subject."""

    families: list[Family]
    # For each later statement, the nearest facts of the other families.
    strangers: dict[str, list[str]]


def read_groups(embedder: Embedder) -> list[Group]:
    groups = []
    for file in sorted(_FOLDER.glob("families-*.toml")):
        stored = tomllib.loads(file.read_text(encoding="utf-8"))["families"]
        families = [Family(entry["fact"], entry["ends"], entry["other"], entry["same"]) for entry in stored]
        groups.append(Group(families, _strangers(families, embedder)))
    return groups


def read_pairs() -> list[Example]:
    """Pairs that were written one by one. They are fewer than the families', and more like real notes."""
    return list(chain.from_iterable(_workspaces()))


def neighbours_in_workspaces(embedder: Embedder) -> list[Example]:
    """Each note of those pairs with its nearest notes of other pairs. That is most of what the daemon compares."""
    examples = []
    for pairs in _workspaces():
        texts = [pair.earlier for pair in pairs] + [pair.later for pair in pairs]
        vectors = embedder.note_scale.centred(np.stack([embedder.passage(text) for text in texts]))
        for row, text in enumerate(texts):
            nearest = np.argsort(-(vectors @ vectors[row])).tolist()
            strangers = [other for other in nearest if other % len(pairs) != row % len(pairs)]
            examples += [Example(texts[other], text, OTHER) for other in strangers[:_NEAREST_STRANGERS]]
    return examples


def draw(groups: list[Group], pairs: list[Example], chance: random.Random) -> list[Example]:
    """The examples for one pass. Each pass combines the families' statements anew."""
    examples = _REPEATS_OF_PAIRS * pairs
    for group in groups:
        for family in group.families:
            unrelated = [other.fact for other in group.families if other is not family]
            for earlier, later, label in _examples_of(family, group, chance):
                padded_earlier = _sometimes_padded(earlier, unrelated, chance)
                examples.append(Example(padded_earlier, _sometimes_padded(later, unrelated, chance), label))
    return examples


def _workspaces() -> list[list[Example]]:
    workspaces = []
    for file in sorted(_FOLDER.glob("notes-training-*.toml")):
        stored = tomllib.loads(file.read_text(encoding="utf-8"))["pairs"]
        workspaces.append([Example(pair["earlier"], pair["later"], _LABELS[pair["kind"]]) for pair in stored])
    return workspaces


def _examples_of(family: Family, group: Group, chance: random.Random) -> list[Example]:
    wordings = [family.fact, family.fact, *family.same]
    examples = [Example(chance.choice(wordings), later, ENDS) for later in family.ends]
    examples += [Example(chance.choice(wordings), later, OTHER) for later in family.other]
    for same in family.same:
        examples += [Example(family.fact, same, SAME), Example(same, family.fact, SAME)]
    if family.ends:
        # The last one announces no change, so it can as well be the earlier statement.
        examples.append(Example(family.ends[-1], chance.choice(wordings), ENDS))
        examples.append(Example(family.other[0], chance.choice([family.fact, *family.ends]), OTHER))
    later = chance.choice(family.later)
    examples.append(Example(chance.choice(group.strangers[later]), later, OTHER))
    return examples


def _strangers(families: list[Family], embedder: Embedder) -> dict[str, list[str]]:
    facts = embedder.scale.centred(np.stack([embedder.passage(family.fact) for family in families]))
    strangers = {}
    for own_row, family in enumerate(families):
        for later in family.later:
            rows = np.argsort(-(facts @ embedder.passage(later))).tolist()
            rows.remove(own_row)
            strangers[later] = [families[row].fact for row in rows[:_NEAREST_STRANGERS]]
    return strangers


def _sometimes_padded(statement: str, unrelated: list[str], chance: random.Random) -> str:
    if chance.random() >= _SHARE_PADDED:
        return statement
    padded = " ".join(chance.sample([statement, chance.choice(unrelated)], 2))
    return padded if len(padded) <= _LONGEST_PADDED else statement
