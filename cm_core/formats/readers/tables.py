"""CSV, TSV and workbooks, as Markdown tables."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, time
from itertools import islice

from cm_core.formats.readers import office, plain
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput

# Under such a heading a secret has no label beside it, and would not be recognised.
_SECRET_COLUMN = re.compile(
    r"(?i)(?:\w+[ _-])?(?:passwor[dt]|kennwort|passphrase|pwd|secret|totp|(?:api|access|secret)[ _-]?(?:key|token))"
)
_MASK = "[REDACTED:password]"


def separated(data: bytes, name: str) -> Parsed:
    text = plain.decoded(data)
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    # Excel's hint.
    if stated := re.match(r'"?sep=(.)"?\n', text):
        delimiter, text = stated[1], text[stated.end() :]
    else:
        # Of equals the first wins, since commas also stand in names and numbers.
        delimiter = max("\t;,|", key=lambda candidate: _fit(text, candidate))
    caption, table = _as_markdown(_rows(text, delimiter))
    return Parsed([Part(table)], description=caption, gaps=_masked(table))


def workbook(data: bytes, name: str) -> Parsed:
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError as error:
        raise BadInput("It is protected by a password. Save a copy without one.") from error
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    read = {
        each: _as_markdown([*map(_cell, row)] for row in book.get_sheet_by_name(each).to_python()) for each in names
    }
    sheets = {each: found for each, found in read.items() if any(found)}
    title, day = office.title_and_day(data)
    if len(sheets) == 1:
        ((place, (caption, table)),) = sheets.items()
        return Parsed([Part(table, place)], "sheet", title, day, caption, gaps=_masked(table))
    parts = [Part("\n\n".join(found).strip(), place) for place, found in sheets.items()]
    return Parsed(parts, "sheet", title, day, gaps=_masked("".join(part.text for part in parts)))


def _rows(text: str, delimiter: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        # A quote that is never closed would swallow the rows below it.
        return [
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if line.count('"') % 2 == 0
            else line.split(delimiter)
            for line in text.split("\n")
        ]


def _fit(text: str, delimiter: str) -> int:
    """How many rows agree on a width. csv.Sniffer is misled by a title row and by decimal commas."""
    rows = islice(csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True), 200)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # As many digits as a spreadsheet shows.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _as_markdown(typed: Iterable[Sequence[str]]) -> tuple[str, str]:
    """What stands above the table, and the table. Empty rows and columns go."""
    rows = [cells for row in typed if any(cells := [cell.strip() for cell in row])]
    widest = max((sum(map(bool, row)) for row in rows[:50]), default=0)
    top = next((n for n, row in enumerate(rows[:10]) if not _is_title(row, widest)), 0)
    caption, rows = " · ".join(" ".join(" ".join(row).split()) for row in rows[:top]), rows[top:]
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    lines = [[_escaped(row[column]) if column < len(row) else "" for column in used] for row in rows]
    for column in (n for line in lines[:1] for n, name in enumerate(line) if _SECRET_COLUMN.fullmatch(name)):
        for line in (each for each in lines[1:] if each[column]):
            line[column] = _MASK
    lines[1:1] = [["---"] * len(used)] * bool(lines)
    return caption, "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _is_title(row: list[str], widest: int) -> bool:
    """It has one cell, or is a label with its value, such as "As of:" and a date."""
    cells = [cell for cell in row if cell]
    is_label = cells[0].endswith(":") or (len(cells) == 2 and re.fullmatch(r"[\d./-]{8,10}", cells[1]))
    return len(cells) < widest and (len(cells) == 1 or bool(is_label))


def _masked(table: str) -> list[str]:
    return ["A column of passwords or keys was masked."] * (_MASK in table)


def _escaped(cell: str) -> str:
    return " ".join(cell.splitlines()).replace("|", "\\|")
