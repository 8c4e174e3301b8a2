"""What xlrd passes over in an XLS file: charts, pictures, text boxes, page margins, and formulas without a result.

They are among the records of the workbook's stream, which Microsoft describes in [MS-XLS].
"""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

from cm_core.formats.readers.content.blocks import Block, Kind, LeftOut, Paragraph, Picture
from cm_core.formats.readers.sheets import cells, formulas, page_margins
from cm_core.formats.readers.sheets.sheet import Floating, Place, Sheet, check_box


class _Record(IntEnum):
    FORMULA = 0x06
    END = 0x0A
    HEADER = 0x14
    FOOTER = 0x15
    CONTINUED = 0x3C
    OBJECT = 0x5D
    SHEET = 0x85
    DRAWING = 0xEC
    CONDITION = 0x1B1
    TEXT = 0x1B6
    START = 0x809
    CHART = 0x1002


class _Object(IntEnum):
    GROUP = 0
    LINE = 1
    RECTANGLE = 2
    CHART = 5
    PICTURE = 8
    CHECK_BOX = 11
    OPTION_BUTTON = 12
    DROP_DOWN = 20
    COMMENT = 25


# Without a text, these show nothing worth a marker. A drop-down is mostly the button of a filter.
_UNMARKED = (_Object.GROUP, _Object.LINE, _Object.RECTANGLE, _Object.DROP_DOWN)
_MARGINS = {_Record.HEADER: page_margins.HEADER, _Record.FOOTER: page_margins.FOOTER}
_EXCEL_97 = 80
_MACRO_MODULE = 6
# The parts of an object's record that have the formula of an embedded file, and the state of a check box.
_EMBEDDED_FILE = 0x09
_CHECKED = 0x12
# In a drawing, what comes before the flags, the column, an offset and the row of a shape's corner.
_ANCHOR = b"\x00\x00\x10\xf0\x12\x00\x00\x00"
_EMPTY_RESULT = b"\x03\x00\x00\x00\x00\x00\xff\xff"


def listed_sheets(book: Any) -> Iterator[tuple[Sheet, int]]:
    """Each sheet with the position of its records. xlrd does not list those that are only a chart."""
    for kind, record in _records(book, book.base):
        if kind == _Record.SHEET and record[5] != _MACRO_MODULE:
            position, state = struct.unpack_from("<IB", record)
            yield Sheet(_string(book, record, 6, length_bytes=1), is_hidden=bool(state & 3)), book.base + position


def add_to(sheet: Sheet, book: Any, position: int) -> None:
    reader = _SheetRecords(sheet, book)
    for kind, record in _records(book, position):
        reader.read(kind, record)
    reader.finish()


class _SheetRecords:
    def __init__(self, sheet: Sheet, book: Any) -> None:
        self._sheet = sheet
        self._book = book
        self._place: Place | None = None
        self._objects: list[_Shape] = []
        self._empty_formulas: list[bytes] = []
        self._has_results = False

    def read(self, kind: int, record: bytes) -> None:
        is_modern = self._book.biff_version >= _EXCEL_97
        if kind == _Record.FORMULA:
            self._read_formula(record)
        elif kind == _Record.CONTINUED and self._objects and self._objects[-1].awaits_text:
            self._objects[-1].continue_text(record)
        elif kind in (_Record.DRAWING, _Record.CONTINUED) and _ANCHOR in record:
            self._place = _corner(record)
        elif kind == _Record.OBJECT:
            self._objects.append(_Shape(record, self._place))
        elif kind == _Record.TEXT and self._objects:
            self._objects[-1].begin_text(record)
        elif kind == _Record.CHART:
            self._sheet.floating.append(Floating([Paragraph([LeftOut(Kind.CHART)])], self._place))
        elif kind == _Record.CONDITION:
            self._sheet.has_conditional_meaning |= _changes_meaning(record)
        elif kind in _MARGINS and record:
            text = _string(self._book, record, 0, length_bytes=2 if is_modern else 1)
            self._sheet.page_margins += page_margins.of_excel(_MARGINS[_Record(kind)], text)

    def finish(self) -> None:
        self._sheet.floating += [Floating(shape.blocks(self._book), shape.place) for shape in self._objects]
        # A script cannot calculate, and stores an empty text for each result. Among real results, that is one too.
        if self._has_results:
            return
        for record in self._empty_formulas:
            row, column = struct.unpack_from("<HH", record)
            self._sheet.put(row, column, _formula(self._book, record, row, column))
            self._sheet.formulas_without_result += 1

    def _read_formula(self, record: bytes) -> None:
        if record[6:14] == _EMPTY_RESULT:
            self._empty_formulas.append(record)
        else:
            self._has_results = True


