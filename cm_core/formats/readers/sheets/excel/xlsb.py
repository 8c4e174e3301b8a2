"""Excel's binary workbooks. Their members are rows of records, which Microsoft describes in [MS-XLSB]."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum

from cm_core.formats.readers.ooxml.package import Member, Package
from cm_core.formats.readers.parsed import Parsed
from cm_core.formats.readers.sheets import cells, number_formats, page_margins, workbooks
from cm_core.formats.readers.sheets.cells import PLAIN_FONT, PLAIN_LOOK, Font, Look, Run
from cm_core.formats.readers.sheets.excel import sheet_members
from cm_core.formats.readers.sheets.sheet import SPARKLINES, Area, Place, Sheet, Value
from cm_core.model.errors import BadInput


class _Record(IntEnum):
    ROW = 0
    BLANK = 1
    PACKED_NUMBER = 2
    ERROR = 3
    TRUTH = 4
    NUMBER = 5
    TEXT = 6
    SHARED_TEXT = 7
    TEXT_RESULT = 8
    NUMBER_RESULT = 9
    TRUTH_RESULT = 10
    ERROR_RESULT = 11
    SHARED_STRING = 19
    FONT = 43
    NUMBER_FORMAT = 44
    LOOK = 47
    COLUMNS = 60
    RICH_TEXT = 62
    WORKBOOK_SETTINGS = 153
    SHEET = 156
    MERGED = 176
    CONDITION = 463
    MARGINS = 479
    LINK = 494
    START_OF_CELL_LOOKS = 617
    END_OF_CELL_LOOKS = 618
    AUTHOR = 632
    COMMENT = 635
    COMMENT_TEXT = 637
    SPARKLINES = 1041


# These are the cells from BLANK to SHARED_TEXT without a column: each stands in the next one.
_SHORT_CELLS = range(12, 19)
_NO_STRING = 0xFFFFFFFF
_HIDDEN_ROW = 0x10
_STRUCK = 0x08
_FONT_NAME_OFFSET = 21
_AREA_BYTES = 16


@dataclass
class _Book:
    fonts: list[Font] = field(default_factory=list)
    looks: dict[int, Look] = field(default_factory=dict)
    strings: list[str | list[Run]] = field(default_factory=list)

    def font(self, number: int) -> Font:
        return self.fonts[number] if number < len(self.fonts) else PLAIN_FONT


def read(data: bytes, name: str) -> Parsed:
    return workbooks.document(_sheets(Package(data).main("xl/workbook.bin")), data)


def _sheets(workbook: Member) -> Iterator[Sheet]:
    records = list(_records(workbook))
    is_1904 = any(record[0] & 1 for kind, record in records if kind == _Record.WORKBOOK_SETTINGS)
    book = _book(workbook, is_1904)
    for kind, record in records:
        if kind != _Record.SHEET:
            continue
        relationship_id, name_offset = _string(record, 8)
        sheet = Sheet(_string(record, name_offset)[0], is_hidden=record[0] != 0)
        if member := sheet_members.find(workbook, relationship_id, sheet):
            _read_sheet(sheet, member, book)
            _read_comments(sheet, member.first_related("comments"), book)
            sheet_members.add_related(sheet, member, workbook)
            yield sheet


def _book(workbook: Member, is_1904: bool) -> _Book:
    book = _Book()
    codes = {}
    is_among_cell_looks = False
    for kind, record in _records(workbook.first_related("styles")):
        if kind == _Record.NUMBER_FORMAT:
            codes[_short(record, 0)] = _string(record, 2)[0]
        elif kind == _Record.FONT:
            name, _ = _string(record, _FONT_NAME_OFFSET)
            book.fonts.append(cells.binary_font(name, is_struck=bool(record[2] & _STRUCK), position=_short(record, 6)))
        elif kind in (_Record.START_OF_CELL_LOOKS, _Record.END_OF_CELL_LOOKS):
            is_among_cell_looks = kind == _Record.START_OF_CELL_LOOKS
        elif kind == _Record.LOOK and is_among_cell_looks:
            format_id = _short(record, 2)
            code = codes.get(format_id) or number_formats.built_in(format_id)
            book.looks[len(book.looks)] = Look(book.font(_short(record, 4)), code, is_1904)
    for kind, record in _records(workbook.first_related("sharedStrings")):
        if kind == _Record.SHARED_STRING:
            book.strings.append(_rich_text(record, book))
    return book


def _read_sheet(sheet: Sheet, member: Member, book: _Book) -> None:
    row = 0
    column = -1
    for kind, record in _records(member):
        if kind == _Record.ROW:
            row = _long(record, 0)
            column = -1
            if record[11] & _HIDDEN_ROW:
                sheet.hidden_rows.add(row)
        elif kind <= _Record.ERROR_RESULT or kind == _Record.RICH_TEXT:
            column = _long(record, 0)
            sheet.put(row, column, _value(kind, record[4:], book))
        elif kind in _SHORT_CELLS:
            column += 1
            sheet.put(row, column, _value(kind - _SHORT_CELLS.start + _Record.BLANK, record, book))
        else:
            _read_setting(sheet, kind, record, member)


def _value(kind: int, record: bytes, book: _Book) -> Value:
    """The record has the number of the look in three bytes, a byte of flags, and then the value."""
    look = book.looks.get(int.from_bytes(record[:3], "little"), PLAIN_LOOK)
    match kind:
        case _Record.PACKED_NUMBER:
            return look.number(_unpacked_number(record[4:8]))
        case _Record.NUMBER | _Record.NUMBER_RESULT:
            return look.number(struct.unpack_from("<d", record, 4)[0])
        case _Record.SHARED_TEXT:
            return look.text(book.strings[_long(record, 4)])
        case _Record.TEXT | _Record.TEXT_RESULT:
            return look.text(_string(record, 4)[0])
        case _Record.RICH_TEXT:
            return look.text(_rich_text(record[4:], book))
        case _Record.TRUTH | _Record.TRUTH_RESULT:
            return look.truth(record[4])
        case _Record.ERROR | _Record.ERROR_RESULT:
            return look.error(record[4])
    return ""


def _read_setting(sheet: Sheet, kind: int, record: bytes, member: Member) -> None:
    match kind:
        case _Record.COLUMNS if record[16] & 1:
            sheet.hide_columns(_long(record, 0), _long(record, 4))
        case _Record.MERGED:
            sheet.merged.append(_area(record, 0))
        case _Record.LINK:
            relationship_id, location_offset = _string(record, _AREA_BYTES)
            location, _ = _string(record, location_offset)
            sheet.add_link(_area(record, 0), member.address(relationship_id), location)
        case _Record.CONDITION:
            # What a condition changes is not read.
            sheet.has_conditional_meaning = True
        case _Record.SPARKLINES:
            sheet.floating.append(SPARKLINES)
        case _Record.MARGINS:
            offset = 2
            # For the odd pages, the even ones and the first.
            for label in (page_margins.HEADER, page_margins.FOOTER) * 3:
                text, offset = _string(record, offset)
                sheet.page_margins += page_margins.of_excel(label, text)


def _read_comments(sheet: Sheet, member: Member, book: _Book) -> None:
    authors: dict[int, str] = {}
    author = ""
    place = Place(0, 0)
    for kind, record in _records(member):
        if kind == _Record.AUTHOR:
            authors[len(authors)] = _string(record, 0)[0]
        elif kind == _Record.COMMENT:
            author = authors.get(_long(record, 0), "")
            place = _area(record, 4).first
        elif kind == _Record.COMMENT_TEXT:
            sheet.comments[place].append(cells.comment_of(author, _rich_text(record, book)))


def _records(member: Member) -> Iterator[tuple[int, bytes]]:
    data = member.package.read(member.name) if member else b""
    position = 0
    while position < len(data):
        kind, position = _seven_bit_number(data, position)
        size, position = _seven_bit_number(data, position)
        if position + size > len(data):
            raise BadInput(f"It is damaged: {member.name} is cut short.")
        yield kind, data[position : position + size]
        position += size


def _seven_bit_number(data: bytes, position: int) -> tuple[int, int]:
    """The number, and where it ends. The highest bit of a byte says that another follows."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte = data[position]
        position += 1
        number |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return number, position


