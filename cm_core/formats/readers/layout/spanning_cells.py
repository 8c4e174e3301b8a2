"""Finds the cells that reach over several lines, in a table that has no rules between its columns."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from cm_core.formats.readers.layout.items import Box
from cm_core.formats.readers.layout.rows import Row
from cm_core.formats.readers.layout.ruled_tables import SAME_LINE

# Its left and right edge.
Column = tuple[float, float]


@dataclass
class Entry:
    """The text of one cell."""

    columns: range
    lines: list[Row] = field(default_factory=list)
    rows: int = 1

    @property
    def middle(self) -> float:
        return self.lines[0].box.centre[1]


# The entries of each line, or of each row.
Grid = Sequence[list[Entry]]


def by_rules(grid: Grid, columns: Sequence[Column], rules: Sequence[Box]) -> Grid | None:
    """The rows as the level rules between them show them, or None if not every row has a rule."""
    inner = [rule for rule in rules if grid[0][0].middle < rule.centre[1] < grid[-1][0].middle]
    heights = [_heights(inner, column) for column in columns]
    borders = _distinct([height for of_column in heights for height in of_column])
    bands = [list(lines) for _, lines in groupby(grid, lambda line: bisect(borders, line[0].middle))]
    if len(bands) < 3 or not all(_is_one_row(band, columns) for band in bands):
        return None

    rows: list[list[Entry]] = [[] for _ in range(len(borders) + 1)]
    cells: dict[tuple[int, range], Entry] = {}
    for entry in (entry for line in grid for entry in line):
        spanned = _rows_between_rules(entry, heights[entry.columns.start], borders)
        if (spanned.start, entry.columns) not in cells:
            cells[spanned.start, entry.columns] = Entry(entry.columns, rows=len(spanned))
            rows[spanned.start].append(cells[spanned.start, entry.columns])
        cells[spanned.start, entry.columns].lines += entry.lines
    return [sorted(row, key=lambda entry: entry.columns.start) for row in rows] if _tile(rows) else None


def with_centred_cells(grid: Grid) -> Grid:
    """A text halfway between two rows that both leave its column empty belongs to both."""
    steps = [below[0].middle - above[0].middle for above, below in pairwise(grid) if _taken(above) & _taken(below)]
    joined: list[list[Entry]] = []
    for line, below in zip(grid, [*grid[1:], []], strict=True):
        above = joined[-1] if joined else []
        is_in_gap = _taken(above) & _taken(below) and not _taken(line) & _taken([*above, *below])
        if is_in_gap and below[0].middle - _first(above).middle < 1.25 * min(steps, default=0):
            spanning = [Entry(entry.columns, entry.lines, rows=2) for entry in line]
            joined[-1] = sorted([*above, *spanning], key=lambda entry: entry.columns.start)
        else:
            joined.append(line)
    return joined


def _first(line: Sequence[Entry]) -> Entry:
    return min(line, key=lambda entry: entry.middle)


def _taken(line: Sequence[Entry]) -> set[int]:
    return {column for entry in line for column in entry.columns}


def _heights(rules: Sequence[Box], column: Column) -> list[float]:
    """Of the rules that cross this column."""
    middle = sum(column) / 2
    return _distinct([rule.centre[1] for rule in rules if rule.left <= middle <= rule.right])


def _distinct(heights: Sequence[float]) -> list[float]:
    """From the top. A double rule counts once."""
    ordered = sorted(heights)
    return ordered[:1] + [height for above, height in pairwise(ordered) if height - above > SAME_LINE]


def _rows_between_rules(entry: Entry, heights: Sequence[float], borders: Sequence[float]) -> range:
    """`heights` are the rules in the entry's column, and `borders` those in any."""
    below = bisect(heights, entry.middle)
    start = bisect(borders, heights[below - 1]) if below else 0
    stop = bisect(borders, heights[below]) if below < len(heights) else len(borders) + 1
    return range(start, stop)


def _is_one_row(band: Grid, columns: Sequence[Column]) -> bool:
    """Whether no more than one column has lines that begin for another reason than a lack of room."""
    with_values = 0
    for number, (left, right) in enumerate(columns):
        lines = [entry.lines[0] for line in band for entry in line if entry.columns.start == number]
        if len(lines) > 1 and not any(character.isalpha() for line in lines for character in line.text):
            return False
        with_values += not all(_wraps(before, line, right - left) for before, line in pairwise(lines))
    return with_values <= 1


def _wraps(before: Row, line: Row, width: float) -> bool:
    is_text = " " in before.text and not (before.text[:1].isdigit() and line.text[:1].isdigit())
    return is_text and before.box.width + line.words[0].box.width + line.size > width


def _tile(rows: Grid) -> bool:
    """Whether every row has a cell, and no two cells overlap."""
    places = [
        (number + down, column)
        for number, row in enumerate(rows)
        for entry in row
        for down in range(entry.rows)
        for column in entry.columns
    ]
    return all(rows) and len(places) == len(set(places))
