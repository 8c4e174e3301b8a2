"""Builds the long CI logs of the technical set from a frame and a failing part, the same on every run."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from string import Template

_PROGRESS = "$progress"
_FAILURE = "$failure"
_WORDS = ("account", "cart", "catalog", "checkout", "inventory", "orders", "payments", "pricing", "search", "shipping")
_EARLIEST_START = datetime(2026, 1, 1)
_SECONDS_IN_HALF_A_YEAR = 182 * 24 * 3600


@dataclass(frozen=True)
class Frame:
    """What a CI job prints around its failure. technical/frames.toml explains the fields."""

    prefix: str
    progress: list[str]
    text: str
    is_held_out: bool = False


def build(frame: Frame, failure: str, characters: int) -> str:
    """Returns a log with the failure in it, filled up with progress lines to at least this many characters."""
    chance = random.Random(failure)
    start = _EARLIEST_START + timedelta(seconds=chance.randrange(_SECONDS_IN_HALF_A_YEAR))
    prefix_length = len(_filled(frame.prefix, chance, start))
    fixed_lines = frame.text.replace(_FAILURE, failure).splitlines()
    length = sum(prefix_length + len(line) for line in fixed_lines if line != _PROGRESS)

    slots: list[list[str]] = [[] for _ in range(fixed_lines.count(_PROGRESS))]
    while length < characters:
        line = _filled(chance.choice(frame.progress), chance, start)
        chance.choice(slots).append(line)
        length += prefix_length + len(line)

    lines = []
    for line in fixed_lines:
        if line == _PROGRESS:
            lines += slots.pop()
        else:
            lines.append(line)
    return "\n".join(_with_prefixes(lines, frame.prefix, chance, start))


def _with_prefixes(lines: list[str], prefix: str, chance: random.Random, start: datetime) -> list[str]:
    """Puts the prefix before each line, with a clock that goes on by a second a line."""
    prefixed = []
    for seconds, line in enumerate(lines):
        prefixed.append(_filled(prefix, chance, start + timedelta(seconds=seconds)) + line)
    return prefixed


def _filled(template: str, chance: random.Random, moment: datetime) -> str:
    return Template(template).substitute(
        word=chance.choice(_WORDS),
        number=chance.randrange(100, 1000),
        hex=chance.randbytes(6).hex(),
        date=moment.date(),
        time=moment.time(),
    )
