"""What a sheet holds, whichever format it was stored in."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cm_core.formats.readers.content.blocks import Aside, Block, Inline, Kind, LeftOut, Paragraph, paragraph

MAX_COLUMNS = 16_384
_LINK_FORMULA = re.compile(r'(?i)HYPERLINK\(\s*"([^"]+)"\s*[,;)]')
_ADDRESS = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d+)")

# A cell as it is shown. Most are plain text, which is much quicker to write.
Value = str | Sequence[Inline]


class Place(NamedTuple):
    """Counted from 0."""

    row: int
    column: int

    @property
    def address(self) -> str:
        return f"{column_letters(self.column)}{self.row + 1}"


class Area(NamedTuple):
    first: Place
    last: Place


class Floating(NamedTuple):
    """What lies above the cells, such as a chart. Its place is that of its upper left corner."""

    blocks: Sequence[Block]
    place: Place | None = None


SPARKLINES = Floating([Paragraph([LeftOut(Kind.CHART, "sparklines")])])


@dataclass
class Sheet:
    name: str = ""
    is_hidden: bool = False
    # The cells that are not empty, by row and then by column.
    rows: dict[int, dict[int, Value]] = field(default_factory=dict)
    merged: list[Area] = field(default_factory=list)
    links: list[tuple[Area, str]] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    comments: dict[Place, list[Aside]] = field(default_factory=lambda: defaultdict(list))
    floating: list[Floating] = field(default_factory=list)
    page_margins: list[Aside] = field(default_factory=list)
    formulas_without_result: int = 0
    # Whether a conditional format may strike a cell out, or change how its number reads.
    has_conditional_meaning: bool = False

    def put(self, row: int, column: int, value: Value) -> None:
        if not value:
            return
        if row in self.rows:
            self.rows[row][column] = value
        else:
            self.rows[row] = {column: value}

    def add_link(self, area: Area, address: str, fragment: str | None = None) -> None:
        """One without an address leads to another cell, which means nothing in a note."""
        if address:
            self.links.append((area, f"{address}#{fragment}" if fragment else address))

    def add_link_of_formula(self, place: Place, formula: str) -> None:
        if link := _LINK_FORMULA.match(formula):
            self.add_link(Area(place, place), link[1])

    def hide_columns(self, first: int, last: int) -> None:
        self.hidden_columns.update(range(first, min(last + 1, MAX_COLUMNS)))


def check_box(label: str, *, is_checked: bool) -> Paragraph:
    return paragraph(f"{'☒' if is_checked else '☐'} {label}")


def column_letters(column: int) -> str:
    letters = ""
    while column >= 0:
        column, position = divmod(column, 26)
        letters = chr(ord("A") + position) + letters
        column -= 1
    return letters


def column_number(letters: str) -> int:
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def area_at(reference: str) -> Area:
    """For "B2" or "B2:C5". What is neither stands for the first cell."""
    places = [Place(int(row) - 1, column_number(letters)) for letters, row in _ADDRESS.findall(reference)]
    return Area(places[0], places[-1]) if places else Area(Place(0, 0), Place(0, 0))
