"""Finds tables by the way their values line up."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from statistics import median

from cm_core.formats.readers.content.blocks import Cell, Paragraph, Table
from cm_core.formats.readers.layout import paragraphs, spanning_cells
from cm_core.formats.readers.layout.hyphens import Hyphens
from cm_core.formats.readers.layout.items import Box, Word, around
from cm_core.formats.readers.layout.rows import Row
from cm_core.formats.readers.layout.spanning_cells import Column, Entry, Grid

# Distances between baselines, in multiples of the font's size.
_FARTHEST_ROW = 4.5
_ROOMY_ROW = 1.8
_FARTHEST_LINE_OF_A_CELL = 1.4
_WIDEST_STRETCHED_GAP = 3
_MOST_SPANNING_SHARE = 0.25


def runs(rows: Sequence[Row]) -> Iterator[tuple[Sequence[Row], bool]]:
    """All rows in groups, each with whether it may be a table."""
    done = 0
    number = 0
    while number < len(rows):
        stop = _end_of_table(rows, number)
        if stop - number < 2:
            number += 1
            continue
        yield rows[done:number], False
        yield rows[number:stop], True
        done = number = stop
    yield rows[done:], False


def table(rows: Sequence[Row], hyphens: Hyphens, level_rules: Sequence[Box]) -> Table | None:
    """None if the gaps in the rows do not line up after all."""
    columns = _columns(rows)
    if len(columns) < 2 or any(word.is_field for word in rows[0].words):
        # A form has no header, and reads well line by line.
        return None
    if _is_justified_text(rows):
        return None
    grid = [_cells(row, columns) for row in rows]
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


def _has_cells(row: Row) -> bool:
    phrases = row.phrases
    return len(phrases) > 2 or (len(phrases) == 2 and not paragraphs.is_label(phrases[0].text))


def _end_of_table(rows: Sequence[Row], start: int) -> int:
    if not _has_cells(rows[start]):
        return start
    fullest = latest = rows[start]
    stop = start + 1
    longest_step = 0.0
    shortest_step = _ROOMY_ROW
    is_set_off = False
    for number in range(start + 1, len(rows)):
        row = rows[number]
        step = (row.baseline - rows[number - 1].baseline) / min(row.size, rows[number - 1].size)
        is_set_off |= step > 1.7 * shortest_step
        if step > _FARTHEST_ROW or (is_set_off and not _lines_up(row, [*fullest.phrases, *latest.phrases])):
            break
        if _has_cells(row):
            stop = number + 1
            latest = row
            fullest = max(row, fullest, key=lambda row: len(row.phrases))
            is_set_off = False
        elif row.box.left < fullest.phrases[0].box.right and row.box.right > fullest.phrases[1].box.left:
            break
        elif stop == number and _may_be_last_row(row, fullest, step, longest_step):
            stop = number + 1
        elif row.size > 1.15 * fullest.size:
            break
        longest_step = max(longest_step, step)
        shortest_step = min(shortest_step, max(step, 1.1))
    return stop if sum(map(_has_cells, rows[start:stop])) >= 2 else start


def _lines_up(row: Row, earlier: Sequence[Row]) -> bool:
    """Whether the row's values stand flush with earlier ones, or centred below them. Only the first may be indented."""

    def is_flush(box: Box) -> bool:
        for other in (phrase.box for phrase in earlier):
            offsets = (box.left - other.left, box.right - other.right, box.centre[0] - other.centre[0])
            if min(map(abs, offsets)) < row.size:
                return True
        return False

    is_in_first_column = row.box.left < earlier[0].box.right
    return all(is_flush(phrase.box) for phrase in row.phrases[1 if is_in_first_column else 0 :])


def _may_be_last_row(row: Row, fullest: Row, step: float, longest_step: float) -> bool:
    """A value alone in a later column, such as a total or the rest of a cell's text."""
    return row.box.left > fullest.phrases[0].box.right and step <= max(1.1 * longest_step, _FARTHEST_LINE_OF_A_CELL)


def _columns(rows: Sequence[Row]) -> list[Column]:
    """The fullest rows set the columns, so that a heading across two of them does not join them."""
    columns: list[Column] = []
    for row in sorted(rows, key=lambda row: -len(row.phrases)):
        for phrase in row.phrases:
            met = _met(phrase, columns)
            if not met:
                columns = sorted([*columns, (phrase.box.left, phrase.box.right)])
            elif len(met) == 1:
                left, right = columns[met[0]]
                columns[met[0]] = (min(left, phrase.box.left), max(right, phrase.box.right))
    return _with_headings_over_their_values(columns, rows)


def _met(phrase: Row, columns: Sequence[Column]) -> list[int]:
    box = phrase.box
    return [number for number, (left, right) in enumerate(columns) if left <= box.right and box.left <= right]


def _with_headings_over_their_values(columns: list[Column], rows: Sequence[Row]) -> list[Column]:
    """A heading at the left of its column need not overlap the numbers at the right."""
    headed = {number for phrase in rows[0].phrases for number in _met(phrase, columns)}
    values = [_met(phrase, columns) for row in rows[1:] for phrase in row.phrases]
    # A long text runs on below the next heading, and is no value of that.
    filled = {met[0] for met in values if met}
    joined = dict(enumerate(columns))
    for number in sorted(headed - filled):
        neighbours = [other for other in (number + 1, number - 1) if other in joined and other not in headed]
        if neighbours:
            edges = (*joined.pop(neighbours[0]), *joined[number])
            joined[number] = (min(edges), max(edges))
    return sorted(joined.values())


def _cells(row: Row, columns: Sequence[Column]) -> list[Entry]:
    cells: list[Entry] = []
    for phrase in row.phrases:
        for part in _cut_at_columns(phrase, columns):
            met = _met(part, columns) or [max(sum(right < part.box.left for _, right in columns) - 1, 0)]
            if cells and cells[-1].columns.start < met[0] < cells[-1].columns.stop:
                # The text before only juts into this column.
                cells[-1].columns = range(cells[-1].columns.start, met[0])
            elif cells and met[0] < cells[-1].columns.stop:
                before = cells.pop()
                part = Row([*before.lines[0].words, *part.words])
                met = [before.columns.start, max(met[-1], before.columns[-1])]
            cells.append(Entry(range(met[0], met[-1] + 1), [part]))
    return cells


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
        may_continue = step <= _FARTHEST_LINE_OF_A_CELL and all(cell.columns in above for cell in row)
        if may_continue and (is_closer or is_sparser) and _continues(row, above, columns, is_closer):
            for cell in row:
                above[cell.columns].lines += cell.lines
            for cell in above.values():
                # It stood between two lines of one row.
                cell.rows = 1
        elif len(joined) > 1 and step <= _FARTHEST_LINE_OF_A_CELL and _began_above(row, above, columns, is_closer):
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
        is_running_text = last.text.count(" ") >= 2 and line.text[:1].islower()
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
