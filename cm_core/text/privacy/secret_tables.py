"""Finds secrets by the heading above or beside them, in Markdown tables, in CSV and in a program's aligned output.

Rows without a header need more evidence. A long table is cut into several notes after it has been masked, and a piece
should not hold a secret that the whole did not.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from cm_core.text.privacy import secret_words
from cm_core.text.privacy.secret_matching import CLUES, Secret, compiled, password_at
from cm_core.text.privacy.secret_values import Evidence, fits, is_passphrase, shows, words_of

# What a heading says of its cells. A "key" may also be listed by its name, a "token" may be anything, and
# "credentials" are a password among other words.
_Content = Literal["password", "key", "token", "pin", "credentials"]

_CLUE = "|".join(CLUES)
_MAX_HEADING_LENGTH = 60
_MAX_HEADING_WORDS = 4
_ROWS_THAT_TELL_THE_SHAPE = 5
# What may follow the noun of a heading, as in "Password (old)" and "Passwort für VPN".
_HEADING_END = (
    r"(?i)\s*(?:\(.*\)|\b(?:for|für|of|von)\b.*|[ _-](?:old|new|alt|neu|prod|test|dev|staging)"
    r"|/ ?(?:pin|key|token|code))?[\s\d:*]*\Z"
)
# These are matched against the words of a heading.
_CONTENTS: dict[_Content, str] = {
    "password": r".*(?:pass ?(?:word|wort|wd|phrase|code)s?|passwörter|kennwort|kennwörter)"
    r"|(?:.* )?pwd?|(?:db|user) pass",
    "key": r"(?:.* )?(?:secret|totp|psk|(?:api|access|secret|private|auth|license|licence|recovery|wifi|shared) ?key"
    r"|(?:api|access|auth|bearer|bot|refresh|zugangs|zugriffs) ?token"
    r"|(?:api|zugangs|lizenz|wlan|netzwerk|geheim) ?schlüssel)",
    "token": r"(?:.* )?(?:token|geheimnis)|(?!.*(?:pub|primary|foreign|cache|host|site|sort|gpg|pgp|ssh))(?:.* )?key",
    "pin": r"(?:sim )?(?:pin|puk)",
    "credentials": r"(?:.* )?(?:credentials?|zugang|zugangsdaten|pass)",
}
_RULE = r"[\s>]*+(?=.*[-─=])[-─=:|+┼├┤│\s]+"
_CELL_BY_DELIMITER = {
    "|": r"((?:\\.|[^|│])*+)[|│]?",
    "\t": r"([^\t]*+)\t?",
    ";": r'( *+"(?:[^"]|"")*+"|[^;]*+);?',
    ",": r'( *+"(?:[^"]|"")*+"|[^,]*+),?',
    "  ": r"((?:[^ ]| (?! ))*+) *+",
}
# A mask must not swallow these.
_BETWEEN_VALUES = r"(?i)<br ?/?>|</?private[^<>]*>|\Z"


class _Cell(NamedTuple):
    start: int
    text: str


class _Line(NamedTuple):
    start: int
    text: str


def find(text: str, folded: str) -> Iterator[Secret]:
    lines = list(_lines(text))
    for block in _blocks_with_bars(lines):
        if _has_clue(block, folded):
            yield from _find_in_table(block)
    yield from _find_in_separated(lines, folded)


def _lines(text: str) -> Iterator[_Line]:
    start = 0
    for line in text.split("\n"):
        yield _Line(start, line.rstrip("\r"))
        start += len(line) + 1


def _has_clue(lines: list[_Line], folded: str) -> bool:
    return bool(compiled(_CLUE).search(folded, lines[0].start, lines[-1].start + len(lines[-1].text)))


def _blocks_with_bars(lines: list[_Line]) -> Iterator[list[_Line]]:
    block: list[_Line] = []
    for line in lines:
        if "|" in line.text or "│" in line.text or (block and _is_rule(line)):
            block.append(line)
        elif block:
            yield block
            block = []
    if block:
        yield block


def _is_rule(line: _Line) -> bool:
    return fits(_RULE, line.text)


def _cells(line: _Line, delimiter: str) -> list[_Cell]:
    """The cells without the space, the quotes or the backticks around them."""
    opening = compiled(r"[\s>]*[|│]| *" if delimiter == "|" else " *").match(line.text)
    assert opening is not None
    cells = []
    for match in compiled(_CELL_BY_DELIMITER[delimiter]).finditer(line.text.rstrip(" "), opening.end()):
        if not match[0]:
            continue
        text = match[1].strip()
        if text.startswith(('"', "`")) and text.endswith(text[0]):
            text = text.strip(text[0]).strip()
        cells.append(_Cell(line.start + match.start() + match[1].find(text), text))
    return cells


def _find_in_table(block: list[_Line]) -> Iterator[Secret]:
    lines = [line for line in block if not _is_rule(line)]
    has_header = len(block) > 1 and _is_rule(block[1])
    if not has_header:
        # Without a rule, a bar inside a line is more often a pipe or an operator.
        lines = [line for line in lines if " | " in line.text or line.text.lstrip("> ").startswith("|")]
    rows = [_cells(line, "|") for line in lines]
    columns: dict[int, _Content] = {}
    titles: list[str] = []
    is_at_top = has_header
    for position, row in enumerate(rows):
        rows_below = rows[position + 1 : position + 1 + _ROWS_THAT_TELL_THE_SHAPE]
        if _is_header(row, rows_below, is_first=has_header and position == 0, is_at_top=is_at_top):
            columns = _columns_under(row)
        else:
            yield from _find_in_columns(row, columns)
            if not columns:
                yield from _find_beside_labels(row, titles, is_whole=has_header or len(block) == 1)
        if is_at_top:
            titles = [cell.text for cell in row]
            is_at_top = _is_title(row)


def _is_title(row: list[_Cell]) -> bool:
    """Whether the real header may still follow. Readers repeat a merged cell, and name columns that have no heading."""
    texts = {cell.text for cell in row if cell.text and not fits(r"(?i)(?:unnamed:|column|spalte) ?\d+", cell.text)}
    return len(row) > 1 and len(texts) <= max(1, len(row) // 2)


def _is_header(row: list[_Cell], rows_below: list[list[_Cell]], *, is_first: bool, is_at_top: bool) -> bool:
    """Whether the row names a column of secrets. `| Password | x |` may also be a label and its value."""
    columns = _secret_columns(row)
    if not columns or not rows_below or _has_values(row, columns) or _is_glossary(row):
        return False
    others = [cell.text for column, cell in enumerate(row) if cell.text and column not in columns]
    known = [text for text in others if _is_account_heading(text)]
    if 0 in columns:
        return (is_first or (bool(known) and known == others)) and not _has_labels_in_front(rows_below)
    is_mostly_known = bool(known) and len(known) + len(columns) > len(others) - len(known)
    return is_at_top or is_mostly_known


def _has_values(row: list[_Cell], columns: dict[int, _Content]) -> bool:
    """Whether a secret or its mask stands beside its label, as in `| User | ann | Password | hunter22 |`."""
    beside = [row[column + 1].text for column in columns if column + 1 < len(row) and column + 1 not in columns]
    return any("[REDACTED:" in text or (" " not in text and shows(text, "coined")) for text in beside)


def _has_labels_in_front(rows: list[list[_Cell]]) -> bool:
    """Whether the first column names things, as "User" and "URL" do."""
    return any(_is_account_heading(row[0].text) for row in rows if row)


def _is_glossary(row: list[_Cell]) -> bool:
    return len(row) > 1 and all(cell.text.lower() in secret_words.TRANSLATIONS for cell in row[:2])


def _is_account_heading(text: str) -> bool:
    if len(text) > _MAX_HEADING_LENGTH or compiled(r"[\d@.]").search(text):
        return False
    words = words_of(text)
    return 0 < len(words) <= _MAX_HEADING_WORDS and words[-1] in secret_words.ACCOUNT_HEADINGS


def _secret_columns(row: list[_Cell]) -> dict[int, _Content]:
    columns = {}
    for column, cell in enumerate(row):
        if content := _content_of(cell.text):
            columns[column] = content
    return columns


def _columns_under(header: list[_Cell]) -> dict[int, _Content]:
    columns = _secret_columns(header)
    if secret_words.COMPARING_HEADINGS.isdisjoint(words_of(header[0].text)):
        return columns
    return dict.fromkeys(columns, "credentials")


def is_heading_of_secrets(heading: str) -> bool:
    return _content_of(heading) is not None


def _content_of(heading: str) -> _Content | None:
    """What stands under or beside this heading, if that is a secret."""
    # A document's comment or footnote follows in brackets.
    heading = heading.partition(" [")[0]
    if len(heading) > _MAX_HEADING_LENGTH or not compiled(_CLUE).search(heading.lower()):
        return None
    name = compiled(_HEADING_END).sub("", heading.replace("<br>", " "))
    if not fits(r"[\w ./:>›–-]+", name):
        return None
    words = words_of(name)
    if len(words) > _MAX_HEADING_WORDS or not secret_words.ABOUT_A_SECRET.isdisjoint(words):
        return None
    for content, pattern in _CONTENTS.items():
        if fits(pattern, " ".join(words)):
            return content
    return None


def _find_in_columns(row: list[_Cell], columns: dict[int, _Content]) -> Iterator[Secret]:
    for column, content in columns.items():
        if column >= len(row):
            continue
        cell = row[column]
        if content == "password" and cell.text.lower() in secret_words.FAVOURITES:
            yield password_at(cell.start, cell.text)
        else:
            yield from _find_in_cell(cell, content)


def _find_beside_labels(row: list[_Cell], titles: list[str], *, is_whole: bool) -> Iterator[Secret]:
    """Reads rows such as `| Password | x |`. In a schema or a manual, the `x` says something about the password."""
    for column, content in _secret_columns(row[:-1]).items():
        cell = row[column + 1]
        title = words_of(titles[column + 1]) if column + 1 < len(titles) else []
        is_described = not secret_words.DESCRIBING_HEADINGS.isdisjoint(title)
        is_pair = len(row) == 2 or title in (["value"], ["wert"]) or _is_second_pair(row, column)
        is_one_value = " " not in cell.text or is_passphrase(cell.text, min_words=3)
        if is_whole and is_pair and is_one_value and not is_described and _may_be_chosen(cell.text):
            yield from _find_in_cell(cell, content)
        elif " " not in cell.text and content != "pin":
            evidence: Evidence = "random" if is_described or content == "token" else "unusual"
            if shows(cell.text, evidence):
                yield from _find_in_cell(cell, content)


def _is_second_pair(row: list[_Cell], column: int) -> bool:
    return column == 2 and _is_account_heading(row[0].text)


def _may_be_chosen(value: str) -> bool:
    """Another script beside "Password" is a translation, and a heading is no value."""
    return bool(compiled(r"[A-Za-z0-9]").search(value)) and value.lower() not in secret_words.ACCOUNT_HEADINGS


def _find_in_cell(cell: _Cell, content: _Content) -> Iterator[Secret]:
    position = 0
    for gap in compiled(_BETWEEN_VALUES).finditer(cell.text):
        line = cell.text[position : gap.start()]
        # A remark in brackets stays.
        value = line.partition(" (")[0].partition(" [")[0].strip(" `")
        start = cell.start + position + line.find(value)
        if _is_secret(value, content):
            yield password_at(start, value)
        elif content in ("password", "credentials"):
            yield from _find_in_remark(cell.start + position, line)
        position = gap.end()


def _is_secret(value: str, content: _Content) -> bool:
    if content == "pin":
        return fits(r"\d{4,8}", value)
    if content == "token":
        is_generated = shows(value, "random") or (fits(r".*\d\D+\d.*", value) and shows(value, "mixed"))
        return is_generated and not fits(r"[0-9a-f-]{36}|[0-9a-f]{40}", value)
    if content == "credentials":
        return " " not in value and shows(value, "coined")
    if content == "key" and fits(r"[a-z]+(?:[_./-][a-z]+\d?)+-?\d{0,3}", value):
        return False
    return shows(value, "plain")


def _find_in_remark(start: int, remark: str) -> Iterator[Secret]:
    """As in "new since May: Sommer24"."""
    for match in compiled(r"[^\s()`]+").finditer(remark):
        word = match[0].rstrip(",;.")
        if word != remark and shows(word, "coined"):
            yield password_at(start + match.start(), word)


def _find_in_separated(lines: list[_Line], folded: str) -> Iterator[Secret]:
    """Reads CSV and aligned columns, from a header down to the first line of another width."""
    delimiter = ""
    width = 0
    columns: dict[int, _Content] = {}
    for line, line_below in pairwise([*lines, _Line(0, "")]):
        if columns:
            row = _cells(line, delimiter)
            # An empty last cell is not counted.
            if len(row) == width or (len(row) == width - 1 and line.text.endswith(delimiter)):
                yield from _find_in_columns(row, columns)
                continue
            columns = {}
        delimiter = _delimiter_of_header(line, line_below, folded)
        if delimiter:
            header = _cells(line, delimiter)
            width = len(header)
            columns = _secret_columns(header)


def _delimiter_of_header(line: _Line, line_below: _Line, folded: str) -> str:
    """The delimiter if the line is a header with a column of secrets. A list of arguments in code is none."""
    if line.text.startswith((" ", "\t")) or line.text.endswith((",", ".")):
        return ""
    delimiter = next((candidate for candidate in ("\t", ";", ",", "  ") if candidate in line.text), "")
    if not delimiter or delimiter not in line_below.text or not _has_clue([line], folded):
        return ""
    row = _cells(line, delimiter)
    if not all(len(cell.text) <= _MAX_HEADING_LENGTH and fits(r"[\w ./#()-]*", cell.text) for cell in row):
        return ""
    has_account = any(_is_account_heading(cell.text) for cell in row)
    return delimiter if has_account and _secret_columns(row) and not _has_values(row, _secret_columns(row)) else ""
