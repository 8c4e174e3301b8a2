"""Reads a PowerPoint file."""

from collections.abc import Iterator

from cm_core.formats.readers import office_metadata
from cm_core.formats.readers.content import slides
from cm_core.formats.readers.content.blocks import Block
from cm_core.formats.readers.ooxml.package import Member, Package
from cm_core.formats.readers.ooxml.slides import comments, layout
from cm_core.formats.readers.ooxml.slides.shapes import Shapes
from cm_core.formats.readers.parsed import Parsed
from cm_core.model.errors import BadInput


def read(data: bytes, name: str) -> Parsed:
    presentation = Package(data).main("ppt/presentation.xml")
    entries = presentation.root.child("p:sldIdLst").all("p:sldId")
    members = [presentation.target(entry.get("r:id")) for entry in entries]
    return slides.document(members, _Deck(presentation).blocks, *office_metadata.title_and_day(data))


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
        found = slides.as_title(shapes.blocks(titles))
        if not slide.root.flag("show", default=True):
            found.append(slides.HIDDEN)
        found += shapes.backdrop() + shapes.blocks(content) + shapes.blocks(margins)
        found += self._template(slide, shapes.layout)
        found += comments.blocks(slide, self._authors)
        found += _notes(slide.first_related("notesSlide"))
        slide.release()
        return found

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
                yield slides.as_template(shapes.backdrop() + shapes.blocks(fixed))


def _notes(page: Member) -> list[Block]:
    shapes = Shapes(page)
    found = shapes.blocks([shape for shape in shapes.all if layout.role(shape) not in ("sldImg", *layout.MARGINS)])
    return slides.as_notes(found)
