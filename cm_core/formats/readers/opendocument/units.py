"""Numbers and lengths in attributes. One that cannot be read has its default."""

import re

from cm_core.formats.readers.sheets.xml_elements import Element, attribute

_LENGTH = re.compile(r"(-?\d{0,9}\.?\d+) *(cm|mm|in|pt|pc|px)")
_WHOLE_NUMBER = re.compile(r"\d{1,9}")
# In hundredths of a millimetre.
_UNITS = {"cm": 1000, "mm": 100, "in": 2540, "pt": 2540 / 72, "pc": 2540 / 6, "px": 2540 / 96}


def number(element: Element, name: str, default: int) -> int:
    text = attribute(element, name).strip()
    return int(text) if _WHOLE_NUMBER.fullmatch(text) else default


def length(text: str, default: int = 0) -> int:
    """In hundredths of a millimetre."""
    match = _LENGTH.match(text.strip())
    return round(float(match[1]) * _UNITS[match[2]]) if match else default
