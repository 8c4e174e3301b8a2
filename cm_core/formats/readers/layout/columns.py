"""Cuts a page into its columns of running text, and leaves the columns of a table together."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from cm_core.formats.readers.layout.items import Box, Placed, Word
from cm_core.formats.readers.layout.rows import WIDE_GAP, Row, rows_of

Item = Word | Placed

_LEAST_LINES = 2
_MOST_CUTS = 8
# In characters.
_LONGEST_CELL = 60
_MOST_GUTTERS_TRIED = 12
# Heights of empty strips across the page, in multiples of the font's size.
_ENDS_COLUMNS = 3.5
_SETS_OFF_A_HEADER = 1.8
_SETS_OFF_A_PARAGRAPH = 0.7


@dataclass(frozen=True)
class _Strip:
    """A row of words, or something that is placed."""

    box: Box
    items: Sequence[Item]
    # The stretches from left to right that have nothing in them.
    free: list[tuple[float, float]]


@dataclass(frozen=True)
class _Gutter:
    left: float
    right: float
    strips: range

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2


def in_reading_order(items: Sequence[Item], cuts_left: int = _MOST_CUTS) -> Iterator[Sequence[Item]]:
    """The regions that are read from top to bottom."""
    words = [item for item in items if isinstance(item, Word)]
    if not words or not cuts_left:
        yield items
        return
    size = median(word.size for word in words)
    strips = _strips(items, size)
    gutters = sorted(_gutters(strips, size), key=lambda gutter: (-len(gutter.strips), gutter.left))
    for gutter in gutters[:_MOST_GUTTERS_TRIED]:
        beside = _without_header_and_footer(strips, gutter, size)
        left, right = _sides(strips[beside.start : beside.stop], gutter.middle)
        if _are_columns(left, right):
            for region in (_items(strips[: beside.start]), left, right, _items(strips[beside.stop :])):
                yield from in_reading_order(region, cuts_left - 1)
            return
    yield items


def _strips(items: Sequence[Item], size: float) -> list[_Strip]:
    rows = rows_of(item for item in items if isinstance(item, Word))
    strips = [_Strip(row.box, row.words, _free(row.words, size)) for row in rows]
    strips += [_Strip(item.box, [item], _free([item], size)) for item in items if isinstance(item, Placed)]
    return sorted(strips, key=lambda strip: strip.box.top)


def _free(items: Sequence[Item], size: float) -> list[tuple[float, float]]:
    stretches = []
    edge = -math.inf
    for item in items:
        if item.box.left - edge >= WIDE_GAP * size:
            stretches.append((edge, item.box.left))
        edge = max(edge, item.box.right)
    return [*stretches, (edge, math.inf)]


def _gutters(strips: Sequence[_Strip], size: float) -> Iterator[_Gutter]:
    """The empty stretches that run down through several strips, with something on both sides."""
    for section in _sections(strips, size):
        # Each stretch that is still open, and the strip at which it began.
        running: dict[tuple[float, float], int] = {}
        for number in (*section, section.stop):
            free = strips[number].free if number in section else []
            continuing: dict[tuple[float, float], int] = {}
            for (left, right), start in running.items():
                overlaps = [(max(left, begin), min(right, end)) for begin, end in free if begin < right and end > left]
                overlaps = [(begin, end) for begin, end in overlaps if end - begin >= WIDE_GAP * size]
                for overlap in overlaps:
                    continuing.setdefault(overlap, start)
                if not overlaps and math.isfinite(right - left) and number - start >= _LEAST_LINES:
                    yield _Gutter(left, right, range(_first_free(strips, section, start, (left + right) / 2), number))
            for begin, end in free:
                if not any(begin <= left and right <= end for left, right in continuing):
                    continuing[begin, end] = number
            running = continuing


def _sections(strips: Sequence[_Strip], size: float) -> Iterator[range]:
    start = 0
    bottom = strips[0].box.bottom
    for number, strip in enumerate(strips):
        if strip.box.top - bottom > _ENDS_COLUMNS * size:
            yield range(start, number)
            start = number
        bottom = max(bottom, strip.box.bottom)
    yield range(start, len(strips))


def _first_free(strips: Sequence[_Strip], section: range, start: int, middle: float) -> int:
    while start > section.start and any(left < middle < right for left, right in strips[start - 1].free):
        start -= 1
    return start


def _without_header_and_footer(strips: Sequence[_Strip], gutter: _Gutter, size: float) -> range:
    def gap_above(number: int) -> float:
        return (strips[number].box.top - strips[number - 1].box.bottom) / size

    start, stop = gutter.strips.start, gutter.strips.stop
    if start == 0 and gap_above(1) > _SETS_OFF_A_HEADER:
        start += 1
    if stop == len(strips) and gap_above(stop - 1) > _SETS_OFF_A_HEADER:
        stop -= 1

    # A short line below the columns seems to be the end of the left one, but the file has it after the right one.
    last_on_right = None
    end = stop
    for number in range(start, stop):
        left, right = _sides([strips[number]], gutter.middle)
        if right:
            last_on_right = max(_orders(right), default=last_on_right)
            end = stop
        elif (
            last_on_right
            and gap_above(number) > _SETS_OFF_A_PARAGRAPH
            and min(_orders(left), default=0) > last_on_right
        ):
            end = min(end, number)
    return range(start, end)


def _orders(items: Sequence[Item]) -> list[int]:
    return [item.order for item in items if isinstance(item, Word)]


def _items(strips: Sequence[_Strip]) -> list[Item]:
    return [item for strip in strips for item in strip.items]


def _sides(strips: Sequence[_Strip], middle: float) -> tuple[list[Item], list[Item]]:
    items = _items(strips)
    return [item for item in items if item.box.left < middle], [item for item in items if item.box.left >= middle]


def _are_columns(left_items: Sequence[Item], right_items: Sequence[Item]) -> bool:
    """Whether to read one side after the other. A table is read across."""
    left, right = _text_rows(left_items), _text_rows(right_items)
    fewer_lines = min(len(left), len(right))
    if fewer_lines < _LEAST_LINES or _has_one_cell(left, right):
        return False
    crossings = _crossings(left, right)
    is_prose = _has_long_lines(left) and _has_long_lines(right)
    is_flowing = _flows(left) and _flows(right)
    if crossings > max(2, fewer_lines / 8):
        # Some programs write columns line by line. A table whose cells have several lines is written cell by cell.
        return is_prose and is_flowing and fewer_lines > _LEAST_LINES and crossings >= 1.6 * fewer_lines - 1
    if is_prose and (is_flowing or (_is_dense(left) and _is_dense(right))):
        return True
    shared_lines = len(left) + len(right) - len(rows_of(word for row in (*left, *right) for word in row.words))
    if shared_lines:
        shared_lines += _centred_lines(left, right) + _centred_lines(right, left)
    is_beside_running_text = any(_has_long_lines(side) and _flows(side) and _is_dense(side) for side in (left, right))
    return shared_lines < 0.6 * fewer_lines or (is_beside_running_text and fewer_lines > 4)


def _has_one_cell(left: Sequence[Row], right: Sequence[Row]) -> bool:
    """Whether the right side has only a short wrapped text, and the left a table's row at the same height."""
    is_one_text = all(row.text[:1].islower() for row in right[1:])
    if not is_one_text or sum(len(row.text) for row in right) > _LONGEST_CELL:
        return False
    top, bottom = right[0].box.top, right[-1].box.bottom
    return any(len(row.phrases) > 1 and top <= row.box.centre[1] <= bottom for row in left)


