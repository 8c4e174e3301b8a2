"""Writes a sheet as Markdown: its title, its table, and then what lies around the table."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cm_core.formats.readers.content import grid, literal
from cm_core.formats.readers.content.blocks import Aside, Block, Inline, Kind, LeftOut, Paragraph, Picture, Table, Text
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.sheets import headers
from cm_core.formats.readers.sheets.sheet import Area, Floating, Place, Sheet, Value, column_letters

_HIDDEN_SHEET = "[Hidden sheet]"
_HIDDEN_ROW = "[Hidden row]"
# A longer text above the table is no title, and would not fit into a note's header.
_MAX_CAPTION_LENGTH = 1000

# The cells that are not empty, as Markdown, by row and then by column.
_Rows = dict[int, dict[int, str]]


@dataclass(frozen=True)
class Written:
    # The title rows above the table, in one line.
    caption: str
    text: str
    has_hidden_content: bool = False
    header_row: int | None = None

    @property
    def text_with_caption(self) -> str:
        return f"{literal.lines(self.caption)}\n\n{self.text}".strip()


def write(sheet: Sheet, writer: Writer) -> Written:
    """It uses up the sheet's rows, to save memory."""
    _apply_links(sheet)
    table = _Table(sheet, _as_markdown(sheet, writer), writer)
    caption = table.caption()
    table.fill_merged_cells()
    around = table.take_in_comments_and_pictures()
    hidden_columns = table.hidden_columns()

    texts = [_HIDDEN_SHEET if sheet.is_hidden else ""]
    if sheet.is_hidden or len(caption) > _MAX_CAPTION_LENGTH:
        texts.append(literal.lines(caption))
        caption = ""
    if hidden_columns:
        texts.append(f"[Hidden columns: {', '.join(hidden_columns)}]")
    texts.append(table.markdown())
    texts += around
    if not any(texts[1:]):
        return Written("", "")
    texts += dict.fromkeys(writer.markdown([Paragraph([margin])]) for margin in sheet.page_margins)
    has_hidden_content = sheet.is_hidden or bool(hidden_columns) or not sheet.hidden_rows.isdisjoint(table.rows)
    return Written(caption, "\n\n".join(filter(None, texts)), has_hidden_content, table.header_row)


class _Extent:
    """The rows and columns that are in use. An area may cover the whole sheet, so it is cut down to these."""

    def __init__(self, rows: dict[int, dict[int, str]] | dict[int, dict[int, Value]]) -> None:
        self.numbers = sorted(rows)
        self.columns = sorted(set[int]().union(*rows.values()))
        self._covered = 0
        grid.check_size(len(self.numbers) * len(self.columns))

    def places_in(self, area: Area) -> Iterator[Place]:
        numbers = _between(self.numbers, area.first.row, area.last.row)
        columns = _between(self.columns, area.first.column, area.last.column)
        self._covered += max(len(numbers), 1) * max(len(columns), 1)
        grid.check_size(self._covered)
        return (Place(number, column) for number in numbers for column in columns)


