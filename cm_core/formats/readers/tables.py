"""CSV, TSV and workbooks, as Markdown tables."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from itertools import islice
from typing import NamedTuple

from cm_core.formats.readers import office, plain
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.formats.zips import HAS_PASSWORD
from cm_core.model.errors import BadInput

# Under such a heading a secret has no label beside it, and would not be recognised.
_SECRET_COLUMN = re.compile(
    r"(?i)(?:\w+[ _-])?(?:passwor[dt]|kennwort|passphrase|pwd|secret|totp|(?:api|access|secret)[ _-]?(?:key|token))"
)
_MASK = "[REDACTED:password]"
# The first line with which Excel can be told the delimiter.
_DELIMITER_HINT = re.compile(r'"?sep=(.)"?\n')
# Of those that fit equally well the first wins, since commas also stand in names and numbers.
_DELIMITERS = "\t;,|"
_DATE = re.compile(r"[\d./-]{8,10}")

# How much of a table's start decides its delimiter, its width and its title.
_DELIMITER_SAMPLE_LENGTH = 100_000
_DELIMITER_SAMPLE_ROWS = 200
_WIDTH_SAMPLE_ROWS = 50
_TITLE_SAMPLE_ROWS = 10
# From here on, a whole number is written with an exponent.
_MAX_PLAIN_INTEGER = 1e18


class _Table(NamedTuple):
    # The title rows above the table, in one line.
    caption: str
    markdown: str


def separated(data: bytes, name: str) -> Parsed:
    """Reads text in which commas, semicolons, tabs or bars separate the cells."""
    text = plain.decoded(data)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if hint := _DELIMITER_HINT.match(text):
        delimiter = hint[1]
        text = text[hint.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _rows_of_equal_width(text, candidate))
    table = _as_table(_parse_rows(text, delimiter))
    return Parsed([Part(table.markdown)], description=table.caption, gaps=_masking_notice(table.markdown))


def workbook(data: bytes, name: str) -> Parsed:
    tables = _read_sheets(data)
    title, day = office.title_and_day(data)
    description = ""
    parts = []
    for sheet, table in tables.items():
        if len(tables) == 1:
            description = table.caption
            parts.append(Part(table.markdown, place=sheet))
        else:
            parts.append(Part(f"{table.caption}\n\n{table.markdown}".strip(), place=sheet))
    gaps = _masking_notice("".join(part.text for part in parts))
    return Parsed(parts, unit="sheet", title=title, day=day, description=description, gaps=gaps)


def _read_sheets(data: bytes) -> dict[str, _Table]:
    """The worksheets that are not empty, by name."""
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise BadInput(HAS_PASSWORD) from error
    tables = {}
    for sheet in book.sheets_metadata:
        if sheet.typ != SheetTypeEnum.WorkSheet:
            continue
        rows = book.get_sheet_by_name(sheet.name).to_python()
        table = _as_table(_cell_texts(row) for row in rows)
        if table.caption or table.markdown:
            tables[sheet.name] = table
    return tables


def _parse_rows(text: str, delimiter: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        # A quote that is never closed would swallow the rows below it.
        return [_parse_line(line, delimiter) for line in text.split("\n")]


def _parse_line(line: str, delimiter: str) -> list[str]:
    has_open_quote = line.count('"') % 2 == 1
    if has_open_quote:
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _rows_of_equal_width(text: str, delimiter: str) -> int:
    """How many rows agree on a width with this delimiter. csv.Sniffer is misled by a title row and decimal commas."""
    rows = csv.reader(io.StringIO(text[:_DELIMITER_SAMPLE_LENGTH]), delimiter=delimiter, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, _DELIMITER_SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)


def _cell_texts(row: Iterable[object]) -> list[str]:
    return [_cell_text(value) for value in row]


def _cell_text(value: object) -> str:
    """A cell's value as a spreadsheet shows it by default."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        if value.is_integer() and abs(value) < _MAX_PLAIN_INTEGER:
            return str(int(value))
        # Spreadsheets show 15 digits.
        return f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def _as_table(typed_rows: Iterable[Sequence[str]]) -> _Table:
    """Separates the title rows from the table, leaves out empty rows and columns, and masks passwords."""
    rows = []
    for typed_row in typed_rows:
        cells = [cell.strip() for cell in typed_row]
        if any(cells):
            rows.append(cells)
    if not rows:
        return _Table("", "")

    title_rows = _count_title_rows(rows)
    caption = " · ".join(_one_line(row) for row in rows[:title_rows])
    headings, *body = _in_used_columns(rows[title_rows:])
    _mask_secret_columns(headings, body)
    rule = ["---"] * len(headings)
    return _Table(caption, "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *body]))


def _count_title_rows(rows: list[list[str]]) -> int:
    width = max(len(_filled_cells(row)) for row in rows[:_WIDTH_SAMPLE_ROWS])
    for position, row in enumerate(rows[:_TITLE_SAMPLE_ROWS]):
        if not _is_title(row, width):
            return position
    return 0


def _is_title(row: list[str], table_width: int) -> bool:
    """Whether the row has one cell, or is a label with its value, such as "As of:" and a date."""
    cells = _filled_cells(row)
    if len(cells) >= table_width:
        return False
    if len(cells) == 1 or cells[0].endswith(":"):
        return True
    return len(cells) == 2 and bool(_DATE.fullmatch(cells[1]))


def _filled_cells(row: list[str]) -> list[str]:
    return [cell for cell in row if cell]


def _one_line(row: list[str]) -> str:
    return " ".join(" ".join(row).split())


def _in_used_columns(rows: list[list[str]]) -> list[list[str]]:
    """The rows at equal width, without the columns that are empty throughout, and escaped for Markdown."""
    used: set[int] = set()
    for row in rows:
        used.update(column for column, cell in enumerate(row) if cell)
    columns = sorted(used)
    aligned = []
    for row in rows:
        aligned.append([_escape(row[column]) if column < len(row) else "" for column in columns])
    return aligned


def _mask_secret_columns(headings: list[str], body: list[list[str]]) -> None:
    for column, heading in enumerate(headings):
        if not _SECRET_COLUMN.fullmatch(heading):
            continue
        for row in body:
            if row[column]:
                row[column] = _MASK


def _masking_notice(markdown: str) -> list[str]:
    return ["A column of passwords or keys was masked."] if _MASK in markdown else []


def _escape(cell: str) -> str:
    return " ".join(cell.splitlines()).replace("|", "\\|")
