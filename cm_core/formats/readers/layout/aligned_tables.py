"""Finds tables by the way their values line up."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from statistics import median

from cm_core.formats.readers.content.blocks import Block, Cell, Paragraph, Table, paragraph
from cm_core.formats.readers.layout import headings, paragraphs, spanning_cells
from cm_core.formats.readers.layout.hyphens import Hyphens
from cm_core.formats.readers.layout.items import Box, Word, around
from cm_core.formats.readers.layout.rows import Row
from cm_core.formats.readers.layout.spanning_cells import Column, Entry, Grid
from cm_core.formats.readers.layout.table_runs import FARTHEST_LINE_OF_A_CELL, runs_on

# In multiples of the font's size.
_WIDEST_STRETCHED_GAP = 3
_MOST_SPANNING_SHARE = 0.25

_UNCLEAR = "[In this table, it is not clear whether values without a heading belong to the one on the left or right.]"


def blocks(rows: Sequence[Row], hyphens: Hyphens, level_rules: Sequence[Box]) -> list[Block]:
    """The table, after a warning if it needs one. Nothing if the gaps in the rows do not line up after all."""
    columns, is_unclear = headings.columns_of(rows)
    if not (table := _table(rows, columns, hyphens, level_rules)):
        return []
    return [paragraph(_UNCLEAR), table] if is_unclear else [table]


def _table(
    rows: Sequence[Row], columns: Sequence[Column], hyphens: Hyphens, level_rules: Sequence[Box]
) -> Table | None:
    if len(columns) < 2 or any(word.is_field for word in rows[0].words):
        # A form has no header, and reads well line by line.
        return None
    if _is_justified_text(rows):
        return None
    grid = [_cells(row, columns) for row in rows]
    headings.spread(grid[0], rows, columns)
    cells = [cell for row in grid for cell in row]
    if sum(len(cell.columns) > 1 for cell in cells) > _MOST_SPANNING_SHARE * len(cells):
        return None
    if len(columns) == 2 and all(row[0].lines[0].text.endswith(":") for row in grid if len(row) == 2):
        # Labels with their values read well as lines, and have no header.
        return None
    if len(columns) == 2 and all(paragraphs.starts_item(row) for row in rows if len(row.phrases) == 2):
        return None
    joined = spanning_cells.by_rules(grid, columns, level_rules)
    joined = joined or _with_wrapped_lines_joined(spanning_cells.with_centred_cells(grid), columns)
    return Table(list(_finished(joined, len(columns), hyphens)))


def _is_justified_text(rows: Sequence[Row]) -> bool:
    """Lines with long words are stretched until they have wide gaps, but those do not line up."""
    frame = around(row.box for row in rows)
    if any(frame.width - row.box.width > 0.3 * row.size for row in rows):
        return False
    gaps = [(before.box.right, after.box.left) for row in rows for before, after in pairwise(row.phrases)]
    if any(right - left > _WIDEST_STRETCHED_GAP * rows[0].size for left, right in gaps):
        return False
    edges = [round(edge) for gap in gaps for edge in gap]
    return len(set(edges)) > 0.8 * len(edges) and any(" " in phrase.text for row in rows for phrase in row.phrases)


def _met(phrase: Row, columns: Sequence[Column]) -> list[int]:
    return headings.met(phrase.box, columns)


def _cells(row: Row, columns: Sequence[Column]) -> list[Entry]:
    cells: list[Entry] = []
    for phrase in row.phrases:
        for part in _cut_at_columns(phrase, columns):
            met = _met(part, columns) or _on_both_sides(part, columns)
            if cells and cells[-1].columns.start < met[0] < cells[-1].columns.stop:
                # The text before only juts into this column.
                cells[-1].columns = range(cells[-1].columns.start, met[0])
            elif cells and met[0] < cells[-1].columns.stop:
                before = cells.pop()
                part = Row([*before.lines[0].words, *part.words])
                met = [before.columns.start, max(met[-1], before.columns[-1])]
            cells.append(Entry(range(met[0], met[-1] + 1), [part]))
    return cells


def _on_both_sides(phrase: Row, columns: Sequence[Column]) -> list[int]:
    following = sum(right < phrase.box.left for _, right in columns)
    return [max(following - 1, 0), min(following, len(columns) - 1)]


def _cut_at_columns(phrase: Row, columns: Sequence[Column]) -> list[Row]:
    """A long value may come closer to the next one than a column's usual gap."""
    met = _met(phrase, columns)
    if len(met) < 2:
        return [phrase]
    groups: list[list[Word]] = [[phrase.words[0]]]
    for before, word in pairwise(phrase.words):
        is_wide = word.box.left - before.box.right > 0.4 * word.size
        is_at_start = any(abs(word.box.left - columns[number][0]) < 0.05 * word.size for number in met[1:])
        is_between = _met(Row([before]), columns) != _met(Row([word]), columns)
        if is_at_start or (is_wide and is_between):
            groups.append([])
        groups[-1].append(word)
    return [Row(group) for group in groups]


