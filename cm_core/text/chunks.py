"""Cuts text at Markdown and sentence boundaries into pieces that fit an embedder's window."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from cm_core.text import naming
from cm_core.text.markdown import marked_spans, structure

# Sizes are in bytes of UTF-8, which follow a tokenizer's count across scripts better than characters do.
TARGET = 300
LONGEST = 450
# A paragraph ends its chunk once that has this much. Then an edit moves no boundary far from it.
_ENOUGH = 120
# A smaller chunk says too little by itself, so it may grow to LONGEST.
_TINY = _ENOUGH // 2

_HEADING = re.compile(r" {0,3}#{1,6}\s")
# A turn of a conversation, such as "Ada: Hello" or "**Ada:** Hello".
_SPOKEN = re.compile(r"\**[A-ZÄÖÜ][\w.'-]{0,20}(?: [\w.'-]{1,20})?\**:\** \S")
_ITEM = re.compile(r"\s*([-*+>|]|\d+[.)])\s")
# The number of a step, as in "12. Open the valve", ends no sentence.
_SENTENCE_END = re.compile(
    r"(?<=[^\s.]{2}[.!?])(?<!^\d\d\.)(?<!^\d{3}\.)\s+(?=[^a-zäöü])|(?<=[.!?][\"”»)])\s+|(?<=[。！？])(?!~~|\])"
)


class _Block(NamedTuple):
    """A paragraph, a heading, an item of a list or a line of code, in one line."""

    text: str
    # It starts a new chunk if the chunk before it has at least this size.
    new_chunk_from: float


def split(text: str) -> list[str]:
    """Cuts a text into chunks. Every word of it is in exactly one chunk, in order. Struck text is marked in each."""
    chunks: list[str] = []
    current = ""
    for block in _blocks(marked_spans.line_by_line(text)):
        if _size(current) >= block.new_chunk_from and not _is_heading_of(current, block.text):
            chunks.append(current)
            current = ""
        separator = "\n"
        marked = marked_spans.MarkedText(block.text)
        end = 0
        for piece in _pieces(block.text):
            start = block.text.index(piece, end)
            end = start + len(piece)
            if current and not _fits(piece, current):
                closings, openings = marked.open_at(start)
                chunks.append(current + closings)
                current = openings + piece
            else:
                current = f"{current}{separator}{piece}" if current else piece
            separator = " "
    chunks.append(current)
    return [chunk for chunk in chunks if chunk]


def speaker(chunk: str) -> str | None:
    """Who speaks, in a chunk such as "Ada: Hello"."""
    match = _SPOKEN.match(chunk)
    if not match:
        return None
    return match.group().partition(":")[0].strip("*")


def _is_heading_of(chunk: str, block: str) -> bool:
    """Whether the chunk is only a heading, which belongs with this block below it."""
    return bool(_HEADING.match(chunk)) and "\n" not in chunk and not _SPOKEN.match(block)


def _fits(piece: str, chunk: str) -> bool:
    """Whether the chunk has room for a separator and the piece."""
    size = _size(chunk)
    limit = LONGEST if size < _TINY else TARGET
    return size + 1 + _size(piece) <= limit


def _blocks(text: str) -> Iterator[_Block]:
    lines: list[str] = []
    new_chunk_from: float = 0
    is_after_blank = False
    is_block_complete = False
    for line, is_code in structure.lines(text):
        if not line.strip():
            is_after_blank = True
            continue
        is_heading = not is_code and bool(_HEADING.match(line))
        is_spoken = not is_code and bool(_SPOKEN.match(line))
        if is_heading or is_spoken or is_after_blank or is_block_complete or is_code or _ITEM.match(line):
            if lines:
                yield _Block(" ".join(lines), new_chunk_from)
            lines = []
            if is_heading or is_spoken:
                new_chunk_from = 0
            elif is_after_blank:
                new_chunk_from = _ENOUGH
            else:
                new_chunk_from = math.inf
        lines.append(line.strip())
        is_after_blank = False
        is_block_complete = is_heading or is_code
    if lines:
        yield _Block(" ".join(lines), new_chunk_from)


def _pieces(block: str) -> Iterator[str]:
    """The parts of a block that are never cut. What someone said in one go stays together while it fits."""
    if _SPOKEN.match(block) and _size(block) <= LONGEST:
        yield block
        return
    for sentence in _SENTENCE_END.split(block):
        yield from _cut_to_fit(sentence)


def _cut_to_fit(sentence: str) -> Iterator[str]:
    """The sentence, or if it is too long for a chunk, its parts, cut between words where possible."""
    position = 0
    while _size(sentence[position : position + LONGEST + 1]) > LONGEST:
        # `last_gap` looks at what follows a space, so it gets a little more than can fit.
        window = sentence[position : position + TARGET + 2]
        piece = window.encode()[:TARGET].decode(errors="ignore")
        gap = naming.last_gap(window, len(piece))
        if gap > 0:
            piece = piece[:gap]
        yield piece.strip()
        position += len(piece)
    if rest := sentence[position:].strip():
        yield rest


def _size(text: str) -> int:
    return len(text.encode())
