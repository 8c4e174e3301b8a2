"""Pictures, charts, shapes and text boxes, both as Word stores them today and in the older VML."""

from collections.abc import Callable, Iterator

from cm_core.formats.readers.content import paragraphs
from cm_core.formats.readers.content.blocks import Aside, Block, Inline, Kind, LeftOut, Paragraph, paragraph
from cm_core.formats.readers.content.text_document import WATERMARK
from cm_core.formats.readers.ooxml import graphics
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import Node

_VML_FIGURES = ("v:shape", "v:oval", "v:polyline", "v:curve", "v:arc")
_VML_DECORATIONS = ("v:rect", "v:roundrect", "v:line", "v:image")
_SHAPES = ("wps:wsp", "wp:wsp")

ReadTextBox = Callable[[Node], list[Block]]


def content(drawing: Node, member: Member, read_text_box: ReadTextBox) -> list[Inline | Block]:
    """What stands in the drawing's place in the line, and the blocks that follow the paragraph."""
    if program := drawing.child("o:OLEObject") or drawing.child("w:objectEmbed") or drawing.child("w:control"):
        name = program.get("ProgID") or program.get("w:progId") or program.get("w:name")
        return [graphics.embedded_object(name, drawing.child("v:shape").get("alt"))]
    properties = drawing.first("wp:docPr")
    if drawing.tag == "w:drawing" and properties.flag("hidden"):
        return [LeftOut(Kind.HIDDEN_TEXT)]

    description = graphics.description(properties) if drawing.tag == "w:drawing" else ""
    parts = list(drawing.below("pic:pic", *graphics.FRAMED, *_SHAPES, *_VML_FIGURES, *_VML_DECORATIONS))
    found: list[Inline | Block] = []
    for part in parts:
        found += _part(part, drawing, member, read_text_box, description if len(parts) == 1 else "")
    if (not parts and drawing.first("a:graphic", "w14:contentPart")) or (len(parts) > 1 and description):
        found.insert(0, LeftOut(Kind.DRAWING, description))
    return paragraphs.with_one_marker_for_shapes(found)


def _part(
    part: Node, drawing: Node, member: Member, read_text_box: ReadTextBox, description: str
) -> Iterator[Inline | Block]:
    if part.tag.startswith("v:"):
        yield from _vml_shape(part, member, read_text_box)
    elif part.tag == "pic:pic":
        yield graphics.picture(part, member, description or graphics.description(part.first("pic:cNvPr")))
    elif part.tag in _SHAPES:
        shape = part.child("wps:spPr") or part.child("wp:spPr")
        text = read_text_box(part.first("w:txbxContent", "wp:txbxContent"))
        if shape.child("a:blipFill"):
            yield graphics.picture(shape, member, description)
        elif not text and (description or not graphics.is_decoration(shape)):
            yield LeftOut(Kind.DRAWING, description)
        is_watermark = WATERMARK.lower() in drawing.first("wp:docPr").get("name").lower()
        yield from [Aside(WATERMARK, text)] if is_watermark else text
    else:
        marker, *rest = graphics.framed(part, member, description)
        yield from marker.inlines if isinstance(marker, Paragraph) else [marker]
        yield from rest


def _vml_shape(shape: Node, member: Member, read_text_box: ReadTextBox) -> Iterator[Inline | Block]:
    text = read_text_box(shape.first("w:txbxContent"))
    word_art = shape.child("v:textpath").get("string")
    if image := shape.child("v:imagedata"):
        file = member.target(image.get("r:id") or image.get("o:relid"))
        yield graphics.picture_of(file, shape.get("alt") or image.get("o:title"))
    elif word_art:
        is_watermark = WATERMARK.lower() in shape.get("id").lower()
        yield Aside(WATERMARK, [paragraph(word_art)]) if is_watermark else paragraph(word_art)
    elif not text and (shape.tag in _VML_FIGURES or shape.get("alt") or shape.child("v:stroke").get("endarrow")):
        yield LeftOut(Kind.DRAWING, shape.get("alt"))
    yield from text