def _with_wrapped_lines_joined(grid: Grid, columns: Sequence[Column]) -> Grid:
    steps = [_step(above, row) for above, row in pairwise(grid)]
    full_steps = [step for step, row in zip(steps, grid[1:], strict=True) if row[0].columns.start == 0 and row[1:]]
    usual_step = median(full_steps or steps)
    joined = [grid[0]]
    for step, row in zip(steps, grid[1:], strict=True):
        above = {cell.columns: cell for cell in joined[-1]}
        is_closer = step < 0.85 * usual_step
        is_sparser = len(row) < len(above)
        may_continue = step <= FARTHEST_LINE_OF_A_CELL and all(cell.columns in above for cell in row)
        # A heading above the others is more likely over a group, unless its wording runs on.
        pairs = [(above[cell.columns].lines[-1], cell.lines[0]) for cell in row if cell.columns in above]
        may_have_begun = (len(joined) > 1 or any(runs_on(*pair) for pair in pairs)) and step <= FARTHEST_LINE_OF_A_CELL
        if may_continue and (is_closer or is_sparser) and _continues(row, above, columns, is_closer):
            for cell in row:
                above[cell.columns].lines += cell.lines
            for cell in above.values():
                # It stood between two lines of one row.
                cell.rows = 1
        elif may_have_begun and _began_above(row, above, columns, is_closer):
            for cell in row:
                cell.lines[:0] = above[cell.columns].lines if cell.columns in above else []
            joined[-1] = row
        else:
            joined.append(row)
    return joined


def _began_above(row: Sequence[Entry], above: dict[range, Entry], columns: Sequence[Column], is_closer: bool) -> bool:
    """Where cells are aligned at the middle or the foot, a long text begins before the rest of its row."""
    continuing = [cell for cell in row if cell.columns in above]
    return len(continuing) == len(above) < len(row) and _continues(continuing, above, columns, is_closer)


def _step(above: Sequence[Entry], row: Sequence[Entry]) -> float:
    before, line = (min(cells, key=lambda cell: cell.middle).lines[0] for cells in (above, row))
    return (line.baseline - before.baseline) / line.size


def _continues(row: Sequence[Entry], above: dict[range, Entry], columns: Sequence[Column], is_closer: bool) -> bool:
    """Whether each text is in a new line only because the line above had no room for it."""
    for cell in row:
        last, line = above[cell.columns].lines[-1], cell.lines[0]
        room = columns[cell.columns[-1]][1] - columns[cell.columns[0]][0] - last.box.width
        is_running_text = last.text.count(" ") >= 2 and runs_on(last, line)
        are_two_values = line.text[:1].isdigit() and last.text[:1].isdigit()
        may_be_text = is_closer and not are_two_values and (" " in last.text or line.text[:1].islower())
        if room > line.words[0].box.width + line.size or not (may_be_text or is_running_text):
            return False
    return True


def _finished(grid: Grid, width: int, hyphens: Hyphens) -> Iterator[list[Cell]]:
    # The places that a cell reaches into, as row and column.
    covered: set[tuple[int, int]] = set()
    for number, row in enumerate(grid):
        starting = {entry.columns.start: entry for entry in row}
        cells = []
        for column in range(width):
            if entry := starting.get(column):
                text = Paragraph(paragraphs.joined(entry.lines, hyphens))
                cells.append(Cell([text], entry.rows, len(entry.columns)))
                covered.update(product(range(number, number + entry.rows), entry.columns))
            elif (number, column) not in covered:
                cells.append(Cell([]))
        yield cells
