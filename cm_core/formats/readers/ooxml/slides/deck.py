"""Reads a PowerPoint file."""

from collections.abc import Iterator

from cm_core.formats.readers import office
from cm_core.formats.readers.content.blocks import Aside, Block, Heading, Inline, ListItem, Paragraph, Text, paragraph
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.ooxml.package import Member, Package
from cm_core.formats.readers.ooxml.slides import comments, layout
from cm_core.formats.readers.ooxml.slides.shapes import Shapes
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput
from cm_core.text import naming

_NOTES_HEADING = Heading(3, [Text("Notes:")])


def read(data: bytes, name: str) -> Parsed:
    presentation = Package(data).main("ppt/presentation.xml")
    deck = _Deck(presentation)
    writer = Writer()
    parts = []
    blank_slides = []
    damaged_slides = []
    for number, entry in enumerate(presentation.root.child("p:sldIdLst").all("p:sldId"), 1):
        slide = presentation.target(entry.get("r:id"))
        try:
            text = writer.markdown(deck.blocks(slide))
        except BadInput:
            damaged_slides.append(str(number))
            continue
        slide.release()
        if text:
            parts.append(Part(text, place=str(number), title=naming.first_heading(text, deepest=1) or ""))
        else:
            blank_slides.append(str(number))

    gaps = []
    if damaged_slides and not parts:
        raise BadInput("Its slides are damaged.")
    if damaged_slides:
        gaps.append(f"These slides are damaged, and were left out: {', '.join(damaged_slides)}.")
    if blank_slides:
        gaps.append(f"These slides have no text: {', '.join(blank_slides)}.")
    title, day = office.title_and_day(data)
    return Parsed(parts, unit="slide", title=title, day=day, left_out=writer.left_out, gaps=gaps)


class _Deck:
    def __init__(self, presentation: Member) -> None:
        self._authors = comments.authors(presentation)
        self._given_templates: set[Member] = set()

    def blocks(self, slide: Member) -> list[Block]:
        if not slide:
            raise BadInput("A slide is missing.")
        shapes = Shapes(slide)
        titles = [shape for shape in shapes.all if layout.role(shape) in layout.TITLES]
        margins = [shape for shape in shapes.all if layout.role(shape) in layout.MARGINS]
        content = [shape for shape in shapes.all if layout.role(shape) not in layout.TITLES + layout.MARGINS]
        found = _as_title(shapes.blocks(titles))
        if not slide.root.flag("show", default=True):
            found.append(paragraph("[Hidden slide]"))
        found += shapes.backdrop() + shapes.blocks(content) + shapes.blocks(margins)
        found += self._template(slide, shapes.layout)
        found += comments.blocks(slide, self._authors)
        return found + _notes(slide.first_related("notesSlide"))

    def _template(self, slide: Member, inherited: layout.Layout) -> Iterator[Block]:
        """What the layout and the master show on all their slides, such as "Confidential". It is given on the first."""
        for above, template in ((slide, inherited.member), (inherited.member, inherited.master)):
            if not above.root.flag("showMasterSp", default=True):
                return
            if template not in self._given_templates:
                self._given_templates.add(template)
                shapes = Shapes(template)
                fixed = [
                    shape for shape in shapes.all if not layout.placeholder(shape) and shape.first("a:t", "a:blip")
                ]
                yield Paragraph([Aside("Slide template", shapes.backdrop() + shapes.blocks(fixed))])


def _as_title(blocks: list[Block]) -> list[Block]:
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


def _notes(page: Member) -> list[Block]:
    shapes = Shapes(page)
    found = shapes.blocks([shape for shape in shapes.all if layout.role(shape) not in ("sldImg", *layout.MARGINS)])
    return [_NOTES_HEADING, *found] if found else []
