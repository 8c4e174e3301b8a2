"""Puts shapes into the order in which a person reads them. The file has them in the order in which they were drawn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")

# Neighbours often overlap a little, so this share of each side does not count.
_MARGIN = 0.1
# A shape that is this many times as high as the one above it is taken for the text below a heading.
_TEXT_TO_HEADING = 1.5
_DEEPEST_CUT = 6


@dataclass(frozen=True)
class Box:
    left: int
    top: int
    width: int
    height: int


def ordered(placed: Sequence[tuple[Box, T]], depth: int = 0) -> list[T]:
    """Row by row, and in a row from left to right. Columns with a heading each are read one after the other."""
    groups = _with_headings_joined(_cut(placed, _vertical))
    if len(groups) == 1:
        groups = _cut(placed, _horizontal)
    if len(groups) <= 1 or depth == _DEEPEST_CUT:
        return [item for _, item in sorted(placed, key=lambda pair: (pair[0].top, pair[0].left))]
    return [item for group in groups for item in ordered(group, depth + 1)]


def _vertical(box: Box) -> tuple[float, float]:
    return box.top + _MARGIN * box.height, box.top + (1 - _MARGIN) * box.height


def _horizontal(box: Box) -> tuple[float, float]:
    return box.left + _MARGIN * box.width, box.left + (1 - _MARGIN) * box.width


def _cut(placed: Sequence[tuple[Box, T]], extent: Callable[[Box], tuple[float, float]]) -> list[list[tuple[Box, T]]]:
    """The groups between which a straight line can be drawn."""
    groups: list[list[tuple[Box, T]]] = []
    reached = float("-inf")
    for pair in sorted(placed, key=lambda pair: extent(pair[0])):
        start, end = extent(pair[0])
        if start > reached:
            groups.append([])
        groups[-1].append(pair)
        reached = max(reached, end)
    return groups


def _with_headings_joined(rows: list[list[tuple[Box, T]]]) -> list[list[tuple[Box, T]]]:
    joined = rows[:1]
    for above, row in pairwise(rows):
        is_higher = max(box.height for box, _ in row) >= _TEXT_TO_HEADING * max(box.height for box, _ in above)
        if is_higher and joined[-1] is above and 1 < len(above) == len(_cut(above + row, _horizontal)) <= len(row):
            joined[-1] = above + row
        else:
            joined.append(row)
    return joined
