"""What the presentations of all programs share: a slide's title, marks and notes, and the document of all slides."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from cm_core.formats.readers.content import reading_order
from cm_core.formats.readers.content.blocks import (
    Aside,
    Block,
    Heading,
    Inline,
    Kind,
    LeftOut,
    ListItem,
    Paragraph,
    Text,
    paragraph,
)
from cm_core.formats.readers.content.reading_order import Box
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput
from cm_core.text import naming

Slide = TypeVar("Slide")

HIDDEN = paragraph("[Hidden slide]")
# An arrow or another shape that has no text.
FIGURE = Paragraph([LeftOut(Kind.DRAWING)])


def document(
    slides: Iterable[Slide], read: Callable[[Slide], list[Block]], title: str, day: str, unit: str = "slide"
) -> Parsed:
    """`read` raises BadInput for a slide that is damaged."""
    writer = Writer()
    parts = []
    blank_slides = []
    damaged_slides = []
    for number, slide in enumerate(slides, 1):
        try:
            text = writer.markdown(read(slide))
        except BadInput:
            damaged_slides.append(str(number))
            continue
        if text:
            parts.append(Part(text, place=str(number), title=naming.first_heading(text, deepest=1) or ""))
        else:
            blank_slides.append(str(number))

    gaps = []
    if damaged_slides and not parts:
        raise BadInput(f"Its {unit}s are damaged.")
    if damaged_slides:
        gaps.append(f"These {unit}s are damaged, and were left out: {', '.join(damaged_slides)}.")
    if blank_slides:
        gaps.append(f"These {unit}s have no text: {', '.join(blank_slides)}.")
    return Parsed(parts, unit=unit, title=title, day=day, left_out=writer.left_out, gaps=gaps)


def as_title(blocks: Iterable[Block]) -> list[Block]:
    """The lines of a title as one heading. Markers stand below it."""
    words: list[Inline] = []
    others = []
    for block in blocks:
        line = block.blocks[0] if isinstance(block, ListItem) else block
        if isinstance(line, Paragraph) and any(isinstance(inline, Text) for inline in line.inlines):
            words += [Text(f" {block.label} " if isinstance(block, ListItem) else " "), *line.inlines]
        else:
            others.append(block)
    return [Heading(1, words), *others]


def as_notes(blocks: Sequence[Block]) -> list[Block]:
    return [Heading(3, [Text("Notes:")]), *blocks] if blocks else []


def as_template(blocks: Sequence[Block]) -> Paragraph:
    """What a master shows on all its slides, such as "Confidential"."""
    return Paragraph([Aside("Slide template", blocks)])


def link(address: str) -> Paragraph:
    """Where a click on a shape leads."""
    return Paragraph([Aside("Link", [paragraph(address)])])


def in_order(shapes: Iterable[tuple[Box, list[Block]]]) -> Iterator[Block]:
    """The blocks of these shapes, as a person reads them."""
    placed = []
    for box, blocks in shapes:
        if blocks == [FIGURE]:
            # An arrow between two columns would join them.
            yield FIGURE
        elif blocks:
            placed.append((box, blocks))
    for blocks in reading_order.ordered(placed):
        yield from blocks


def with_one_figure(blocks: Sequence[Block]) -> list[Block]:
    """All the arrows and figures that have no text get one marker together, at the end."""
    others = [block for block in blocks if block is not FIGURE]
    return others if len(others) == len(blocks) else [*others, FIGURE]
