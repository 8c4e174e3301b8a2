"""Pictures, shapes, text boxes and embedded objects."""

from collections.abc import Callable, Iterator

from cm_core.formats.readers.content import paragraphs
from cm_core.formats.readers.content.blocks import Aside, Block, Inline, Kind, LeftOut, Picture, paragraph
from cm_core.formats.readers.content.text_document import WATERMARK
from cm_core.formats.readers.ooxml import graphics
from cm_core.formats.readers.rtf.syntax import Binary, Group

GROUPS = frozenset(["pict", "shp", "shpgrp", "do", "object", "NeXTGraphic"])
# Without text or an arrowhead, these only frame or divide: rectangles, lines and an empty text box.
_DECORATIONS = ("1", "2", "20", "32", "202")
_OLDER_DECORATIONS = ("dprect", "dpline", "dptxbx")

ReadTextBox = Callable[[Group], list[Block]]


def content(drawing: Group, codec: str, read_text_box: ReadTextBox) -> list[Inline | Block]:
    """What stands in the drawing's place in the line, and the blocks that follow the paragraph."""
    match drawing.name:
        case "pict":
            return [_picture(drawing, _description(_properties(drawing.group("picprop")), codec))]
        case "object":
            return [graphics.embedded_object(drawing.group("objclass").text(codec).strip(), "")]
        case "NeXTGraphic":
            # TextEdit keeps the picture in a file of this name.
            return [Picture(drawing.text(codec).strip())]
        case "do":
            text = [block for box in drawing.below("dptxbxtext") for block in read_text_box(box)]
            is_marked = not text and drawing.words().keys().isdisjoint(_OLDER_DECORATIONS)
            return [LeftOut(Kind.DRAWING)] if is_marked else [*text]
    return paragraphs.with_one_marker_for_shapes(list(_shape(drawing, codec, read_text_box)))


def _shape(shape: Group, codec: str, read_text_box: ReadTextBox) -> Iterator[Inline | Block]:
    body = next(iter(shape.groups("shpinst")), shape)
    properties = _properties(body)

    def value(name: str) -> str:
        return properties.get(name, Group()).text(codec).strip()

    if value("fHidden") == "1":
        yield paragraphs.HIDDEN
        return
    description = _description(properties, codec)
    parts = body.groups("shp", "shpgrp")
    text = [block for box in body.groups("shptxt") for block in read_text_box(box)]
    has_arrowhead = not {value("lineStartArrowhead"), value("lineEndArrowhead")} <= {"", "0"}
    is_figure = not parts and (value("shapeType") not in _DECORATIONS or has_arrowhead)

    if pictures := [picture for stored in properties.values() for picture in stored.below("pict")]:
        yield _picture(pictures[0], description)
    elif word_art := value("gtextUNICODE"):
        text.append(paragraph(word_art))
    elif not text and (description or is_figure):
        yield LeftOut(Kind.DRAWING, description)
    yield from [Aside(WATERMARK, text)] if WATERMARK.lower() in value("wzName").lower() else text
    for part in parts:
        yield from _shape(part, codec, read_text_box)


def _properties(owner: Group) -> dict[str, Group]:
    return {entry.group("sn").text("ascii").strip(): entry.group("sv") for entry in owner.groups("sp")}


def _description(properties: dict[str, Group], codec: str) -> str:
    return properties.get("wzDescription", Group()).text(codec)


def _picture(picture: Group, description: str) -> Picture:
    for item in picture.items:
        if isinstance(item, Binary):
            return Picture(description, item.data)
    digits = b"".join(item for item in picture.items if isinstance(item, bytes))
    try:
        return Picture(description, bytes.fromhex(digits.decode("ascii")))
    except ValueError:
        return Picture(description)
