"""OpenDocument spreadsheets. A cell is usually stored with the text that it shows."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from cm_core.formats.readers.content import grid, paragraphs
from cm_core.formats.readers.content.blocks import Aside, Inline, Text
from cm_core.formats.readers.opendocument.file import File
from cm_core.formats.readers.opendocument.review import Review
from cm_core.formats.readers.opendocument.shapes import is_shape
from cm_core.formats.readers.opendocument.story import Story
from cm_core.formats.readers.opendocument.styles import DEFINITIONS, PLAIN_LOOK, Styles
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.sheets import cells, formulas, number_formats, ods_formats, page_margins, workbooks
from cm_core.formats.readers.sheets.cells import Font
from cm_core.formats.readers.sheets.sheet import SPARKLINES, Area, Floating, Place, Sheet, Value
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, name_of, streamed

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_PARAGRAPH = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}p"
_STYLE = f"{_TABLE}style-name"
_DEFAULT_STYLE = f"{_TABLE}default-cell-style-name"
_REPEATED_COLUMNS = f"{_TABLE}number-columns-repeated"
_SPANNED_COLUMNS = f"{_TABLE}number-columns-spanned"
_SPANNED_ROWS = f"{_TABLE}number-rows-spanned"
_FORMULA = f"{_TABLE}formula"
_DATE = f"{_OFFICE}date-value"
_TIME = f"{_OFFICE}time-value"
_KIND = f"{_OFFICE}value-type"
_NUMBER = f"{_OFFICE}value"
_OTHER_VALUES = [f"{_OFFICE}{kind}-value" for kind in ("string", "date", "boolean")]

# In a flat file, a chart lies in this element with its own styles and its own table.
_EMBEDDED = "object"
_MARGINS = {"header": page_margins.HEADER, "footer": page_margins.FOOTER}
_FIELDS = ("page-number", "page-count", "sheet-name", "date", "time", "title", "file-name")
# A date in digits alone, which is read differently from country to country, and the time after it.
_NUMERIC_DATE = re.compile(r"\d{1,4}([./-])\d\d?\1\d{1,4}(?P<time>\s+\d\d?:\d\d(?P<seconds>:\d\d)?(?:\s[AP]M)?)?")


def read(data: bytes, name: str) -> Parsed:
    return workbooks.document(_Reader(File(data)).sheets(), data)


class _Reader:
    def __init__(self, file: File) -> None:
        self._file = file
        self._styles = Styles(has_emphasis=False)
        self._story = Story(file, self._styles, Review())
        self._fonts: dict[str, Font] = {}
        self._format_codes: dict[str, str] = {}
        self._margins: dict[str, list[Aside]] = {}
        self._cell_count = 0
        self._begin_sheet()

    def sheets(self) -> Iterator[Sheet]:
        style_readers = {
            **dict.fromkeys(DEFINITIONS, self._styles.add),
            **dict.fromkeys(ods_formats.NUMBER_STYLES, self._read_number_style),
        }
        for element in streamed(self._file.xml("styles.xml"), *style_readers, "master-page", outside=_EMBEDDED):
            if style_reader := style_readers.get(name_of(element)):
                style_reader(element)
            else:
                self._margins[attribute(element, "name")] = list(_page_margins(element))

        readers = {
            **style_readers,
            "forms": self._story.shapes.add_controls,
            "shapes": self._read_shapes,
            "sparkline-group": self._read_sparklines,
            "table-column": self._read_column,
            "table-row": self._read_row,
        }
        for element in streamed(self._file.xml("content.xml"), *readers, "table", outside=_EMBEDDED):
            if reader := readers.get(name_of(element)):
                reader(element)
                continue
            # A link to another program keeps its values in a table without a name.
            if attribute(element, "name"):
                yield self._finished_sheet(element)
            self._begin_sheet()

    def _begin_sheet(self) -> None:
        self._sheet = Sheet()
        self._row = 0
        # Where each run of like columns starts, and the style of its cells.
        self._column_starts = [0]
        self._column_styles = [""]

    def _finished_sheet(self, table: Element) -> Sheet:
        sheet = self._sheet
        settings = self._styles.settings("table", table.get(_STYLE, ""))
        sheet.name = attribute(table, "name")
        sheet.is_hidden = settings.get("display") == "false"
        sheet.page_margins = self._margins.get(settings.get("master-page-name", ""), [])
        for condition in table.iter("{*}condition"):
            sheet.has_conditional_meaning |= self._font(attribute(condition, "apply-style-name")).style.struck
        return sheet

    def _read_number_style(self, style: Element) -> None:
        self._format_codes[attribute(style, "name")] = ods_formats.code_of(style)

    def _read_shapes(self, shapes: Element) -> None:
        self._sheet.floating += self._floating(shapes, place=None)

    def _read_sparklines(self, _: Element) -> None:
        self._sheet.floating.append(SPARKLINES)

    def _read_column(self, column: Element) -> None:
        start = self._column_starts[-1]
        end = start + int(column.get(_REPEATED_COLUMNS, "1"))
        if _is_hidden(column):
            self._sheet.hide_columns(start, end - 1)
        self._column_styles[-1] = column.get(_DEFAULT_STYLE, "")
        self._column_starts.append(end)
        self._column_styles.append("")

    def _read_row(self, row: Element) -> None:
        repeats = int(row.get(f"{_TABLE}number-rows-repeated", "1"))
        row_style = row.get(_DEFAULT_STYLE)
        values: dict[int, Value] = {}
        column = 0
        for cell in row:
            width = int(cell.get(_REPEATED_COLUMNS, "1"))
            if value := self._read_cell(cell, column, row_style):
                self._cell_count += width * repeats
                grid.check_size(self._cell_count)
                values.update(dict.fromkeys(range(column, column + width), value))
            column += width
        # An empty row is often repeated to the end of the sheet.
        if values:
            numbers = range(self._row, self._row + repeats)
            self._sheet.rows.update((number, values) for number in numbers)
            if _is_hidden(row):
                self._sheet.hidden_rows.update(numbers)
        self._row += repeats

    def _read_cell(self, cell: Element, column: int, row_style: str | None) -> Value:
        formula = cell.get(_FORMULA)
        if not len(cell) and not formula and not cell.get(_KIND):
            return ""
        style_name = cell.get(_STYLE) or row_style or self._column_styles[bisect_right(self._column_starts, column) - 1]
        font = self._font(style_name)
        if cell.get(_SPANNED_ROWS) or cell.get(_SPANNED_COLUMNS):
            self._sheet.merged.append(_merged_area(cell, Place(self._row, column)))
        if formula:
            self._sheet.add_link_of_formula(Place(self._row, column), formula.partition("=")[2])
        if len(cell) == 1 and cell[0].tag == _PARAGRAPH and not len(cell[0]):
            text = cell[0].text
            if not text:
                return _unshown(cell)
            # A script writes the bare number here.
            return font.applied(self._stored(cell, style_name) if text == cell.get(_NUMBER) else _shown(cell, text))

        self._read_attached(cell, Place(self._row, column))
        if inlines := self._inlines(cell, style_name):
            return inlines
        if formula and not cell.get(_KIND):
            self._sheet.formulas_without_result += 1
            return font.applied(formulas.of_open_document(formula))
        return font.applied(self._stored(cell, style_name))

    def _stored(self, cell: Element, style_name: str) -> str:
        number = cell.get(_NUMBER)
        if not number:
            return ods_formats.time_of(cell.get(_TIME, "")) or next(filter(None, map(cell.get, _OTHER_VALUES)), "")
        number_style = self._styles.settings("table-cell", style_name).get("data-style-name", "")
        if code := self._format_codes.get(number_style):
            return number_formats.shown(float(number), code)
        if cell.get(_KIND) == "percentage":
            return f"{number_formats.general(float(number) * 100)}%"
        return f"{number} {cell.get(f'{_OFFICE}currency', '')}"

    def _font(self, style_name: str) -> Font:
        if style_name not in self._fonts:
            look = self._styles.look("table-cell", style_name)
            self._fonts[style_name] = Font(look.font, look.style)
        return self._fonts[style_name]

    def _inlines(self, cell: Element, style_name: str) -> list[Inline]:
        look = self._styles.look("table-cell", style_name)
        inlines: list[Inline] = []
        for child in cell.iterchildren(_PARAGRAPH, "{*}h", "{*}list"):
            for paragraph in child.iter(_PARAGRAPH) if name_of(child) == "list" else [child]:
                inlines += [*paragraphs.inlines(self._story.runs.of_paragraph(paragraph, look)), Text(" ")]
        return inlines

    def _read_attached(self, cell: Element, place: Place) -> None:
        for note in cell.iterchildren("{*}annotation"):
            self._sheet.comments[place].append(self._story.runs.comment(note))
        self._sheet.floating += self._floating(cell, place)

    def _floating(self, parent: Element, place: Place | None) -> Iterator[Floating]:
        for shape in filter(is_shape, parent):
            yield Floating(paragraphs.as_blocks(self._story.runs.drawing(shape, PLAIN_LOOK)), place)


def _is_hidden(row_or_column: Element) -> bool:
    return row_or_column.get(f"{_TABLE}visibility") in ("collapse", "filter")


def _merged_area(cell: Element, first: Place) -> Area:
    rows = int(cell.get(_SPANNED_ROWS, "1"))
    columns = int(cell.get(_SPANNED_COLUMNS, "1"))
    return Area(first, Place(first.row + rows - 1, first.column + columns - 1))


def _shown(cell: Element, text: str) -> str:
    if (date := cell.get(_DATE)) and (match := _NUMERIC_DATE.fullmatch(text)):
        day, _, time = str(date).partition("T")
        if not match["time"]:
            return day
        clock = (time or "00:00:00")[: len("12:00:00" if match["seconds"] else "12:00")]
        return f"{day} {clock}"
    return text


def _unshown(cell: Element) -> Value:
    """A format can hide any number. To hide zeros is only tidy."""
    return "" if cell.get(_NUMBER, "0") == "0" else cells.HIDDEN


def _page_margins(page: Element) -> Iterator[Aside]:
    for margin in page:
        label = _MARGINS.get(name_of(margin).partition("-")[0])
        if not label or attribute(margin, "display") == "false":
            continue
        for field in margin.iter(*(f"{{*}}{name}" for name in _FIELDS)):
            field.text = page_margins.FIELD
        lines = ["".join(map(str, paragraph.itertext())) for paragraph in margin.iter(_PARAGRAPH)]
        yield from page_margins.aside(label, [Text(" ".join(lines))])
