"""Two statements of which the later may replace or repeat the earlier."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

RIVAL = "rival"
DUPLICATE = "duplicate"

# A rival with less confidence is marked only in a search whose query speaks for it.
_SURE = 0.48
# A value that is noted anew every day makes a chain of rivals with no end.
_LONGEST_CHAIN = 100

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Pair:
    """`earlier` is a note's id. `later` is one too, or for a rival it can be a message's. `confidence` is up to 1."""

    kind: str
    earlier: str
    later: str
    confidence: float
    # Where the two statements stand in the index: the chunk of the earlier note, and the later's document and chunk.
    earlier_position: int = 0
    later_document: str = ""
    later_position: int = 0

    @property
    def is_sure(self) -> bool:
        return self.confidence >= _SURE

    @property
    def later_is_message(self) -> bool:
        return "#" in self.later


def rivals_first(items: Iterable[T], rivals_of: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Yields the items in their order, but each only once, and only after its rivals and theirs."""
    begun: set[T] = set()

    def with_rivals(item: T, depth: int) -> Iterator[T]:
        if item in begun:
            return
        begun.add(item)
        if depth < _LONGEST_CHAIN:
            for rival in rivals_of(item):
                yield from with_rivals(rival, depth + 1)
        yield item

    for item in items:
        yield from with_rivals(item, 0)
