"""Makes a table of the lines that are drawn around its cells."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from cm_core.formats.readers.content.blocks import Block, Cell, Table
from cm_core.formats.readers.layout.columns import Item
from cm_core.formats.readers.layout.items import Box, Word, around
from cm_core.formats.readers.layout.rows import Row, rows_of

# Lines that are closer than this many points are one, such as the two of a double rule.
SAME_LINE = 3.5
_MOST_CELLS = 20_000

_Place = tuple[int, int]


@dataclass(frozen=True)
class _Area:
    rows: range
    columns: range


class _Lines:
    """The lines that run in one direction."""

    def __init__(self, lines: Sequence[tuple[float, float, float]], edges: tuple[float, float]) -> None:
        """Each line is its position, its start and its end. The edges count even where nothing is drawn."""
        self.positions: list[float] = []
        for position in sorted([*edges, *(line[0] for line in lines)]):
            if not self.positions or position - self.positions[-1] > SAME_LINE:
                self.positions.append(position)
        self._stretches: dict[int, list[tuple[float, float]]] = defaultdict(list)
        for position, start, end in lines:
            self._stretches[bisect_right(self.positions, position) - 1].append((start, end))

    def __len__(self) -> int:
        """The number of spaces between the lines."""
        return len(self.positions) - 1

    def space_of(self, position: float) -> int:
        return min(max(bisect_right(self.positions, position) - 1, 0), len(self) - 1)

    def middle_of(self, space: int) -> float:
        return (self.positions[space] + self.positions[space + 1]) / 2

    def is_drawn(self, number: int, at: float) -> bool:
        return any(start - 1 <= at <= end + 1 for start, end in self._stretches[number])


def table(rules: Sequence[Box], items: Sequence[Item], read: Callable[[Sequence[Item]], list[Block]]) -> Table | None:
    """The table that these connected rules make of the items within them, or None if they are only a frame."""
    frame = around(rules)
    level = [(rule.centre[1], rule.left, rule.right) for rule in rules if rule.width >= rule.height]
    upright = [(rule.centre[0], rule.top, rule.bottom) for rule in rules if rule.width < rule.height]
    across = _Lines(level, (frame.top, frame.bottom))
    down = _Lines(upright, (frame.left, frame.right))
    if len(across) < 2 or len(down) < 2 or len(across) * len(down) > _MOST_CELLS:
        return None

    areas = _areas(across, down)
    contents: dict[_Area, list[Item]] = {area: [] for area in areas.values()}
    for item in items:
        x, y = item.box.centre
        contents[areas[across.space_of(y), down.space_of(x)]].append(item)
    filled = [area for area, content in contents.items() if content]
    if len({area.rows.start for area in filled}) < 2 or len({area.columns.start for area in filled}) < 2:
        return None
    if any(map(_has_columns_of_its_own, contents.values())):
        return None

    contents = dict(part for area, content in contents.items() for part in _by_column(area, content, down))
    contents = dict(part for area, content in contents.items() for part in _by_row(area, content, across))
    rows: list[list[_Area]] = [[] for _ in range(len(across))]
    for area in sorted(contents, key=lambda area: area.columns.start):
        rows[area.rows.start].append(area)
    if len(rows) <= 3 and any(_holds_several_rows([contents[area] for area in row]) for row in rows):
        return Table([cells for row in rows for cells in _line_by_line(row, contents, read)])
    return Table([[Cell(read(contents[area]), len(area.rows), len(area.columns)) for area in row] for row in rows])


def _areas(across: _Lines, down: _Lines) -> dict[_Place, _Area]:
    """The cell of each place in the grid. A cell reaches as far as no line is drawn."""
    areas: dict[_Place, _Area] = {}
    for row in range(len(across)):
        for column in range(len(down)):
            if (row, column) in areas:
                continue
            right = column + 1
            while right < len(down) and (row, right) not in areas and not down.is_drawn(right, across.middle_of(row)):
                right += 1
            middles = [down.middle_of(spanned) for spanned in range(column, right)]
            bottom = row + 1
            while bottom < len(across) and not any(across.is_drawn(bottom, middle) for middle in middles):
                bottom += 1
            area = _Area(range(row, bottom), range(column, right))
            areas |= {(inner_row, inner_column): area for inner_row in area.rows for inner_column in area.columns}
    return areas


def _by_column(area: _Area, items: list[Item], down: _Lines) -> list[tuple[_Area, list[Item]]]:
    """A row that is drawn without the rules between its cells still has cells, if each text keeps to its column."""
    if len(area.columns) == 1:
        return [(area, items)]
    boxes = [phrase.box for line in _lines(items) for phrase in line.phrases]
    spaces = [(down.space_of(box.left + 1), down.space_of(box.right - 1)) for box in boxes]
    if len(set(spaces)) < 2 or any(first != last for first, last in spaces):
        return [(area, items)]
    by_column: dict[int, list[Item]] = defaultdict(list)
    for item in items:
        by_column[down.space_of(item.box.centre[0])].append(item)
    return [(_Area(area.rows, range(column, column + 1)), by_column[column]) for column in area.columns]


def _by_row(area: _Area, items: list[Item], across: _Lines) -> list[tuple[_Area, list[Item]]]:
    """Likewise a column that has numbers in several rows. In a scan, its rules may be too faint to be found."""
    if len(area.rows) == 1:
        return [(area, items)]
    by_row: dict[int, list[Item]] = defaultdict(list)
    for item in items:
        by_row[across.space_of(item.box.centre[1])].append(item)
    numbers = sum(not any(map(str.isalpha, line.text)) for line in _lines(items))
    if len(by_row) < 2 or numbers < max(len(by_row) - 1, 2):
        return [(area, items)]
    return [(_Area(range(row, row + 1), area.columns), by_row[row]) for row in area.rows]


def _lines(items: Iterable[Item]) -> list[Row]:
    return rows_of(item for item in items if isinstance(item, Word))


def _has_columns_of_its_own(items: Sequence[Item]) -> bool:
    """Then the rules are only some of the table's, and the way its values line up says more."""
    lines = _lines(items)
    with_gaps = 0
    for line in lines:
        phrases = [phrase for phrase in line.phrases if len(phrase.text) > 2 or phrase.text.isdigit()]
        with_gaps += any(after.box.left - before.box.right > 2 * line.size for before, after in pairwise(phrases))
    return with_gaps >= 2 and 2 * with_gaps >= len(lines)


def _holds_several_rows(cells: Sequence[Sequence[Item]]) -> bool:
    """Whether no rule is drawn between a table's rows, as below the header of many an invoice."""
    columns = [lines for lines in map(_lines, cells) if len(lines) > 1]
    has_numbers = any(all(not any(map(str.isalpha, line.text[:-3])) for line in lines) for lines in columns)
    has_short_values = all(line.text.count(" ") < 2 for lines in columns for line in lines)
    return len(columns) > 1 and (has_numbers or (has_short_values and len(columns[0]) > 2))


def _line_by_line(
    row: Sequence[_Area], contents: dict[_Area, list[Item]], read: Callable[[Sequence[Item]], list[Block]]
) -> list[list[Cell]]:
    items = [item for area in row for item in contents[area]]
    groups: list[Sequence[Item]] = [items]
    if _holds_several_rows([contents[area] for area in row]):
        groups = [line.words for line in _lines(items)]
        groups += [[item] for item in items if not isinstance(item, Word)]
    area_of = {id(item): area for area in row for item in contents[area]}
    rows = []
    for group in groups:
        cells = []
        for area in row:
            cells.append(Cell(read([item for item in group if area_of[id(item)] is area]), columns=len(area.columns)))
        rows.append(cells)
    return rows