class _Table:
    def __init__(self, sheet: Sheet, rows: _Rows, writer: Writer) -> None:
        self.rows = rows
        self.numbers = sorted(rows)
        self._sheet = sheet
        self._writer = writer
        self._top = headers.find(self._first_rows()) if rows else headers.Top(0, has_header=False)
        self._title_numbers = self.numbers[: self._top.title_rows]
        self.numbers = self.numbers[self._top.title_rows :]
        self._extent = _Extent({number: rows[number] for number in self.numbers})
        self.header_row = self.numbers[0] if self._top.has_header else None
        self._header = {} if self.header_row is None else rows[self.header_row]

    def caption(self) -> str:
        lines = []
        for number in self._title_numbers:
            texts = [text for _, text in sorted(self.rows[number].items())]
            if number in self._sheet.hidden_rows:
                texts.append(_HIDDEN_ROW)
            lines.append(" ".join(" ".join(texts).split()))
        return " · ".join(lines)

    def fill_merged_cells(self) -> None:
        """Repeats a merged cell in each place that it covers, so that each row can be read alone."""
        for area in self._sheet.merged:
            text = self.rows.get(area.first.row, {}).get(area.first.column)
            if not text or self._is_subheading(area):
                continue
            for place in self._extent.places_in(area):
                if place != area.first:
                    self._cover(place, text, is_below=place.row > area.first.row)

    def take_in_comments_and_pictures(self) -> list[str]:
        """Adds to each cell of the data what belongs to it, and returns the rest as Markdown."""
        comments = [Floating([Paragraph(asides)], place) for place, asides in self._sheet.comments.items()]
        around = []
        for blocks, place in sorted([*comments, *self._sheet.floating], key=_reading_order):
            if place and self._is_in_data(place) and _fits_a_cell(blocks):
                cells = self.rows[place.row]
                cells[place.column] = f"{cells.get(place.column, '')} {self._writer.line(blocks)}".strip()
            elif text := self._writer.markdown(_without_chart_values(blocks)):
                around.append(self._with_place(text, place))
        return around

    def hidden_columns(self) -> list[str]:
        """By their headings. These stay as they are, since a column of passwords is known by its heading."""
        hidden = [column for column in self._extent.columns if column in self._sheet.hidden_columns]
        return [" ".join(self._header.get(column, column_letters(column)).split()) for column in hidden]

    def markdown(self) -> str:
        columns = self._extent.columns
        # An empty row would be left out.
        lines = [] if self._top.has_header or not self.numbers else [[" "] * len(columns)]
        for number in self.numbers:
            cells = self.rows[number]
            line = [cells.get(column, "") for column in columns]
            if number in self._sheet.hidden_rows:
                line.append(_HIDDEN_ROW)
            lines.append(line)
        return grid.markdown(lines)

    def _first_rows(self) -> list[headers.Row]:
        ends = {area.first: area.last for area in self._sheet.merged}
        first_rows = []
        for position, number in enumerate(self.numbers[: headers.SAMPLE_ROWS]):
            first = Place(number, min(self.rows[number]))
            last = ends.get(first, first)
            next_number = self.numbers[min(position + 1, len(self.numbers) - 1)]
            row = headers.Row(
                self.rows[number],
                is_set_apart=next_number > last.row + 1,
                spans_columns=last.column > first.column,
                spans_rows=number < next_number <= last.row,
            )
            first_rows.append(row)
        return first_rows

    def _is_subheading(self, area: Area) -> bool:
        """Whether it runs across the whole table."""
        columns = self._extent.columns
        return area.first.column <= columns[0] and area.last.column >= columns[-1]

    def _cover(self, place: Place, text: str, *, is_below: bool) -> None:
        cells = self.rows[place.row]
        shown = grid.repeated(text, is_below=is_below)
        if cells.get(place.column, text) != text:
            # A cell can keep a value of its own beneath the merged one.
            shown += " " + self._writer.line([Paragraph([LeftOut(Kind.HIDDEN_TEXT)])])
        cells[place.column] = shown

    def _is_in_data(self, place: Place) -> bool:
        if place.row not in self.rows or place.row < self.numbers[0] + self._top.has_header:
            return False
        return bool(_between(self._extent.columns, place.column, place.column))

    def _with_place(self, text: str, place: Place | None) -> str:
        if not place:
            return text
        cell = " ".join(self.rows.get(place.row, {}).get(place.column, "").split())
        is_heading = cell and not self._is_in_data(place)
        label = f"At {place.address} ({cell}):" if is_heading else f"At {place.address}:"
        starts_with_list = text.startswith(("- ", "1. "))
        return f"{label}\n{text}" if starts_with_list else f"{label} {text}"


def _apply_links(sheet: Sheet) -> None:
    if not sheet.links:
        return
    extent = _Extent(sheet.rows)
    for area, address in sheet.links:
        for row, column in extent.places_in(area):
            if column in sheet.rows[row]:
                sheet.rows[row][column] = _linked(sheet.rows[row][column], address)


def _linked(value: Value, address: str) -> list[Inline]:
    linked: list[Inline] = []
    for inline in [Text(value)] if isinstance(value, str) else value:
        linked.append(Text(inline.text, replace(inline.style, link=address)) if isinstance(inline, Text) else inline)
    return linked


def _as_markdown(sheet: Sheet, writer: Writer) -> _Rows:
    rows = {}
    for number in sorted(sheet.rows):
        cells = {}
        for column, value in sheet.rows.pop(number).items():
            text = literal.words(value.strip()) if isinstance(value, str) else writer.line([Paragraph(value)])
            if text:
                cells[column] = text
        if cells:
            rows[number] = cells
    return rows


def _fits_a_cell(blocks: Sequence[Block]) -> bool:
    """A comment, a picture or a check box belongs to its row. A chart or a text box only happens to lie there."""
    match blocks:
        case [Paragraph([Text(text)])]:
            return text.startswith(("☒", "☐"))
        case [Paragraph([first, *_])]:
            return isinstance(first, Aside | Picture)
    return False


def _without_chart_values(blocks: Sequence[Block]) -> list[Block]:
    """They are a copy of the workbook's cells, which may be out of date or lack their format. No shape has a table."""
    return [block for block in blocks if not isinstance(block, Table)]


def _reading_order(floating: Floating) -> tuple[bool, Place]:
    return floating.place is None, floating.place or Place(0, 0)


def _between(numbers: list[int], first: int, last: int) -> list[int]:
    return numbers[bisect_left(numbers, first) : bisect_right(numbers, last)]
