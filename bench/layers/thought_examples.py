"""Reads the examples in `thought_sets/`."""

import tomllib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

_SETS = Path(__file__).with_name("thought_sets")


@dataclass(frozen=True)
class Typed:
    text: str
    type: str
    language: str


@dataclass(frozen=True)
class Dated:
    text: str
    type: str
    said: datetime
    # The day, and after a space the time if it has one.
    due: str | None


def typed(part: str) -> list[Typed]:
    """`part` is training, tuning or held-out."""
    examples = []
    for path in sorted(_SETS.glob(f"types-{part}*.toml")):
        for language, by_type in _read(path).items():
            for type_name, lines in by_type.items():
                examples += [Typed(text, type_name, language) for text in lines.splitlines()]
    return examples


def dated(part: str) -> list[Dated]:
    examples = []
    for group in _read(_SETS / f"days-{part}.toml")["said"]:
        said = datetime.fromisoformat(group.pop("at"))
        for type_name, lines in group.items():
            for line in lines.splitlines():
                text, _, due = line.rpartition(" | ")
                examples.append(Dated(text, type_name, said, None if due == "-" else due))
    return examples


def corrected(part: str) -> list[tuple[str, list[str]]]:
    """Groups of similar thoughts, each with the type that a user gives to its first."""
    return [(group["type"], group["thoughts"]) for group in _read(_SETS / f"corrections-{part}.toml")["groups"]]


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
