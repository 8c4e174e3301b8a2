"""Text in which commas, semicolons, tabs or bars separate the cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from cm_core.formats.readers import plain
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.formats.readers.sheets import layout
from cm_core.formats.readers.sheets.sheet import Sheet

# The first line with which Excel can be told the delimiter.
_DELIMITER_HINT = re.compile(r'(?i)"?sep=(.)"?[,;\t]*\n')
# Of those that fit equally well the first wins, since commas also stand in names and numbers.
_DELIMITERS = "\t;,|"
# How much of a table's start decides its delimiter.
_SAMPLE_LENGTH = 100_000
_SAMPLE_ROWS = 200
# One heading above numbers, whose commas are then no delimiters.
_COLUMN_OF_NUMBERS = re.compile(r"[^\n,;\t|]+(?:\n+-?[\d.]+(?:,\d+)?)++\n*")
# How an export keeps Excel from dropping the zeros of 007.
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')


def read(data: bytes, name: str) -> Parsed:
    text, delimiter = _with_delimiter(_without_fence(plain.decoded(data)))
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    gaps = []
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        # A quote that is never closed would swallow the rows below it.
        rows = [_row_of_line(line, delimiter) for line in text.split("\n")]
        gaps.append("A quotation mark in it is out of place, so each line was read as one row.")

    sheet = Sheet()
    for number, row in enumerate(rows):
        sheet.rows[number] = {column: _shown(cell) for column, cell in enumerate(row) if cell}
    written = layout.write(sheet, Writer())
    if written.header_row is not None:
        gaps += _overlong_rows(rows, written.header_row)
    return Parsed([Part(written.text)], description=written.caption, gaps=gaps)


def _without_fence(text: str) -> str:
    """A table that was copied from a chat may still be in its block of code."""
    first_line, _, rest = text.partition("\n")
    if first_line.startswith("```") and rest.rstrip().endswith("\n```"):
        return rest.rstrip().removesuffix("```")
    return text


def _with_delimiter(text: str) -> tuple[str, str]:
    if hint := _DELIMITER_HINT.match(text):
        return text[hint.end() :], hint[1]
    if _COLUMN_OF_NUMBERS.fullmatch(text):
        return text, "\t"
    return text, max(_DELIMITERS, key=lambda candidate: _rows_of_equal_width(text, candidate))


def _overlong_rows(rows: list[list[str]], header_row: int) -> list[str]:
    """Mostly a text has the delimiter in it, and no quotes around it."""
    width = len(rows[header_row])
    for number, row in enumerate(rows[header_row:], header_row + 1):
        if "".join(row[width:]).strip():
            return [f"Row {number} has more cells than the header, so values may stand under the wrong heading."]
    return []


def _row_of_line(line: str, delimiter: str) -> list[str]:
    has_open_quote = line.count('"') % 2 == 1
    if has_open_quote:
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _rows_of_equal_width(text: str, delimiter: str) -> int:
    """How many rows agree on a width with this delimiter. csv.Sniffer is misled by a title row and decimal commas."""
    rows = csv.reader(io.StringIO(text[:_SAMPLE_LENGTH]), delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, _SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)


def _shown(cell: str) -> str:
    kept_as_text = cell[0] == "=" and _KEPT_AS_TEXT.fullmatch(cell)
    return kept_as_text[1] if kept_as_text else cell
