"""Makes a document of a word processor's body, headers and footers."""

import re
from collections.abc import Iterable, Sequence

from cm_core.formats.readers.content import plain_text
from cm_core.formats.readers.content.blocks import Aside, Block, Heading, Paragraph, Table, Text
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.parsed import Parsed, Part

HEADER = "Page header"
FOOTER = "Page footer"
WATERMARK = "Watermark"

_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page|seite)?\W*(?:\d{1,3}\W*)?(?:(?:of|von)\s*\d{0,4}|(?<=/)\s*\d{1,3})?\W*")
_LONGEST_PAGE_NUMBER = 30
_MAX_DESCRIPTION_LENGTH = 2000


class Margins:
    """The headers and footers, and the watermarks in them. What several sections repeat is given once."""

    def __init__(self) -> None:
        self.watermarks: dict[tuple[str, ...], Aside] = {}
        self.asides: dict[tuple[str, str], Aside] = {}

    def add(self, label: str, blocks: Iterable[Block], *, has_page_number: bool) -> None:
        kept = []
        for block in blocks:
            marks, rest = _without_watermarks(block)
            self.watermarks |= {tuple(plain_text.lines(mark.blocks)): mark for mark in marks}
            if not (has_page_number and _is_page_number(rest)):
                kept.append(rest)
        self.asides[label, repr(kept)] = Aside(label, kept)


def document(body: Sequence[Block], margins: Margins, title: str, day: str, comments: Sequence[Aside] = ()) -> Parsed:
    """`comments` are those that have no place in the body."""
    writer = Writer()
    opening = writer.markdown(Paragraph([watermark]) for watermark in margins.watermarks.values())
    text = writer.markdown(body)
    closing = writer.markdown(Paragraph([aside]) for aside in [*comments, *margins.asides.values()])
    # In a document that is split, the description is what its own note has of the headers and footers.
    # Taken out of its table, a password could not be recognised.
    blocks = [block for margin in margins.asides.values() for block in margin.blocks if not isinstance(block, Table)]
    lines = dict.fromkeys(plain_text.lines(blocks))
    return Parsed(
        [Part("\n\n".join(filter(None, [opening, text, closing])))],
        title=title or _opening_heading(body),
        day=day,
        description=" · ".join(lines)[:_MAX_DESCRIPTION_LENGTH],
        left_out=writer.left_out,
    )


def _opening_heading(body: Sequence[Block]) -> str:
    is_heading = body and isinstance(body[0], Heading) and body[0].level == 1
    return " ".join(plain_text.lines(body[:1])) if is_heading else ""


def _without_watermarks(block: Block) -> tuple[list[Aside], Block]:
    if not isinstance(block, Paragraph):
        return [], block
    marks = [inline for inline in block.inlines if isinstance(inline, Aside) and inline.label == WATERMARK]
    return marks, Paragraph([inline for inline in block.inlines if inline not in marks])


def _is_page_number(block: Block) -> bool:
    """The file has that of whichever page was laid out last."""
    if not isinstance(block, Paragraph) or not all(isinstance(inline, Text) for inline in block.inlines):
        return False
    text = " ".join(plain_text.lines([block]))
    return len(text) <= _LONGEST_PAGE_NUMBER and bool(_PAGE_NUMBER.fullmatch(text))
