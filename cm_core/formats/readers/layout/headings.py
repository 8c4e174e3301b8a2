"""Finds a table's columns. A heading need not overlap its values, if it is aligned in another way."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cm_core.formats.readers.layout.items import Box
from cm_core.formats.readers.layout.rows import Row
from cm_core.formats.readers.layout.spanning_cells import Column, Entry
from cm_core.formats.readers.layout.table_runs import FARTHEST_LINE_OF_A_CELL

_MOST_HEADER_LINES = 4

# How odd each of these is in a table. The reading with the least sum counts.
_EMPTY_CORNER = 0.6
_HEADING_WITHOUT_VALUES = 1.0
_VALUES_WITHOUT_HEADING = 2.0
_AGAINST_ALIGNMENT = 2.5
_UNLIKE_OTHER_COLUMNS = 0.5
# A reading that is odder by less than this is as good.
_DOUBT = 0.3
# Edges are in line or ragged, in multiples of the font's size.
_IN_LINE = 0.15
_RAGGED = 0.4


class Columns(NamedTuple):
    edges: list[Column]
    # Whether some values may belong to the heading on either side. They then have a column of their own.
    is_unclear: bool = False


@dataclass(frozen=True)
class _Stack:
    """Texts that overlap from left to right, by the number of their line."""

    edges: Column
    texts: dict[int, Row]
    header_lines: int

    @property
    def has_heading(self) -> bool:
        return min(self.texts) < self.header_lines

    @property
    def has_values(self) -> bool:
        return max(self.texts) >= self.header_lines

    @property
    def is_flush_left(self) -> bool:
        return self._spread_of(lambda box: box.left) < _IN_LINE

    @property
    def side_of_heading(self) -> int:
        """1 for values that are flush left, whose heading cannot be further left. -1 if flush right. 0 if unknown."""
        left, right = self._spread_of(lambda box: box.left), self._spread_of(lambda box: box.right)
        return (left < _IN_LINE and right > _RAGGED) - (right < _IN_LINE and left > _RAGGED)

    def _spread_of(self, edge: Callable[[Box], float]) -> float:
        places = [edge(text.box) for text in self.texts.values()]
        return (max(places) - min(places)) / max(text.size for text in self.texts.values())


class _Reading(NamedTuple):
    oddness: float
    # The stacks that are one column with the next.
    joined: frozenset[int]


def columns_of(rows: Sequence[Row]) -> Columns:
    lines = [row.phrases for row in rows]
    groups = _over_groups(rows)
    lines[0] = [phrase for phrase in lines[0] if phrase not in groups]
    columns = _overlapping(lines)
    texts: list[dict[int, Row]] = [{} for _ in columns]
    for line, phrases in enumerate(lines):
        for phrase in phrases:
            # A long text runs on below the next heading, and is no value of that.
            for number in met(phrase.box, columns)[: 1 if line else None]:
                texts[number][line] = phrase
    attempts = []
    least_lines = _second_level(rows) + 1 if groups else 1
    for header_lines in range(least_lines, max(min(_MOST_HEADER_LINES, len(rows) - 1), least_lines) + 1):
        stacks = [_Stack(edges, found, header_lines) for edges, found in zip(columns, texts, strict=True) if found]
        attempt = _joined(stacks)
        last, before = rows[header_lines - 1], rows[header_lines - 2]
        is_apart = header_lines > least_lines and last.baseline - before.baseline > FARTHEST_LINE_OF_A_CELL * last.size
        # A line that is apart more likely has values, unless taking it for headings explains several columns.
        attempts.append((len(attempt.edges) + is_apart, header_lines, attempt))
    return min(attempts)[-1]


def spread(header: Sequence[Entry], rows: Sequence[Row], columns: Sequence[Column]) -> None:
    """Widens the headings of the first line that are centred over equal groups, such as years over their quarters."""
    groups = _over_groups(rows)
    entries = [entry for entry in header if entry.lines[0] in groups]
    lower = [number for phrase in rows[_second_level(rows)].phrases for number in met(phrase.box, columns)]
    if not entries or not lower:
        return
    # The first column's heading may stand in the lower line.
    start = lower[0] + (lower[0] == 0 and entries[0].columns.start > 0)
    width, rest = divmod(lower[-1] + 1 - start, len(entries))
    shares = [range(start + width * number, start + width * (number + 1)) for number in range(len(entries))]
    others = [entry for entry in header if entry not in entries]
    if rest or width < 2 or any(start <= entry.columns.start <= lower[-1] for entry in others):
        return
    pairs = list(zip(entries, shares, strict=True))
    if all(_is_amid(entry.lines[0], columns[share[0]], columns[share[-1]]) for entry, share in pairs):
        for entry, share in pairs:
            entry.columns = share


def met(box: Box, columns: Sequence[Column]) -> list[int]:
    return [number for number, (left, right) in enumerate(columns) if left <= box.right and box.left <= right]


def _is_amid(heading: Row, first: Column, last: Column) -> bool:
    """Whether it stands between the middles of these columns, and so is not the heading of just one."""
    left, right = sum(first) / 2, sum(last) / 2
    margin = (right - left) / 10
    return left + margin < heading.box.centre[0] < right - margin


def _second_level(rows: Sequence[Row]) -> int:
    """The number of the line below the first. A heading that is as high as both stands in between."""
    if len(rows) < 3 or len(rows[1].phrases) >= len(rows[2].phrases):
        return 1
    return 2 if rows[2].baseline - rows[1].baseline < 1.3 * rows[1].size else 1


def _over_groups(rows: Sequence[Row]) -> list[Row]:
    """The headings of the first line that have several others below them. They say nothing of where columns are."""
    number = _second_level(rows)
    top, lower, body = rows[0], rows[number], rows[number + 1 :]
    if not body:
        return []
    label = min((row.phrases[0].box for row in body), key=lambda box: box.left)
    in_top, in_lower = (sum(phrase.box.left > label.right for phrase in row.phrases) for row in (top, lower))
    if in_lower <= in_top or max(top.box.left, lower.box.left) <= label.right:
        return []
    above = [phrase for phrase in top.phrases if met(phrase.box, [(lower.box.left, lower.box.right)])]
    return above if len(lower.phrases) - len(above) >= 2 else []


def _overlapping(lines: Sequence[Sequence[Row]]) -> list[Column]:
    """The fullest lines set the columns, so that a heading across two of them does not join them."""
    columns: list[Column] = []
    # The lines that have a text in each column.
    filled: list[set[int]] = []
    for line, phrases in sorted(enumerate(lines), key=lambda pair: -len(pair[1])):
        for phrase in phrases:
            numbers = met(phrase.box, columns)
            lines_met = [other for number in numbers for other in filled[number]]
            if len(set(lines_met)) < len(lines_met):
                continue
            start = numbers[0] if numbers else bisect(columns, (phrase.box.left, phrase.box.right))
            place = slice(start, start + len(numbers))
            edges = [phrase.box.left, phrase.box.right, *(edge for column in columns[place] for edge in column)]
            columns[place] = [(min(edges), max(edges))]
            filled[place] = [{line, *lines_met}]
    return columns


def _joined(stacks: Sequence[_Stack]) -> Columns:
    best, *others = sorted(reading for side in (1, -1) for reading in _best_readings(stacks, side))
    as_good = [other.joined for other in others if other.oddness - best.oddness < _DOUBT]
    certain = best.joined.intersection(*as_good)
    edges: list[Column] = []
    for number, stack in enumerate(stacks):
        edges.append((edges.pop()[0], stack.edges[1]) if number - 1 in certain else stack.edges)
    return Columns(edges, is_unclear=certain != best.joined)


def _best_readings(stacks: Sequence[_Stack], usual_side: int) -> list[_Reading]:
    """The two least odd ones, for a table that has most headings on this side of their values."""
    whole = [stack for stack in stacks if stack.has_heading and stack.has_values]
    # Then no heading has values to its left.
    are_most_whole = 2 * len(whole) >= sum(stack.has_heading for stack in stacks)
    are_headings_left = are_most_whole and all(stack.is_flush_left for stack in whole)
    before_last: list[_Reading] = []
    last = [_Reading(0, frozenset())]
    for number, stack in enumerate(stacks):
        readings = [_Reading(oddness + _oddness_alone(stack, number), joined) for oddness, joined in last]
        if number and (added := _oddness_together(stacks[number - 1], stack, usual_side)) is not None:
            added += _AGAINST_ALIGNMENT if are_headings_left and stack.has_heading else 0
            readings += [_Reading(oddness + added, joined | {number - 1}) for oddness, joined in before_last]
        before_last, last = last, sorted(readings)[:2]
    return last


def _oddness_alone(stack: _Stack, number: int) -> float:
    if not stack.has_heading:
        return _VALUES_WITHOUT_HEADING if number else _EMPTY_CORNER
    return 0 if stack.has_values else _HEADING_WITHOUT_VALUES


def _oddness_together(left: _Stack, right: _Stack, usual_side: int) -> float | None:
    """None unless one has only a heading, and the other only values."""
    if not left.has_values and not right.has_heading:
        values, side = right, -1
    elif not left.has_heading and not right.has_values:
        values, side = left, 1
    else:
        return None
    if values.side_of_heading:
        return 0 if values.side_of_heading == side else _AGAINST_ALIGNMENT
    return 0 if side == usual_side else _UNLIKE_OTHER_COLUMNS
