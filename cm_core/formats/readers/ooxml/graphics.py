"""What Word and PowerPoint place among their text: pictures, charts, SmartArt and embedded objects."""

from collections import defaultdict
from collections.abc import Iterator

from cm_core.formats.readers.content.blocks import Block, Kind, LeftOut, ListItem, Paragraph, Picture
from cm_core.formats.readers.ooxml import charts, shape_text
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import Node
from cm_core.model.errors import BadInput

FRAMED = ("c:chart", "cx:chart", "dgm:relIds", "p:oleObj")
_RECORDINGS = ("a:videoFile", "a:audioFile", "a:wavAudioFile", "a:quickTimeFile", "a:audioCd", "p14:media")
# Without text or an arrowhead, these only frame or divide what is around them.
_DECORATIONS = ("rect", "roundRect", "line", "straightConnector1")


def description(properties: Node) -> str:
    """The title and the alternative text that the author gave."""
    texts = dict.fromkeys([properties.get("title").strip(), properties.get("descr").strip()])
    return ": ".join(filter(None, texts))


def picture(node: Node, member: Member, description: str) -> Picture | LeftOut:
    """A recording is stored as the picture that stands for it."""
    if node.first(*_RECORDINGS):
        return LeftOut(Kind.RECORDING, description)
    return picture_of(member.target(node.first("a:blip").get("r:embed")), description)


def picture_of(file: Member, description: str) -> Picture:
    try:
        return Picture(description, file.data)
    except BadInput:
        return Picture(description)


def embedded_object(program: str, description: str) -> LeftOut:
    """`program` is such as "Excel.Sheet.12". The former equation editor and MathType are "Equation"."""
    if program.startswith("Equation."):
        return LeftOut(Kind.EQUATION, description)
    return LeftOut(Kind.EMBEDDED_OBJECT, description or program)


def is_decoration(shape_properties: Node) -> bool:
    has_arrowhead = any(end.get("type", "none") != "none" for end in shape_properties.below("a:headEnd", "a:tailEnd"))
    if has_arrowhead or shape_properties.child("a:custGeom"):
        return False
    return shape_properties.child("a:prstGeom").get("prst", "rect") in _DECORATIONS


def framed(frame: Node, member: Member, description: str) -> list[Block]:
    """What a graphic frame holds, other than a table or shapes. It may also be given that content itself."""
    content = frame if frame.tag in FRAMED else frame.first(*FRAMED)
    if content.tag == "p:oleObj":
        return [Paragraph([embedded_object(content.get("progId"), description)])]
    if content.tag.endswith(":chart"):
        return charts.blocks(member.target(content.get("r:id")), description)
    marker = Paragraph([LeftOut(Kind.DRAWING, description)])
    try:
        return [marker, *_smart_art(member.target(content.get("r:dm")))]
    except BadInput:
        return [marker]


def _smart_art(model: Member) -> Iterator[ListItem]:
    """Its text as an outline, as the pane for editing it shows it."""
    points = {point.get("modelId"): point for point in model.root.child("dgm:ptLst").children}
    children: dict[str, list[str]] = defaultdict(list)
    for link in sorted(model.root.child("dgm:cxnLst").children, key=lambda link: link.number("srcOrd")):
        if link.get("type", "parOf") == "parOf":
            # The lines to a point and to its neighbour can have text too.
            children[link.get("srcId")] += [link.get("parTransId"), link.get("destId"), link.get("sibTransId")]

    # It begins at the root, and ends with whatever cannot be reached from there.
    names = sorted(points, key=lambda name: points[name].get("type") != "doc")
    waiting = [(name, 0) for name in reversed(names)]
    while waiting:
        name, depth = waiting.pop()
        if name not in points:
            continue
        text = shape_text.blocks(points.pop(name).child("dgm:t"), model)
        if text:
            yield ListItem(text, depth=depth)
        waiting += [(child, depth + 1) for child in reversed(children[name])]
