"""Tells a table's title rows and its header from its data.

No format marks them. Where it is in doubt, a row counts as data: it then stays in its place, and loses nothing.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise, takewhile

# How many of a table's first rows are looked at, and how many of them can be titles.
SAMPLE_ROWS = 50
_MAX_TITLE_ROWS = 20
# So many numbers that count up, as in "Week, 1, 2, 3", are headings.
_MIN_COUNTED_HEADINGS = 3

_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE = re.compile(r"(?:\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:\d\d){1,2})(?:[ T]\d\d?:[\d:.]+Z?)?")
_CURRENCY = r"(?:[$€£¥]|CHF|EUR|USD|GBP)"
_NUMBER = re.compile(rf"[-−+(]?(?:{_CURRENCY}\s?)?[-(]?[.,]?\d[\d.,:'’\s]*(?:[Ee][+-]?\d+)?(?:%|{_CURRENCY})?\)?")


@dataclass(frozen=True)
class Row:
    # The cells that are not empty, by column.
    cells: Mapping[int, str]
    # Whether an empty row follows it.
    is_set_apart: bool = False
    # Whether its first cell is merged with those to its right, or with the row below.
    spans_columns: bool = False
    spans_rows: bool = False

    @property
    def texts(self) -> list[str]:
        return [self.cells[column] for column in sorted(self.cells)]


@dataclass(frozen=True)
class Top:
    title_rows: int
    has_header: bool


class _Shape(Enum):
    TEXT = auto()
    NUMBER = auto()
    YEAR = auto()
    DATE = auto()


def find(rows: Sequence[Row]) -> Top:
    widest = max(rows, key=lambda row: len(row.cells))
    candidates = list(takewhile(lambda row: _may_be_title(row, widest), rows))
    if len(candidates) > _MAX_TITLE_ROWS or _start_a_list(candidates, rows):
        candidates = _set_apart(candidates)
    if not _is_data(rows[len(candidates) :]):
        return Top(len(candidates), has_header=True)

    # No header follows, so the short rows may just as well be data with empty cells.
    titles = len(_set_apart(candidates))
    is_short = titles < len(candidates) and len(rows[titles].cells) == 1
    return Top(titles, has_header=not is_short and not _is_data(rows[titles:]))


def _may_be_title(row: Row, widest: Row) -> bool:
    """Whether it has one cell, or is a label with its value, such as "As of:" and a date."""
    texts = row.texts
    if len(texts) >= len(widest.cells) or row.spans_rows:
        return False
    if len(texts) == 1:
        return not _heads_columns(row, widest)
    if texts[0].endswith(":"):
        return True
    return len(texts) == 2 and _shape(texts[0]) is _Shape.TEXT and _shape(texts[1]) is _Shape.DATE


def _heads_columns(row: Row, widest: Row) -> bool:
    """Whether the row's one cell stands, beside an empty corner, above all the other columns."""
    others = sorted(widest.cells)[1:]
    if min(row.cells) != others[0] or (row.is_set_apart and row.spans_columns):
        return False
    return len(others) == 1 or row.spans_columns


def _start_a_list(candidates: list[Row], rows: Sequence[Row]) -> bool:
    """Whether the short rows go on below the first wider one, which is then only an entry with a remark."""
    below = rows[len(candidates) + 1 :]
    short_rows = sum(len(row.cells) == 1 for row in below)
    return len(candidates) > 1 and 2 * short_rows >= len(below)


def _set_apart(candidates: list[Row]) -> list[Row]:
    """Those that are titles beyond doubt."""
    for count in range(len(candidates), 0, -1):
        last = candidates[count - 1]
        if last.is_set_apart or last.spans_columns:
            return candidates[:count]
    return []


def _is_data(rows: Sequence[Row]) -> bool:
    """Whether the first row has numbers or dates where the others do, and no heading above any of theirs."""
    first, *others = rows
    if others and first.texts[0].endswith(":") and others[0].texts[0].endswith(":"):
        # A form, whose labels are on the left.
        return True
    if _counts_up(first.texts[1:]) and _shape(first.texts[0]) is _Shape.TEXT:
        return False
    if any(min(row.cells) < min(first.cells) for row in others) and len(first.cells) + 1 == len(others[0].cells):
        # An empty corner.
        return False
    is_alike = False
    for column, text in first.cells.items():
        shape = _shape(text)
        below = Counter(_shape(row.cells[column]) for row in others if column in row.cells)
        usual = below.most_common(1)[0][0] if below else _Shape.TEXT
        if usual is _Shape.TEXT:
            continue
        if shape is not usual and (shape, usual) != (_Shape.NUMBER, _Shape.YEAR):
            return False
        is_alike = True
    return is_alike


def _counts_up(texts: list[str]) -> bool:
    if len(texts) < _MIN_COUNTED_HEADINGS or not all(text.isdecimal() and len(text) <= 4 for text in texts):
        return False
    return all(int(right) == int(left) + 1 for left, right in pairwise(texts))


def _shape(markdown: str) -> _Shape:
    text = markdown.strip("~")
    if _YEAR.fullmatch(text):
        return _Shape.YEAR
    if _DATE.fullmatch(text):
        return _Shape.DATE
    return _Shape.NUMBER if _NUMBER.fullmatch(text) else _Shape.TEXT
