"""Word's tables. A cell that is merged with the one above is still there, and a row may begin in a later column."""

from collections.abc import Callable
from dataclasses import replace

from cm_core.formats.readers.content.blocks import Block, Cell, Table
from cm_core.formats.readers.ooxml.tree import Node
from cm_core.formats.readers.ooxml.word.styles import Context

ReadCell = Callable[[Node, Context], list[Block]]


def table(node: Node, context: Context, read_cell: ReadCell) -> Table:
    context = replace(context, table_style=node.child("w:tblPr", "w:tblStyle").value)
    rows: list[list[Cell]] = []
    # For each column in which a cell of the last row begins: the row that has this cell, and its position there.
    above: dict[int, tuple[list[Cell], int]] = {}
    for row_node in node.below("w:tr"):
        column = max(row_node.child("w:trPr", "w:gridBefore").number("w:val"), 0)
        row = [Cell([], columns=column)] if column else []
        origins = {}
        for cell_node, columns in _cells_with_widths(row_node):
            is_deleted = bool(row_node.child("w:trPr", "w:del") or cell_node.child("w:tcPr", "w:cellDel"))
            origin = above.get(column) if _continues(cell_node, "w:vMerge") else None
            if origin and origin[0][origin[1]].columns == columns:
                cells, position = origin
                cells[position] = replace(cells[position], rows=cells[position].rows + 1)
                origins[column] = origin
            else:
                blocks = read_cell(cell_node, replace(context, is_deleted=context.is_deleted or is_deleted))
                origins[column] = (row, len(row))
                row.append(Cell(blocks, columns=columns))
            column += columns
        rows.append(row)
        above = origins
    return Table(rows)


def _cells_with_widths(row: Node) -> list[tuple[Node, int]]:
    cells: list[tuple[Node, int]] = []
    for cell in row.below("w:tc"):
        columns = max(cell.child("w:tcPr", "w:gridSpan").number("w:val"), 1)
        if cells and _continues(cell, "w:hMerge"):
            cells[-1] = (cells[-1][0], cells[-1][1] + columns)
        else:
            cells.append((cell, columns))
    return cells


def _continues(cell: Node, merge_tag: str) -> bool:
    """Word does not show what such a cell holds."""
    merge = cell.child("w:tcPr", merge_tag)
    return bool(merge) and merge.value != "restart"
