"""Finds where a table without a grid begins and ends."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from cm_core.formats.readers.layout import paragraphs
from cm_core.formats.readers.layout.rows import Row

# Distances between baselines, in multiples of the font's size.
_FARTHEST_ROW = 4.5
_ROOMY_ROW = 1.8
FARTHEST_LINE_OF_A_CELL = 1.4
_LEAST_STEP_OF_A_LINE = 0.9
_FARTHEST_FROM_HEADER = 3
# How far an edge may be off, likewise.
_EXACTLY = 0.3
_ROUGHLY = 1
_DEEPEST_INDENT = 4
# In multiples of the distance between the rows around it.
_WIDE_STEP = 1.4
_ROWS_TO_COMPARE = 8
_NEVER_LAST = frozenset(("the", "of", "and", "or", "for", "with", "der", "die", "das", "des", "und", "für", "von"))


def runs(rows: Sequence[Row]) -> Iterator[tuple[Sequence[Row], bool]]:
    """All rows in groups, each with whether it may be a table."""
    done = 0
    number = 0
    while number < len(rows):
        stop = _end_of_table(rows, number)
        if stop - number < 2:
            number += 1
            continue
        if number > done and _begins_a_heading(rows[number - 1], rows[number : number + 2]):
            number -= 1
        yield rows[done:number], False
        yield rows[number:stop], True
        done = number = stop
    yield rows[done:], False


def _begins_a_heading(line: Row, header: Sequence[Row]) -> bool:
    """Where headings are aligned at the middle or the foot, a long one begins above the others."""
    if len(line.phrases) > 1 or line.box.left <= header[0].phrases[0].box.right:
        return False
    step = _step_between(line, header[0])
    below = [phrase for phrase in header[0].phrases if _is_over(phrase, line)]
    if not below:
        return step < _LEAST_STEP_OF_A_LINE
    return len(below) == 1 and step <= FARTHEST_LINE_OF_A_CELL and runs_on(line, below[0])


def runs_on(before: Row, line: Row) -> bool:
    """Whether the wording shows that a sentence goes on in this line."""
    return line.text[:1].islower() or before.words[-1].text in _NEVER_LAST


def _has_cells(row: Row) -> bool:
    phrases = row.phrases
    return len(phrases) > 2 or (len(phrases) == 2 and not paragraphs.is_label(phrases[0].text))


def _end_of_table(rows: Sequence[Row], start: int) -> int:
    if not _has_cells(rows[start]):
        return start
    fullest = rows[start]
    stop = start + 1
    longest_step = 0.0
    shortest_step = _ROOMY_ROW
    is_set_off = False
    for number in range(start + 1, len(rows)):
        row = rows[number]
        step = _step_between(rows[number - 1], row)
        is_set_off |= step > 1.7 * shortest_step
        if step > _FARTHEST_ROW or (is_set_off and not _goes_on(rows[start:number], row, step, longest_step)):
            break
        if step > _WIDE_STEP * shortest_step and _starts_another(rows, start, number):
            break
        if _has_cells(row):
            stop = number + 1
            fullest = max(row, fullest, key=lambda row: len(row.phrases))
            is_set_off = False
        elif row.box.left < fullest.phrases[0].box.right and row.box.right > fullest.phrases[1].box.left:
            break
        elif _is_part(row, rows[start:number], fullest, number - stop, longest_step):
            stop = number + 1
        elif row.size > 1.15 * fullest.size:
            break
        longest_step = max(longest_step, step)
        shortest_step = min(shortest_step, max(step, 1.1))
    return stop if sum(map(_has_cells, rows[start:stop])) >= 2 else start


def _starts_another(rows: Sequence[Row], start: int, number: int) -> bool:
    """Whether the rows below a wide gap have other columns than those above, although one may line up by chance."""
    gap = _step_between(rows[number - 1], rows[number])
    below = [rows[number]]
    for row in rows[number + 1 : number + _ROWS_TO_COMPARE]:
        if _step_between(below[-1], row) * _WIDE_STEP > gap:
            break
        below.append(row)
    following = [row for row in below if _has_cells(row)]
    if gap < _ROOMY_ROW or len(following) < 2:
        return False
    above = [row for row in rows[start:number] if _has_cells(row)]
    if len(above) < 3 or _is_header(rows[start:number]):
        return False
    earlier = [phrase for row in above[-_ROWS_TO_COMPARE:] for phrase in row.phrases]
    margin = min(row.box.left for row in above) + _DEEPEST_INDENT * rows[start].size
    values = [[phrase for phrase in row.phrases if phrase.box.left > margin] for row in following]
    strays = sum(not all(_is_flush(phrase, earlier, _EXACTLY) for phrase in phrases) for phrases in values)
    return 2 * strays > len(following)


def _goes_on(above: Sequence[Row], row: Row, step: float, longest_step: float) -> bool:
    """Whether a row that is set off still belongs to the table. The lines within a row are closer than the rows."""
    with_cells = [other for other in above if _has_cells(other)]
    fullest = max(reversed(with_cells), key=lambda other: len(other.phrases))
    is_captioned = _may_end_in_caption(above)
    # At the usual distance, a row may fill the columns that the latest ones have left empty.
    latest = with_cells[-_ROWS_TO_COMPARE if step <= 1.1 * longest_step and not is_captioned else -1 :]
    if _lines_up(row, [phrase for other in (fullest, *latest) for phrase in other.phrases]):
        return True
    # Values need not be aligned as their headings are.
    if is_captioned or len(above) < 2 or step > _FARTHEST_FROM_HEADER or not _has_cells(row):
        return False
    keeps_pace = any(abs(step - _step_between(*pair)) < 0.05 * step for pair in pairwise(above[-_ROWS_TO_COMPARE:]))
    return keeps_pace or _is_header(above)


def _may_end_in_caption(rows: Sequence[Row]) -> bool:
    """Whether the last line stands alone at the left, as the title of another table would."""
    last = rows[-1]
    if _has_cells(last) or last.box.left > rows[0].phrases[0].box.right:
        return False
    return not _is_rest_of_a_cell(last, rows[:-1], _step_between(rows[-2], last))


def _is_header(rows: Sequence[Row]) -> bool:
    """Whether these lines are of one header, in which some cells have two lines or are centred between two."""
    return len({len(row.phrases) for row in rows}) > 1 and rows[-1].baseline - rows[0].baseline < 2.6 * rows[0].size


def _is_part(row: Row, above: Sequence[Row], fullest: Row, unclaimed: int, longest_step: float) -> bool:
    """Whether a text that stands alone belongs to the table. The last `unclaimed` lines above it are still in doubt."""
    step = _step_between(above[-1], row)
    if unclaimed <= 2 and _is_beside(row, above[-1], step, longest_step):
        return True
    return not unclaimed and (
        _may_be_last_row(row, fullest, step, longest_step) or _is_rest_of_a_cell(row, above, step)
    )


def _step_between(before: Row, row: Row) -> float:
    return (row.baseline - before.baseline) / min(row.size, before.size)


def _is_beside(row: Row, before: Row, step: float, longest_step: float) -> bool:
    """Whether it is half a line lower and in another column, as where cells are aligned at their middle."""
    is_below = any(_is_over(phrase, row) for phrase in before.phrases)
    return not is_below and step < max(_LEAST_STEP_OF_A_LINE, 0.6 * longest_step)


def _is_rest_of_a_cell(row: Row, above: Sequence[Row], step: float) -> bool:
    """Whether a text that stands alone goes on from the line above."""
    for before in reversed(above[-2:]):
        over = [phrase for phrase in before.phrases if _is_over(phrase, row)]
        if over:
            is_close = row.baseline - before.baseline <= FARTHEST_LINE_OF_A_CELL * row.size
            if row.words[0].text.endswith(":"):
                return False
            goes_on = runs_on(over[0], row) or _has_roomy_rows(above, step)
            return is_close and goes_on and " " in over[0].text and row.box.width < 1.5 * over[0].box.width
    return False


def _has_roomy_rows(rows: Sequence[Row], step: float) -> bool:
    """Whether they are further apart than this."""
    steps = [_step_between(before, row) for before, row in pairwise(rows)]
    return step < 0.85 * max(steps, default=0)


def _lines_up(row: Row, earlier: Sequence[Row]) -> bool:
    """Whether the row's values stand flush with earlier ones. Only the first may be indented."""
    is_in_first_column = row.box.left < earlier[0].box.right
    return all(_is_flush(phrase, earlier, _ROUGHLY) for phrase in row.phrases[1 if is_in_first_column else 0 :])


def _is_flush(phrase: Row, earlier: Sequence[Row], tolerance: float) -> bool:
    """Whether it has the left edge, the right edge or the middle of one of these."""
    box = phrase.box
    for other in (text.box for text in earlier):
        offsets = (box.left - other.left, box.right - other.right, box.centre[0] - other.centre[0])
        if min(map(abs, offsets)) < tolerance * phrase.size:
            return True
    return False


def _may_be_last_row(row: Row, fullest: Row, step: float, longest_step: float) -> bool:
    """A value alone in a later column, such as a total or the rest of a cell's text."""
    return row.box.left > fullest.phrases[0].box.right and step <= max(1.1 * longest_step, FARTHEST_LINE_OF_A_CELL)


def _is_over(phrase: Row, row: Row) -> bool:
    return phrase.box.left <= row.box.right and row.box.left <= phrase.box.right
