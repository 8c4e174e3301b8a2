"""What a placeholder inherits from the slide's layout and master."""

from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import MISSING, Node

TITLES = ("title", "ctrTitle")
MARGINS = ("dt", "ftr", "hdr", "sldNum")


def properties(shape: Node) -> Node:
    """Each kind of shape has its own name for the element that describes it."""
    return next((child for child in shape.children if child.tag.startswith("p:nv")), MISSING)


def placeholder(shape: Node) -> Node:
    return properties(shape).child("p:nvPr", "p:ph")


def role(shape: Node) -> str:
    """Such as "title", or "" for a shape that is no placeholder."""
    found = placeholder(shape)
    return found.get("type", "obj") if found else ""


class Layout:
    def __init__(self, slide: Member) -> None:
        self.member = slide.first_related("slideLayout")
        self.master = self.member.first_related("slideMaster")
        self._in_layout = _placeholders(self.member)
        self._in_master = _placeholders(self.master)

    def ancestors(self, shape: Node) -> list[Node]:
        """The placeholders that the shape inherits from, the nearest first."""
        if not placeholder(shape):
            return []
        index = placeholder(shape).number("idx")
        alike = [other for other in self._in_layout if _family(other) == _family(shape)]
        same = [other for other in alike if placeholder(other).number("idx") == index]
        in_master = [other for other in self._in_master if _family(other) == _family(shape)]
        return (same or [other for other in alike if role(other) == role(shape)])[:1] + in_master[:1]

    def text_styles(self, shape: Node) -> list[Node]:
        styles = [ancestor.child("p:txBody", "a:lstStyle") for ancestor in self.ancestors(shape)]
        if placeholder(shape):
            styles.append(self.master.root.child("p:txStyles", f"p:{_family(shape)}Style"))
        return styles


def _placeholders(member: Member) -> list[Node]:
    return [shape for shape in member.root.child("p:cSld", "p:spTree").children if placeholder(shape)]


def _family(shape: Node) -> str:
    """The master has one placeholder for all titles, and one for all kinds of content."""
    if role(shape) in MARGINS:
        return role(shape)
    return "title" if role(shape) in TITLES else "body"
