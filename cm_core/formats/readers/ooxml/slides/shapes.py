"""The shapes on a slide, a layout or a page of notes."""

from collections.abc import Iterator

from cm_core.formats.readers.content import slides
from cm_core.formats.readers.content.blocks import Aside, Block, Cell, Kind, LeftOut, Paragraph, Table
from cm_core.formats.readers.content.reading_order import Box
from cm_core.formats.readers.ooxml import graphics, shape_text
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.slides import layout
from cm_core.formats.readers.ooxml.tree import Node

_SHAPES = ("p:sp", "p:grpSp", "p:pic", "p:graphicFrame", "p:cxnSp", "p:contentPart")
_MARGIN_LABELS = {"dt": "Date", "ftr": "Footer", "hdr": "Header"}


class Shapes:
    def __init__(self, member: Member) -> None:
        self.layout = layout.Layout(member)
        self.all = member.root.child("p:cSld", "p:spTree").all(*_SHAPES)
        self._member = member

    def blocks(self, shapes: list[Node]) -> list[Block]:
        return slides.with_one_figure(list(self._in_order(shapes)))

    def backdrop(self) -> list[Block]:
        """The picture in the background, and controls such as a check box, which are not among the shapes."""
        slide = self._member.root.child("p:cSld")
        found: list[Block] = []
        if fill := slide.child("p:bg").first("a:blipFill"):
            found.append(Paragraph([graphics.picture(fill, self._member, "")]))
        for control in slide.child("p:controls").children:
            found.append(Paragraph([graphics.embedded_object("", control.get("name"))]))
        return found

    def _in_order(self, shapes: list[Node]) -> Iterator[Block]:
        return slides.in_order((self._box(shape), list(self._shape(shape))) for shape in shapes)

    def _box(self, shape: Node) -> Box:
        for source in (shape, *self.layout.ancestors(shape)):
            frame = source.child("p:xfrm") or (source.child("p:spPr") or source.child("p:grpSpPr")).child("a:xfrm")
            if frame:
                corner, size = frame.child("a:off"), frame.child("a:ext")
                return Box(corner.number("x"), corner.number("y"), size.number("cx"), size.number("cy"))
        return Box(0, 0, 0, 0)

    def _shape(self, shape: Node) -> Iterator[Block]:
        properties = layout.properties(shape).child("p:cNvPr")
        description = graphics.description(properties)
        if properties.flag("hidden"):
            if shape.first("a:t", "a:blip", "a:graphic"):
                yield Paragraph([LeftOut(Kind.HIDDEN_TEXT)])
        elif shape.tag == "p:grpSp":
            if description:
                yield Paragraph([LeftOut(Kind.DRAWING, description)])
            yield from self._in_order(shape.all(*_SHAPES))
        elif shape.tag == "p:pic":
            yield Paragraph([graphics.picture(shape, self._member, description)])
        elif table := shape.child("a:graphic", "a:graphicData", "a:tbl"):
            yield Table([self._cells(row) for row in table.all("a:tr")])
        elif shape.tag in ("p:graphicFrame", "p:contentPart"):
            yield from graphics.framed(shape, self._member, description)
        else:
            yield from self._text_shape(shape, description)
        if address := self._member.address(properties.child("a:hlinkClick").get("r:id")):
            yield slides.link(address)

    def _text_shape(self, shape: Node, description: str) -> Iterator[Block]:
        text = shape_text.blocks(shape.child("p:txBody"), self._member, self.layout.text_styles(shape))
        role = layout.role(shape)
        if shape.child("p:spPr", "a:blipFill"):
            yield Paragraph([graphics.picture(shape.child("p:spPr"), self._member, description)])
        elif not text and description:
            yield Paragraph([LeftOut(Kind.DRAWING, description)])
        elif not text and not graphics.is_decoration(shape.child("p:spPr")):
            yield slides.FIGURE
        if role not in layout.MARGINS:
            yield from text
        elif role in _MARGIN_LABELS:
            yield Paragraph([Aside(_MARGIN_LABELS[role], text)])

    def _cells(self, row: Node) -> list[Cell]:
        cells = []
        for cell in row.all("a:tc"):
            if not cell.flag("hMerge") and not cell.flag("vMerge"):
                text = shape_text.blocks(cell.child("a:txBody"), self._member)
                cells.append(Cell(text, rows=cell.number("rowSpan", 1), columns=cell.number("gridSpan", 1)))
        return cells
