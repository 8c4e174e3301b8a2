"""What lies above the cells of an XLSX or XLSB sheet: charts, pictures, text boxes, check boxes and objects."""

import re
from collections.abc import Iterator

from cm_core.formats.readers.content.blocks import Block, Kind, LeftOut, Paragraph, Picture, paragraph
from cm_core.formats.readers.ooxml import graphics, shape_text
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import Node
from cm_core.formats.readers.sheets.sheet import Floating, Place, check_box
from cm_core.formats.readers.sheets.xml_elements import Element
from cm_core.model.errors import BadInput

_OBJECT_KINDS = ("oleObject", "package", "control")
_ANCHOR_NUMBER = re.compile(r"\d+")


def of(sheet: Member) -> list[Floating]:
    found: list[Floating] = []
    for drawing in sheet.related("drawing"):
        try:
            found += _anchored(drawing)
        except BadInput:
            found.append(Floating([Paragraph([LeftOut(Kind.DRAWING)])]))
    for legacy_drawing in sheet.related("vmlDrawing"):
        found += _controls(legacy_drawing)
    for kind in _OBJECT_KINDS:
        found += [Floating([Paragraph([LeftOut(Kind.EMBEDDED_OBJECT)])]) for _ in sheet.related(kind)]
    return found


def _anchored(drawing: Member) -> Iterator[Floating]:
    for anchor in drawing.root.children:
        corner = anchor.child("from")
        row, column = corner.child("row").text.strip(), corner.child("col").text.strip()
        place = Place(int(row), int(column)) if row.isdecimal() and column.isdecimal() else None
        for shape in anchor.below("pic", "graphicFrame", "sp", "cxnSp", "contentPart"):
            yield Floating(_shape(shape, drawing), place)


def _shape(shape: Node, drawing: Member) -> list[Block]:
    properties = shape.first("cNvPr")
    description = graphics.description(properties)
    if shape.tag == "pic":
        return [Paragraph([graphics.picture(shape, drawing, description)])]
    if shape.tag == "graphicFrame":
        return graphics.framed(shape, drawing, description)
    if shape.first("a14:compatExt"):
        # The twin of a control or an object, which is read from its own member.
        return []
    if text := shape_text.blocks(shape.child("txBody"), drawing):
        return [paragraph("[Hidden text box]"), *text] if properties.flag("hidden") else text
    if shape.tag != "contentPart" and graphics.is_decoration(shape.child("spPr")):
        return []
    return [Paragraph([LeftOut(Kind.DRAWING, description)])]


def _controls(drawing: Member) -> Iterator[Floating]:
    """They are stored as VML, which Excel does not always write as proper XML."""
    from lxml import etree

    parser = etree.XMLParser(recover=True, resolve_entities=False)
    root = etree.fromstring(drawing.data, parser) if drawing.data.strip() else None
    for shape in () if root is None else root.iter("{*}shape"):
        settings = next(shape.iter("{*}ClientData"), None)
        if settings is None:
            if shape.find("{*}imagedata") is not None:
                yield Floating([Paragraph([Picture("in the page header or footer")])])
        # The others are the frames of comments and objects.
        elif settings.get("ObjectType") not in ("Note", "Pict"):
            yield Floating([_control(shape, settings)], _corner(settings))


def _control(shape: Element, settings: Element) -> Paragraph:
    label = " ".join("".join(str(text) for box in shape.iter("{*}div") for text in box.itertext()).split())
    if settings.get("ObjectType") in ("Checkbox", "Radio"):
        return check_box(label, is_checked=settings.findtext("{*}Checked", "").strip() == "1")
    return paragraph(label) if label else Paragraph([LeftOut(Kind.EMBEDDED_OBJECT, "form control")])


def _corner(settings: Element) -> Place | None:
    """An anchor begins with a column, an offset and a row."""
    numbers = _ANCHOR_NUMBER.findall(settings.findtext("{*}Anchor", ""))
    return Place(int(numbers[2]), int(numbers[0])) if len(numbers) > 2 else None
