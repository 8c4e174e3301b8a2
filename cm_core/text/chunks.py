"""Cuts text at Markdown and sentence boundaries into pieces that fit an embedder's window."""

import re
from collections.abc import Iterator

from cm_core.text import naming
from cm_core.text.markdown import structure

# In bytes of UTF-8, which follow a tokenizer's count across scripts better than characters do.
TARGET = 300
LONGEST = 450
# A paragraph ends its chunk once that has this much. Then an edit moves no boundary far from it.
_ENOUGH = 120

_HEADING = re.compile(r" {0,3}#{1,6}\s")
_SPOKEN = re.compile(r"\**[A-ZÄÖÜ][\w.'-]{0,20}(?: [\w.'-]{1,20})?\**:\** \S")
_ITEM = re.compile(r"\s*([-*+>|]|\d+[.)])\s")
_SENTENCE_END = re.compile(r"(?<=[^\s.]{2}[.!?])\s+(?=[^a-zäöü])|(?<=[.!?][\"”»)])\s+|(?<=[。！？])")


def split(text: str) -> list[str]:
    """Every word of the text is in exactly one chunk, in order."""
    chunks: list[str] = []
    current = ""
    for block, cut_from in _blocks(text):
        separator = "\n"
        if _size(current) >= cut_from and not _is_heading(current, before=block):
            chunks.append(current)
            current = ""
        # What someone said in one go stays together while it fits.
        for piece in [block] if _SPOKEN.match(block) and _size(block) <= LONGEST else _sentences(block):
            room = LONGEST if _size(current) < _ENOUGH / 2 else TARGET
            if current and _size(current) + 1 + _size(piece) > room:
                chunks.append(current)
                current = ""
            current = f"{current}{separator}{piece}" if current else piece
            separator = " "
    return [chunk for chunk in (*chunks, current) if chunk]


def speaker(chunk: str) -> str | None:
    """Who speaks, in a chunk such as "Ada: Hello"."""
    return found.group().partition(":")[0].strip("*") if (found := _SPOKEN.match(chunk)) else None


def _is_heading(chunk: str, before: str) -> bool:
    """A heading belongs with the text below it."""
    return bool(_HEADING.match(chunk)) and "\n" not in chunk and not _SPOKEN.match(before)


def _blocks(text: str) -> Iterator[tuple[str, float]]:
    """Each paragraph, item or line of code, with the size from which the chunk before it is closed."""
    block: list[str] = []
    cut_from: float = 0
    after_blank = closed = False
    for line, is_code in structure.lines(text):
        if not line.strip():
            after_blank = True
            continue
        heading = not is_code and bool(_HEADING.match(line))
        opens = heading or (not is_code and bool(_SPOKEN.match(line)))
        if opens or after_blank or closed or is_code or _ITEM.match(line):
            if block:
                yield " ".join(block), cut_from
            block, cut_from = [], 0 if opens else _ENOUGH if after_blank else float("inf")
        block.append(line.strip())
        after_blank, closed = False, heading or is_code
    if block:
        yield " ".join(block), cut_from


def _sentences(block: str) -> Iterator[str]:
    for sentence in filter(None, _SENTENCE_END.split(block)):
        position = 0
        while _size(sentence[position : position + LONGEST + 1]) > LONGEST:
            piece = sentence[position : position + TARGET].encode()[:TARGET].decode(errors="ignore")
            piece = piece[: max(naming.last_gap(sentence[position : position + TARGET + 2], len(piece)), 0)] or piece
            yield piece.strip()
            position += len(piece)
        if rest := sentence[position:].strip():
            yield rest


def _size(text: str) -> int:
    return len(text.encode())
