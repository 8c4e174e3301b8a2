"""Excel's workbooks from before 2007. xlrd reads the cells, and `xls_objects` what it passes over."""

import io
from collections.abc import Iterator
from typing import Any

from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.sheets import cells, number_formats, workbooks
from cm_core.formats.readers.sheets.cells import PLAIN_LOOK, Look
from cm_core.formats.readers.sheets.excel import xls_objects
from cm_core.formats.readers.sheets.sheet import Area, Place, Sheet, Value
from cm_core.formats.zips import HAS_PASSWORD
from cm_core.model.errors import BadInput

# xlrd's kinds of cell.
_TEXT = 1
_NUMBERS = (2, 3)
_TRUTH = 4
_ERROR = 5


def read(data: bytes, name: str) -> Parsed:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
            logfile=io.StringIO(),
            # Many programs that export a table write its container carelessly.
            ignore_workbook_corruption=True,
        )
    except xlrd.XLRDError as error:
        # It has no class for this.
        if "encrypted" in str(error):
            raise BadInput(HAS_PASSWORD) from error
        raise
    return workbooks.document(_Book(book).sheets(), data)


class _Book:
    def __init__(self, book: Any) -> None:
        self._book = book
        self._looks = dict(enumerate(map(self._look, book.xf_list)))

    def sheets(self) -> Iterator[Sheet]:
        with_cells = set(self._book.sheet_names())
        for sheet, position in xls_objects.listed_sheets(self._book):
            if sheet.name in with_cells:
                stored = self._book.sheet_by_name(sheet.name)
                self._read_cells(sheet, stored)
                self._read_settings(sheet, stored)
                self._book.unload_sheet(sheet.name)
            xls_objects.add_to(sheet, self._book, position)
            yield sheet

    def _look(self, stored: Any) -> Look:
        from xlrd.formatting import std_format_strings

        known = self._book.format_map.get(stored.format_key)
        code = known.format_str if known else None
        if not code or code == std_format_strings.get(stored.format_key):
            code = number_formats.built_in(stored.format_key)
        return Look(xls_objects.font(self._book, stored.font_index), code, is_1904=bool(self._book.datemode))

    def _read_cells(self, sheet: Sheet, stored: Any) -> None:
        for row in range(stored.nrows):
            for column, kind in enumerate(stored.row_types(row)):
                if _TEXT <= kind <= _ERROR:
                    sheet.put(row, column, self._value(stored, row, column, kind))

    def _value(self, stored: Any, row: int, column: int, kind: int) -> Value:
        look = self._looks.get(stored.cell_xf_index(row, column), PLAIN_LOOK)
        value = stored.cell_value(row, column)
        if kind in _NUMBERS:
            return look.number(value)
        if kind == _TRUTH:
            return look.truth(value)
        if kind == _ERROR:
            return look.error(value)
        starts = stored.rich_text_runlist_map.get((row, column))
        return look.text(xls_objects.rich_text(self._book, value, starts) if starts else value)

    def _read_settings(self, sheet: Sheet, stored: Any) -> None:
        sheet.hidden_rows = {row for row, settings in stored.rowinfo_map.items() if settings.hidden}
        sheet.hidden_columns = {column for column, settings in stored.colinfo_map.items() if settings.hidden}
        for first_row, end_row, first_column, end_column in stored.merged_cells:
            sheet.merged.append(Area(Place(first_row, first_column), Place(end_row - 1, end_column - 1)))
        for link in stored.hyperlink_list:
            area = Area(Place(link.frowx, link.fcolx), Place(link.lrowx, link.lcolx))
            address = link.url_or_path or ""
            if isinstance(address, bytes):
                address = address.decode("cp1252", "replace")
            sheet.add_link(area, address, link.textmark)
        for place, note in stored.cell_note_map.items():
            text = xls_objects.rich_text(self._book, note.text, note.rich_text_runlist)
            sheet.comments[Place(*place)].append(cells.comment_of(note.author, text))
