"""Lays a table out so that each value stands under its heading, and writes it as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from cm_core.model.errors import BadInput
from cm_core.text.privacy.secret_tables import is_heading_of_secrets

# A longer text is not repeated in each cell that it covers.
_LONGEST_REPEATED = 200
_SAME_AS_ABOVE = "(as above)"
_SAME_AS_LEFT = "(as left)"
_MAX_COLUMN_SPAN = 1000
_MAX_CELLS = 20_000_000


@dataclass(frozen=True)
class Span:
    """A cell's text, and how many rows and columns it covers."""

    text: str
    rows: int = 1
    columns: int = 1


def filled(rows: Sequence[Sequence[Span]]) -> list[list[str]]:
    """Rows of equal width. A merged cell is repeated in each place that it covers, so each row can be read alone."""
    placed: list[dict[int, str]] = [{} for _ in rows]
    width = 0
    for number, row in enumerate(rows):
        column = 0
        for span in row:
            while column in placed[number]:
                column += 1
            columns = range(column, column + min(max(span.columns, 1), _MAX_COLUMN_SPAN))
            width = max(width, columns.stop)
            check_size(width * len(rows))
            _place(span.text, placed[number : number + max(span.rows, 1)], columns)
            column = columns.stop

    grid = []
    for row, cells in zip(rows, placed, strict=True):
        is_caption = len(row) == 1 and row[0].columns >= width
        grid.append([row[0].text] + [""] * (width - 1) if is_caption else _in_order(cells, width))
    return grid


def check_size(cells: int, most: int = _MAX_CELLS) -> None:
    if cells > most:
        raise BadInput(f"It has a table that is too large, with more than {most:,} cells.")


def repeated(text: str, *, is_below: bool) -> str:
    """What stands in a further place that a merged cell covers."""
    if len(text) <= _LONGEST_REPEATED:
        return text
    return _SAME_AS_ABOVE if is_below else _SAME_AS_LEFT


def markdown(rows: Iterable[Sequence[str]]) -> str:
    """The rows, which are Markdown already, without the rows and columns that are empty throughout."""
    kept = [row for row in rows if any(row)]
    if not kept:
        return ""
    used: set[int] = set()
    for row in kept:
        used.update(column for column, cell in enumerate(row) if cell)
    columns = sorted(used)
    lines = []
    for row in kept:
        lines.append(_line(_escaped(row[column]) if column < len(row) else "" for column in columns))
    lines.insert(1, _line("---" for _ in columns))
    return "\n".join(lines)


def in_one_line(rows: Sequence[Sequence[str]]) -> str:
    """For a table within a cell or a footer. A secret follows its heading, without which it would not be masked."""
    lines = []
    for number, row in enumerate(rows):
        line = ""
        for column, cell in enumerate(row):
            if not cell:
                continue
            if column and is_heading_of_secrets(row[column - 1]):
                line += f": {cell}"
            elif number and is_heading_of_secrets(rows[0][column]):
                line += f", {rows[0][column]}: {cell}"
            else:
                line += f", {cell}"
        lines.append(line.removeprefix(", "))
    return "; ".join(filter(None, lines))


def _place(text: str, rows: Sequence[dict[int, str]], columns: range) -> None:
    rows[0].setdefault(columns.start, text)
    for offset, cells in enumerate(rows):
        for column in columns:
            cells.setdefault(column, repeated(text, is_below=offset > 0))


def _in_order(cells: dict[int, str], width: int) -> list[str]:
    return [cells.get(column, "") for column in range(width)]


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escaped(cell: str) -> str:
    return " ".join(cell.splitlines()).replace("|", "\\|")
