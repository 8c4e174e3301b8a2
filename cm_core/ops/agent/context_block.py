"""Fits the items of several sections into one block of quoted lines, within a budget of tokens."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from cm_core.model.notice import Notice
from cm_core.model.results.agent import Context, Recalled
from cm_core.store.local.prepared_rules import Statement
from cm_core.text import quoting

MOST_PROPOSALS = 3
# Each line leaves this many tokens for its line break and for rounding.
_TOKENS_BETWEEN_LINES = 2


@dataclass(frozen=True)
class Section:
    heading: str
    # Its weight when the budget is divided among the sections that have items. What one leaves, the others get.
    share: float
    tokens_per_item: int = 140
    # For a section that must not take all that the others leave.
    most_items: int | None = None


@dataclass(frozen=True)
class Item:
    """One line of a section."""

    id: str
    date: str
    # A function, so that of 500 critical notes only those that fit have to be read.
    read_text: Callable[[], str]
    label: str = ""
    # What may have replaced it. These lines come before its own, and it is not shown without them.
    later: tuple["Item", ...] = ()
    # Set if it is a proposed rule, of which the text has only a few.
    proposal: Statement | None = None
    # Writes its lines in at most so many tokens, if they are more than one quotation.
    write: Callable[[int], str] | None = None

    @property
    def key(self) -> str:
        """Tells it from other items. One message can hold several proposals."""
        return self.proposal.proposal if self.proposal else self.id

    @classmethod
    def with_text(cls, id: str, date: str, text: str, label: str = "") -> "Item":
        return cls(id, date, lambda: text, label)


@dataclass(frozen=True)
class Shown:
    item: Item
    section: Section
    # Whether its quotation has not been cut short.
    is_whole: bool


@dataclass(frozen=True)
class Composed:
    context: Context
    shown: list[Shown]
    omitted: list[Item]

    @property
    def proposals(self) -> list[Statement]:
        """Those that are in its text."""
        return [shown.item.proposal for shown in self.shown if shown.item.proposal]


class _Block:
    """The lines of the context so far, and the tokens that are left for more."""

    def __init__(self, sections: Iterable[Section], capacity: int) -> None:
        self.capacity = capacity
        self.tokens_left = capacity
        self.shown: list[Shown] = []
        self._proposal_count = 0
        self._lines: dict[Section, list[str]] = {section: [] for section in sections}
        self._texts: set[str] = set()
        self._keys: set[str] = set()

    def fill(self, section: Section, waiting: deque[Item], allowance: float) -> None:
        """Moves items from `waiting` into the section, until the next one would exceed the allowance of tokens."""
        allowance = min(allowance, self.tokens_left)
        while waiting and len(self._lines[section]) != section.most_items:
            new_items = self._not_yet_shown(waiting[0])
            proposals = [item.proposal for item in new_items.values() if item.proposal]
            if not new_items or self._proposal_count + len(proposals) > MOST_PROPOSALS:
                waiting.popleft()
                continue
            lines, cost = self._lines_and_cost(section, new_items)
            if cost > allowance:
                return
            waiting.popleft()
            self._lines[section] += lines
            self._proposal_count += len(proposals)
            self._texts.update(new_items)
            for item, line in zip(new_items.values(), lines, strict=True):
                self._keys.add(item.key)
                self.shown.append(Shown(item, section, is_whole=not line.partition("\n")[0].endswith('…"')))
            allowance -= cost
            self.tokens_left -= cost

    def text(self, omitted: int) -> str:
        """Returns the whole block, or an empty text if it has nothing to say or not even its frame fits."""
        body = []
        for section, lines in self._lines.items():
            if lines:
                body.append(f"{section.heading}:")
                body += lines
        if omitted:
            body.append(_omitted_line(omitted))
        if not body or self.capacity < 0:
            return ""
        return "\n".join([quoting.OPENING, *body, quoting.CLOSING])

    def _not_yet_shown(self, item: Item) -> dict[str, Item]:
        """Returns the item's later ones and then the item by their texts, without those that the block has."""
        text = item.read_text()
        if text in self._texts or item.key in self._keys:
            return {}
        new_items = {}
        for later in item.later:
            later_text = later.read_text()
            if later_text not in self._texts and later.key not in self._keys:
                new_items[later_text] = later
        new_items[text] = item
        return new_items

    def _lines_and_cost(self, section: Section, items_by_text: dict[str, Item]) -> tuple[list[str], int]:
        """Returns the items' lines and their tokens. A section's first line also pays for the heading."""
        heading_tokens = 0 if self._lines[section] else quoting.tokens(f"{section.heading}:\n")
        # With a small budget, a line is cut shorter than usual, so that at least one fits.
        longest_possible = max((self.capacity - heading_tokens) // len(items_by_text) - _TOKENS_BETWEEN_LINES, 1)
        most_tokens = min(section.tokens_per_item, longest_possible)
        lines = []
        for text, item in items_by_text.items():
            if item.write:
                lines.append(item.write(most_tokens))
            else:
                lines.append(quoting.line(item.id, item.date, text, most_tokens, item.label))
        return lines, heading_tokens + sum(quoting.tokens(line + "\n") for line in lines)


def fit_to_budget(items: dict[Section, list[Item]], budget: int, warnings: list[Notice]) -> Composed:
    """The sections are shown in the order of `items`."""
    waiting = _queues_without_repeats(items)
    frame = "\n".join([quoting.OPENING, _omitted_line(_count(waiting)), quoting.CLOSING])
    block = _Block(waiting, capacity=budget - quoting.tokens(frame))

    # First each section gets its share. Then, in their order, they get what is left.
    all_shares = sum(section.share for section in waiting)
    for section, queue in waiting.items():
        block.fill(section, queue, allowance=block.capacity * section.share / all_shares)
    for section, queue in waiting.items():
        block.fill(section, queue, allowance=block.tokens_left)

    omitted = list(chain.from_iterable(waiting.values()))
    text = block.text(len(omitted))
    recalled = [Recalled(shown.item.id, shown.item.date, shown.section.heading) for shown in block.shown]
    fitted = Context(text=text, tokens=quoting.tokens(text), items=recalled, omitted=len(omitted), warnings=warnings)
    return Composed(fitted, block.shown, omitted)


def _queues_without_repeats(items: dict[Section, list[Item]]) -> dict[Section, deque[Item]]:
    """Keeps each item only in the first section that has it. A section with no items is left out.

    What an earlier section brings along as a later statement is left out too. Otherwise a section further down could
    take it first, and it would stand after what it may have replaced.
    """
    queues: dict[Section, deque[Item]] = {}
    seen_keys: set[str] = set()
    for section, section_items in items.items():
        brought_along: list[Item] = []
        for item in section_items:
            if item.key not in seen_keys:
                seen_keys.add(item.key)
                brought_along += item.later
                queues.setdefault(section, deque()).append(item)
        seen_keys.update(later.key for later in brought_along)
    return queues


def _count(queues: dict[Section, deque[Item]]) -> int:
    return sum(len(queue) for queue in queues.values())


def _omitted_line(count: int) -> str:
    return f"{count} more did not fit. A search finds them."
