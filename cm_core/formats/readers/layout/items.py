"""What lies on a page. Places are measured from the top left, in any unit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from cm_core.formats.readers.content.blocks import PLAIN, Block, Inline, Style

# The shares of a font's size that lie above and below the baseline.
ASCENT = 0.8
DESCENT = 0.2

_SQUARES_PER_SIDE = 24

T = TypeVar("T")


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, point: tuple[float, float]) -> bool:
        return self.left <= point[0] <= self.right and self.top <= point[1] <= self.bottom

    def touches(self, other: "Box") -> bool:
        is_beside = other.left > self.right or other.right < self.left
        return not is_beside and other.top <= self.bottom and other.bottom >= self.top

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def within(self, frame: "Box") -> "Box":
        left, top = max(self.left, frame.left), max(self.top, frame.top)
        return Box(left, top, min(self.right, frame.right), min(self.bottom, frame.bottom))


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


@dataclass(frozen=True, slots=True)
class Word:
    """A word, or as much of one as has the same style."""

    text: str
    box: Box
    baseline: float
    size: float
    # Its position in the file, which often is the order of reading.
    order: int
    style: Style = PLAIN
    # Whether the file has a space before it. Otherwise the distance decides.
    follows_space: bool = True
    is_monospaced: bool = False
    # What stands after the text, or in its place: a comment, a field's value, an icon.
    extras: tuple[Inline, ...] = ()
    # Whether the file goes on in a lower line. Whatever stands to the right is then another cell, however close.
    ends_line: bool = False
    is_field: bool = False
    # Whether its font is one for formulas.
    is_mathematical: bool = False
    # Whether its size and baseline are guesses, from which it cannot be told to be raised.
    is_estimated: bool = False


@dataclass(frozen=True)
class Placed:
    """A table or a figure that is finished, and needs only its place in the order of reading."""

    box: Box
    blocks: Sequence[Block]


class Nearby(Generic[T]):
    """Finds things by their place, without looking at all of them."""

    def __init__(self, page: Box, things: Iterable[tuple[Box, T]] = ()) -> None:
        self._page = page
        self._side = max(page.width, page.height, 1) / _SQUARES_PER_SIDE
        self._things = list(things)
        # Filled by the first search, since on most pages there is none.
        self._numbers: dict[tuple[int, int], list[int]] = defaultdict(list)
        self._indexed = 0

    def add(self, box: Box, thing: T) -> None:
        self._things.append((box, thing))

    def touching(self, box: Box) -> list[T]:
        if not self._things:
            return []
        for number in range(self._indexed, len(self._things)):
            for square in self._squares(self._things[number][0]):
                self._numbers[square].append(number)
        self._indexed = len(self._things)
        numbers: set[int] = set()
        for square in self._squares(box):
            numbers.update(self._numbers.get(square, ()))
        candidates = [self._things[number] for number in sorted(numbers)]
        return [thing for place, thing in candidates if place.touches(box)]

    def _squares(self, box: Box) -> Iterator[tuple[int, int]]:
        left, top, right, bottom = (int(edge // self._side) for edge in box.within(self._page))
        for column in range(left, right + 1):
            for row in range(top, bottom + 1):
                yield column, row


def clusters(page: Box, boxes: Sequence[Box], distance: float) -> list[list[Box]]:
    """The groups of boxes that touch each other, or nearly."""
    nearby = Nearby(page, ((box, number) for number, box in enumerate(boxes)))
    unseen = set(range(len(boxes)))
    groups = []
    for first in range(len(boxes)):
        if first not in unseen:
            continue
        unseen.remove(first)
        group = [first]
        for number in group:
            if not unseen:
                break
            neighbours = unseen.intersection(nearby.touching(boxes[number].grown(distance)))
            unseen -= neighbours
            group += sorted(neighbours)
        groups.append([boxes[number] for number in group])
    return groups
