"""The numbers that a browser puts before the items of a list."""

import re

from selectolax.lexbor import LexborNode

from cm_core.formats.readers.content.numbering import Numerals, numeral
from cm_core.formats.readers.web.css import Properties
from cm_core.formats.readers.web.leaves import attribute

_TYPES = {"1": "decimal", "a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman"}
_NUMERALS = {"decimal": Numerals.ARABIC, "alpha": Numerals.LETTERS, "latin": Numerals.LETTERS, "roman": Numerals.ROMAN}
_COUNTED = re.compile(rf"(upper-)?({'|'.join(_NUMERALS)})")
_BULLETS = re.compile(r"\b(?:disc|circle|square)\b")
_INTEGER = re.compile(r"[+-]?\d{1,9}")


class Counter:
    """Counts the items of one list."""

    def __init__(self, element: LexborNode, properties: Properties) -> None:
        self._type = _list_type(element, properties) or ("decimal" if element.tag == "ol" else "disc")
        self._step = -1 if "reversed" in element.attrs else 1
        first = sum(child.tag == "li" for child in element.iter()) if self._step < 0 else 1
        self._next = integer(element, "start", first)

    def label(self, item: LexborNode, properties: Properties) -> str:
        """The next item's label, which is empty for a bullet."""
        number = integer(item, "value", self._next)
        self._next = number + self._step
        counted = _COUNTED.search(_list_type(item, properties) or self._type)
        if not counted:
            return ""
        return numeral(number, _NUMERALS[counted[2]], is_upper=bool(counted[1])) + "."


def integer(element: LexborNode, name: str, default: int) -> int:
    stated = _INTEGER.match(attribute(element, name))
    return int(stated[0]) if stated else default


def _list_type(element: LexborNode, properties: Properties) -> str:
    """A numbered list whose type is "none" nearly always draws its numbers in another way, so that does not count."""
    in_style = properties.get("list-style-type", "")
    if _COUNTED.search(in_style) or _BULLETS.search(in_style):
        return in_style
    return _TYPES.get(attribute(element, "type"), "")
