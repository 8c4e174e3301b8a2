"""Leaves out Obsidian's `%% comments %%`.

Notes about code have `%%` too, as in `printf("%d%%")` and `for %%i in`. Where it is unclear, the text stays.
"""

import re
from collections.abc import Iterator

from cm_core.text.markdown import structure

# Not the percent sign after a number or a placeholder.
_OPENING = re.compile(r"(?<![\d%])(?<!%[a-z])(?<!\df)(?<!%\.f)%%")
# Not the start of a variable.
_CLOSING = re.compile(r"(?<!\s)%%|%%(?![\w~])")
_EMPTY_LINE = re.compile(r"\n[ \t]*\n")


def without(markdown: str) -> str:
    if "%%" not in markdown:
        return markdown
    pieces = []
    position = 0
    for start, end in _comments(structure.code_masked(markdown)):
        pieces.append(markdown[position:start])
        position = _after_gap(markdown, start, end)
    return "".join([*pieces, markdown[position:]])


def _comments(prose: str) -> Iterator[tuple[int, int]]:
    """The start and end of each comment. One that is never closed is text."""
    position = 0
    closing = None
    while opening := _OPENING.search(prose, position):
        if closing is None or closing.start() < opening.end():
            closing = _CLOSING.search(prose, opening.end())
        if closing is None:
            return
        stands_apart = _starts_line(prose, opening.start()) or _ends_line(prose, closing.end())
        if stands_apart or not _EMPTY_LINE.search(prose, opening.end(), closing.start()):
            yield opening.start(), closing.end()
            position = closing.end()
        else:
            position = opening.end()


def _after_gap(text: str, start: int, end: int) -> int:
    """Where the text goes on, so that a comment leaves no double space, and no empty line in a list or a table."""
    is_at_start = _starts_line(text, start)
    if is_at_start and text.startswith("\n", end):
        return end + 1
    if text.startswith(" ", end) and (is_at_start or text[start - 1] == " "):
        return end + 1
    return end


def _starts_line(text: str, position: int) -> bool:
    return position == 0 or text[position - 1] == "\n"


def _ends_line(text: str, position: int) -> bool:
    return text[position : position + 1] in ("", "\r", "\n")
