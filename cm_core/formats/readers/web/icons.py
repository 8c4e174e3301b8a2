"""Icons: elements with no text, which a font or the styles fill with a sign."""

import re

from selectolax.lexbor import LexborNode

from cm_core.formats.readers.content.blocks import Kind, LeftOut
from cm_core.formats.readers.web import css
from cm_core.formats.readers.web.leaves import attribute, is_ornament, label_of

# The private areas of Unicode, in which icon fonts have their signs.
SIGN = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")
_ICON_CLASS = re.compile(r"(?i)(?<!\S)(?:fa|bi|mdi|glyphicon|dashicons|(?:\w+-)?icon)(?:-[\w-]+)?(?!\S)")
_CONTROLS = ("a", "button", "label", "summary")


def is_empty(element: LexborNode) -> bool:
    return not any(child.is_element_node or child.text().strip() for child in element.iter(include_text=True))


def marker(element: LexborNode, *, has_sign: bool) -> LeftOut | None:
    """For an empty element, unless it is no icon, or only adorns a control."""
    is_named = bool(_ICON_CLASS.search(attribute(element, "class")))
    is_labelled = bool(label_of(element)) and (element.tag in ("i", "span") or attribute(element, "role") == "img")
    if not (has_sign or is_named or is_labelled) or is_ornament(element):
        return None
    if element.tag in _CONTROLS or (element.parent and element.parent.tag in _CONTROLS):
        return None
    return _marker(element)


def in_empty_cell(cell: LexborNode, looks: css.Looks) -> LeftOut | None:
    """Where a cell has nothing else, even an ornament is its value."""
    waiting = [cell]
    while waiting:
        element = waiting.pop()
        if not element.is_element_node or css.is_hidden(element, looks.of(element)):
            continue
        before = looks.of_part(element, "before")
        has_sign = before and SIGN.search(before.get("content"))
        if has_sign or label_of(element) or element.tag == "svg" or _ICON_CLASS.search(attribute(element, "class")):
            return _marker(element)
        waiting += reversed(list(element.iter()))
    return None


def _marker(element: LexborNode) -> LeftOut:
    return LeftOut(Kind.SYMBOL, label_of(element) or attribute(element, "class"))
