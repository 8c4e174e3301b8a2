"""The text that a page's styles add to it: the labels of its lists, and what stands before and after an element."""

import re
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode

from cm_core.formats.readers.content.numbering import bullet_label
from cm_core.formats.readers.web import counters, css, placement, sheets
from cm_core.formats.readers.web.css import Look, Looks
from cm_core.formats.readers.web.leaves import attribute

# Stands for a picture in the text, as a sign of an icon font would.
_PICTURE = "\ue000"
_TYPES = {"1": "decimal", "a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}
_TYPES |= {bullet: bullet for bullet in counters.BULLETS}
_QUOTES = {"open-quote": "“", "close-quote": "”", "no-open-quote": "", "no-close-quote": ""}
# A dash that touches its text may be a minus.
_BULLET = re.compile(r"\s*(?:[•·∙‣⁃›»→■-◿]\s*|[-–—*]\s+)")


class Added(NamedTuple):
    # None if it cannot be worked out.
    text: str | None
    look: Look

    @property
    def is_counted(self) -> bool:
        return bool(re.search(r"(?i)counters?\(", self.look.get("content")))


class _Step(NamedTuple):
    element: LexborNode
    depth: int
    list_type: str
    is_its_end: bool = False


class Generated:
    def __init__(self, root: LexborNode, looks: Looks) -> None:
        # Ways of numbering for which plain numbers stand.
        self.unknown_styles: set[str] = set()
        self._looks = looks
        self._counters = counters.Counters()
        self._added: dict[tuple[int, str], Added] = {}
        self._labels: dict[int, str] = {}
        steps = [_Step(root, 1, "disc")]
        while steps:
            step = steps.pop()
            if step.is_its_end:
                self._add(step, "after")
            else:
                steps += reversed(self._enter(step))

    def label(self, item: LexborNode) -> str:
        """It is empty for a bullet."""
        return self._labels.get(item.mem_id, "")

    def added(self, element: LexborNode, part: str) -> Added | None:
        """What stands "before" or "after" the element's own content."""
        return self._added.get((element.mem_id, part))

    def _enter(self, step: _Step) -> list[_Step]:
        """Returns the steps within the element."""
        element = step.element
        look = self._looks.of(element)
        if look.get("display") == "none" and css.is_hidden(element, look) and element.tag not in ("html", "body"):
            return []
        self._counters.count(look, step.depth, element)
        list_type = _list_type(element, look) or step.list_type
        if look.get("display") == counters.LIST_ITEM:
            self._labels[element.mem_id] = self._marker(element, list_type)
        self._add(step, "before")
        if element.tag == "li" and not self.label(element):
            self._take_label_from_before(element)
        children = [_Step(child, step.depth + 1, list_type) for child in element.iter() if child.is_element_node]
        return [*children, step._replace(is_its_end=True)]

    def _add(self, step: _Step, part: str) -> None:
        look = self._looks.of_part(step.element, part)
        if not look:
            return
        self._counters.count(look, step.depth + 1)
        # Such as a tooltip, which waits for the mouse.
        is_invisible = look.get("visibility") == "hidden" or look.get("opacity") == "0"
        if not is_invisible:
            self._added[step.element.mem_id, part] = Added(self._text(look.get("content"), step.element), look)

    def _marker(self, item: LexborNode, list_type: str) -> str:
        look = self._looks.of_part(item, "marker")
        if look or list_type.startswith(("'", '"')):
            text = self._text(look.get("content") if look else list_type, item)
            if text is not None:
                return text.strip() if any(map(str.isalnum, text)) else bullet_label(text)
            self.unknown_styles.add("::marker")
        number = self._written(self._counters.values(counters.LIST_ITEM)[-1], list_type)
        return f"{number}." if number else ""

    def _take_label_from_before(self, item: LexborNode) -> None:
        before = self.added(item, "before")
        if not before or not before.text:
            return
        space = " " if placement.gap(before.look, "right", is_arranged=False) else ""
        if before.is_counted:
            # A bare number would run into one at the start of the item.
            label = before.text.strip()
            self._labels[item.mem_id] = f"{label}." if label.isdecimal() else label
        if before.is_counted or _BULLET.fullmatch(before.text + space):
            del self._added[item.mem_id, "before"]

    def _text(self, content: str, element: LexborNode) -> str | None:
        text = ""
        for token in sheets.tokens(content):
            if token == "/":
                # What follows is for screen readers.
                break
            piece = self._piece(token, element)
            if piece is None:
                return None
            text += piece
        return text

    def _piece(self, token: Any, element: LexborNode) -> str | None:
        if token.type == "string":
            return str(token.value)
        if token.type == "ident":
            return _QUOTES.get(token.lower_value)
        if token.type != "function":
            return _PICTURE if token.type == "url" else None
        match [token.lower_name, *sheets.between_commas(token.arguments)]:
            case ["attr", name] if name and " " not in name:
                return element.attrs.get(name.lower()) or ""
            case ["counter", name, *style]:
                return self._written(self._counters.values(name)[-1], *style[:1])
            case ["counters", name, separator, *style]:
                numbers = [self._written(number, *style[:1]) for number in self._counters.values(name)]
                return (self._text(separator, element) or "").join(numbers)
            case [name, *_] if re.search("url|image|gradient", name):
                return _PICTURE
        return None

    def _written(self, number: int, style: str = "decimal") -> str:
        text = counters.written(number, style)
        if text is None:
            self.unknown_styles.add(style)
            return str(number)
        return text


def _list_type(element: LexborNode, look: Look) -> str:
    """It is empty if the element inherits it."""
    stated = look.get("list-style-type")
    if stated.lower() == "inherit":
        return ""
    if stated:
        # The short form also has a position and a picture, which can be "none" too.
        words = [token.serialize() for token in sheets.tokens(stated) if token.type in ("ident", "string")]
        types = [word for word in words if word.lower() not in ("inside", "outside", "none", "initial", "unset")]
        if types != ["revert"]:
            return str(types[0]) if types else "disc"
    if element.tag not in (*counters.LISTS, "li"):
        return ""
    usual = {"ol": "decimal", "li": ""}.get(element.tag or "", "disc")
    return _TYPES.get(attribute(element, "type"), usual)
