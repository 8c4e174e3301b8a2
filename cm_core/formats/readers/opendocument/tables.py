"""The tables in texts and on slides. A place that a merged cell covers has an element of its own."""

from collections.abc import Callable, Iterator

from cm_core.formats.readers.content import grid
from cm_core.formats.readers.content.blocks import Block, Cell, Table
from cm_core.formats.readers.opendocument import units
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, name_of

_ROW_GROUPS = ("table-header-rows", "table-rows", "table-row-group")
_MAX_CELLS = 500_000
# A table that is pasted from a sheet may repeat an empty cell or row to the sheet's end.
_MAX_EMPTY_REPEATS = 256

# It gets a cell and the name of its style.
ReadCell = Callable[[Element, str], list[Block]]


def table(element: Element, read_cell: ReadCell) -> Table:
    rows: list[list[Cell]] = []
    cell_count = 0
    # For each column, the first row that no merged cell reaches.
    free_from: dict[int, int] = {}
    for row in rows_of(element):
        cells = _cells(row, len(rows), free_from, read_cell)
        repeats = _repeats(row, "number-rows-repeated", is_empty=not any(cell.blocks for cell in cells))
        cell_count += max(len(cells), 1) * repeats
        grid.check_size(cell_count, _MAX_CELLS)
        rows += [cells] * repeats
    return Table(rows)


def rows_of(table_or_group: Element) -> Iterator[Element]:
    for child in table_or_group:
        if name_of(child) == "table-row":
            yield child
        elif name_of(child) in _ROW_GROUPS:
            yield from rows_of(child)


def places_of(row: Element) -> Iterator[Element]:
    """An element for each column, so one that is repeated comes several times."""
    count = 0
    for cell in row.iterchildren("{*}table-cell", "{*}covered-table-cell"):
        repeats = _repeats(cell, "number-columns-repeated", is_empty=not len(cell))
        count += repeats
        grid.check_size(count, _MAX_CELLS)
        yield from [cell] * repeats


def _cells(row: Element, row_number: int, free_from: dict[int, int], read_cell: ReadCell) -> list[Cell]:
    cells = []
    for column, element in enumerate(places_of(row)):
        if name_of(element) == "table-cell":
            style_name = attribute(element, "style-name") or attribute(row, "default-cell-style-name")
            rows = max(units.number(element, "number-rows-spanned", 1), 1)
            columns = min(max(units.number(element, "number-columns-spanned", 1), 1), _MAX_EMPTY_REPEATS)
            free_from.update(dict.fromkeys(range(column, column + columns), row_number + rows))
            cells.append(Cell(read_cell(element, style_name), rows, columns))
        elif free_from.get(column, 0) <= row_number:
            # Nothing covers it: the row begins in a later column.
            cells.append(Cell([]))
    return cells


def _repeats(element: Element, name: str, *, is_empty: bool) -> int:
    repeats = max(units.number(element, name, 1), 1)
    return min(repeats, _MAX_EMPTY_REPEATS) if is_empty else repeats