def _centred_lines(rows: Sequence[Row], others: Sequence[Row]) -> int:
    """How many stand halfway between two lines of the other side, as in a cell that is as high as both."""
    halfway = [(above.baseline + below.baseline) / 2 for above, below in pairwise(others)]
    return sum(any(abs(row.baseline - middle) < 0.2 * row.size for middle in halfway) for row in rows)


def _text_rows(items: Sequence[Item]) -> list[Row]:
    return rows_of(item for item in items if isinstance(item, Word) and item.text)


def _crossings(left: Sequence[Row], right: Sequence[Row]) -> int:
    """How often the file changes from one side to the other."""
    sides = [(word.order, "left") for row in left for word in row.words]
    sides += [(word.order, "right") for row in right for word in row.words]
    return sum(before[1] != after[1] for before, after in pairwise(sorted(sides)))


def _has_long_lines(rows: Sequence[Row]) -> bool:
    texts = [phrase.text for row in rows for phrase in row.phrases]
    long_texts = [text for text in texts if len(text) >= 16 and (text.count(" ") >= 2 or not text.isascii())]
    return sum(map(len, long_texts)) >= 0.6 * sum(map(len, texts))


def _flows(rows: Sequence[Row]) -> bool:
    """Whether sentences run on from line to line."""
    continued = sum(row.text[:1].islower() and not before.text.endswith(".") for before, row in pairwise(rows))
    return continued >= 0.3 * (len(rows) - 1) and any(". " in row.text + " " or ", " in row.text for row in rows)


def _is_dense(rows: Sequence[Row]) -> bool:
    return median((row.baseline - before.baseline) / row.size for before, row in pairwise(rows)) <= 1.7