def _unpacked_number(packed: bytes) -> float:
    """Its two lowest bits say whether it is in hundredths, and whether it is an integer or the start of a float."""
    bits = int.from_bytes(packed, "little", signed=True)
    number: float = bits >> 2 if bits & 2 else struct.unpack("<d", struct.pack("<ii", 0, bits & ~3))[0]
    return number / 100 if bits & 1 else number


def _rich_text(record: bytes, book: _Book) -> str | list[Run]:
    text, end = _string(record, 1)
    has_runs = record[0] & 1
    if not has_runs:
        return text
    runs = record[end + 4 : end + 4 + 4 * _long(record, end)]
    starts = [(start, book.font(font)) for start, font in struct.iter_unpack("<HH", runs)]
    return list(cells.cut_into_runs(text, starts))


def _string(record: bytes, offset: int) -> tuple[str, int]:
    """The string, and where it ends."""
    length = _long(record, offset)
    start = offset + 4
    end = start if length == _NO_STRING else start + 2 * length
    return record[start:end].decode("utf-16-le", "replace"), end


def _area(record: bytes, offset: int) -> Area:
    first_row, last_row, first_column, last_column = struct.unpack_from("<4I", record, offset)
    return Area(Place(first_row, first_column), Place(last_row, last_column))


def _short(record: bytes, offset: int) -> int:
    return int.from_bytes(record[offset : offset + 2], "little")


def _long(record: bytes, offset: int) -> int:
    return int.from_bytes(record[offset : offset + 4], "little")