class _Shape:
    def __init__(self, record: bytes, place: Place | None) -> None:
        self.place = place
        self._record = record
        self._kind = int.from_bytes(record[4:6], "little")
        self._units = b""
        self._length = 0
        self._runs = b""
        self._run_bytes = 0

    @property
    def awaits_text(self) -> bool:
        return len(self._units) < 2 * self._length or len(self._runs) < self._run_bytes

    def begin_text(self, record: bytes) -> None:
        self._length, self._run_bytes = struct.unpack_from("<HH", record, 10)

    def continue_text(self, record: bytes) -> None:
        """First come the characters, in pieces that each say how wide theirs are, and then the fonts."""
        if len(self._units) >= 2 * self._length:
            self._runs += record
        elif record[0] & 1:
            self._units += record[1:]
        else:
            self._units += record[1:].decode("latin-1").encode("utf-16-le")

    def blocks(self, book: Any) -> list[Block]:
        text = self._units.decode("utf-16-le", "replace")
        if self._kind in (_Object.COMMENT, _Object.CHART):
            return []
        if self._kind in (_Object.CHECK_BOX, _Object.OPTION_BUTTON):
            return [check_box(text, is_checked=self._part(_CHECKED)[:1] == b"\x01")]
        if self._kind == _Object.PICTURE:
            return [Paragraph([LeftOut(Kind.EMBEDDED_OBJECT) if self._part(_EMBEDDED_FILE) else Picture()])]
        if text.strip():
            return [Paragraph(cells.inlines(rich_text(book, text, list(struct.iter_unpack("<HH4x", self._runs)))))]
        return [] if self._kind in _UNMARKED else [Paragraph([LeftOut(Kind.DRAWING)])]

    def _part(self, wanted: int) -> bytes:
        position = 0
        while position + 4 <= len(self._record):
            kind, size = struct.unpack_from("<HH", self._record, position)
            position += 4 + size
            if kind == wanted:
                return self._record[position - size : position]
        return b""


def font(book: Any, number: int) -> cells.Font:
    if number >= len(book.font_list):
        return cells.PLAIN_FONT
    stored = book.font_list[number]
    return cells.binary_font(stored.name, is_struck=bool(stored.struck_out), position=stored.escapement)


def rich_text(book: Any, text: str, starts: list[tuple[int, int]]) -> list[cells.Run]:
    return list(cells.cut_into_runs(text, [(start, font(book, number)) for start, number in starts]))


def _records(book: Any, position: int) -> Iterator[tuple[int, bytes]]:
    """Up to the end of the sheet. Of a chart that is embedded in it, only the record that says so."""
    depth = 0
    while position + 4 <= len(book.mem):
        kind, size = struct.unpack_from("<HH", book.mem, position)
        position += 4 + size
        depth += (kind == _Record.START) - (kind == _Record.END)
        if depth <= 0:
            return
        if depth == 1 or kind == _Record.CHART:
            yield kind, book.mem[position - size : position]


def _string(book: Any, record: bytes, offset: int, length_bytes: int) -> str:
    from xlrd.biffh import unpack_string, unpack_unicode

    if book.biff_version >= _EXCEL_97:
        return str(unpack_unicode(record, offset, length_bytes))
    return str(unpack_string(record, offset, book.encoding, length_bytes))


def _corner(drawing: bytes) -> Place | None:
    anchor = drawing.rpartition(_ANCHOR)[2]
    if len(anchor) < 8:
        return None
    column, row = struct.unpack_from("<2xH2xH", anchor)
    return Place(row, column)


def _changes_meaning(condition: bytes) -> bool:
    """Whether it sets a number format, or a font that is struck out."""
    changes = int.from_bytes(condition[6:10], "little")
    has_number_format = changes >> 25 & 1
    has_font = changes >> 26 & 1
    font_flags = int.from_bytes(condition[80:81])
    return bool(has_number_format or (has_font and font_flags & 0x80))


def _formula(book: Any, record: bytes, row: int, column: int) -> str:
    from xlrd.formula import FMLA_TYPE_CELL, FormulaError, decompile_formula

    length = int.from_bytes(record[20:22], "little")
    try:
        text = decompile_formula(book, record[22:], length, FMLA_TYPE_CELL, row, column)
    except (FormulaError, AssertionError, LookupError, struct.error):
        text = None
    return formulas.shown(text or "?")
