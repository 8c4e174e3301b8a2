"""RTF has no tables, only paragraphs that end a cell or a row, and the edges of each row's cells."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field

from cm_core.formats.readers.content.blocks import Block, Table
from cm_core.formats.readers.content.paragraphs import with_listings_joined
from cm_core.formats.readers.ooxml.tree import Node, element, setting
from cm_core.formats.readers.ooxml.word import tables
from cm_core.formats.readers.ooxml.word.styles import Context
from cm_core.formats.readers.rtf.syntax import Word
from cm_core.model.errors import BadInput

_MERGES = {"clvmrg": "w:vMerge", "clmrg": "w:hMerge"}
WORDS = frozenset(["trowd", "trleft", "cellx", *_MERGES])
# Edges that are closer than this, in twentieths of a point, are the same. It is about two millimetres.
_SAME_EDGE = 120
_DEEPEST = 30


@dataclass
class RowLayout:
    # The left edge of the first cell, and the right edge of each.
    edges: list[int] = field(default_factory=lambda: [0])
    # By a cell's position: with which neighbour it is merged, in Word's terms.
    merges: dict[int, str] = field(default_factory=dict)

    def after(self, word: Word) -> "RowLayout":
        """The word is one of `WORDS`. A layout holds for the following rows too, until another is begun."""
        if word.name == "trowd":
            return RowLayout()
        if word.name == "trleft":
            self.edges[0] = word.number or 0
        elif word.name == "cellx":
            self.edges.append(word.number or 0)
        else:
            self.merges.setdefault(len(self.edges) - 1, _MERGES[word.name])
        return self


@dataclass(frozen=True)
class _Row:
    cells: list[list[Block]]
    layout: RowLayout


@dataclass
class _OpenTable:
    rows: list[_Row] = field(default_factory=list)
    # The finished cells of the current row, and what the current cell has so far.
    cells: list[list[Block]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


class Nesting:
    """Collects blocks into tables within tables. Depth 0 is the text around them."""

    def __init__(self) -> None:
        self._open = [_OpenTable()]

    def add(self, blocks: Iterable[Block], depth: int) -> None:
        # Small programs do not say that a paragraph is in a table.
        is_within_row = len(self._open) > 1 and bool(self._open[1].cells)
        self._at(max(depth, int(is_within_row))).blocks += blocks

    def end_cell(self, depth: int) -> None:
        table = self._at(depth)
        table.cells.append(with_listings_joined(table.blocks))
        table.blocks = []

    def end_row(self, depth: int, layout: RowLayout) -> None:
        table = self._at(depth)
        if table.cells:
            table.rows.append(_Row(table.cells, layout))
        table.cells = []

    def blocks(self) -> list[Block]:
        return with_listings_joined(self._at(0).blocks)

    def _at(self, depth: int) -> _OpenTable:
        """Ends the tables that lie deeper, or begins those that are missing."""
        if depth > _DEEPEST:
            raise BadInput("Its tables are nested too deeply.")
        while len(self._open) > depth + 1:
            ended = self._open.pop()
            unfinished = [_Row(ended.cells, RowLayout())] if ended.cells else []
            self._open[-1].blocks += [_table([*ended.rows, *unfinished]), *ended.blocks]
        while len(self._open) <= depth:
            self._open.append(_OpenTable())
        return self._open[-1]


def _table(rows: list[_Row]) -> Table:
    edges = _shared_edges(rows)
    contents: dict[Node, list[Block]] = {}
    row_nodes = []
    for row in rows:
        columns = _columns(row, edges)
        cell_nodes = []
        for position, blocks in enumerate(row.cells):
            settings = [setting("w:gridSpan", columns[position + 1] - columns[position])]
            if position in row.layout.merges:
                settings.append(element(row.layout.merges[position]))
            cell_nodes.append(element("w:tc", element("w:tcPr", *settings)))
            contents[cell_nodes[-1]] = blocks
        row_nodes.append(element("w:tr", element("w:trPr", setting("w:gridBefore", columns[0])), *cell_nodes))
    return tables.table(element("w:tbl", *row_nodes), Context(), lambda cell, _: contents[cell])


def _shared_edges(rows: list[_Row]) -> list[int]:
    """Where the columns begin. None are needed if all rows have as many cells."""
    if len({len(row.cells) for row in rows}) == 1:
        return []
    edges: list[int] = []
    for edge in sorted({edge for row in rows for edge in row.layout.edges[: len(row.cells) + 1]}):
        if not edges or edge - edges[-1] >= _SAME_EDGE:
            edges.append(edge)
    return edges


def _columns(row: _Row, edges: list[int]) -> list[int]:
    """The column in which each cell begins, and that after the last."""
    if not edges or len(row.layout.edges) <= len(row.cells):
        return list(range(len(row.cells) + 1))
    return [bisect_right(edges, edge) - 1 for edge in row.layout.edges]
