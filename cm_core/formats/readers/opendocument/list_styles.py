"""How each level of a list is labelled."""

import re
from dataclasses import dataclass, field

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.content.numbering import Numerals, bullet_label, numeral
from cm_core.formats.readers.ooxml.tree import Node
from cm_core.formats.readers.ooxml.word import number_formats
from cm_core.formats.readers.opendocument import units
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on, name_of

LEVELS = range(1, 11)
# Where the number of a level stands in a label.
PLACEHOLDER = re.compile(r"%(10|[1-9])%")
# LibreOffice names its further formats by their first numbers. These are the ones that Word has too.
_WORD_FORMATS = {"1st": "ordinal", "\u0430": "russianLower", "\u0410": "russianUpper", "*": "chicago"}


@dataclass(frozen=True)
class Level:
    # Such as "%1%.%2%)", or for a bullet its label.
    pattern: str = ""
    # Such as "1" or "a". A bullet has none.
    number_format: str = ""
    start: int = 1
    repeats_letters: bool = False
    # In the legal style, "Article IV" is followed by "4.1".
    is_legal: bool = False
    indent: int = field(default=0, compare=False)

    def spelled(self, number: int) -> str:
        """Numbers in words, and those of most other scripts, are given in digits."""
        first = self.number_format.partition(",")[0]
        if first in ("a", "A"):
            letters = Numerals.REPEATED_LETTERS if self.repeats_letters else Numerals.LETTERS
            return numeral(number, letters, is_upper=first.isupper())
        if first in ("i", "I"):
            return numeral(number, Numerals.ROMAN, is_upper=first.isupper())
        if first in _WORD_FORMATS:
            return number_formats.spelled(number, Node("w:numFmt", {"w:val": _WORD_FORMATS[first]}))
        return str(number).zfill(len(first) if first.isdecimal() else 0) if first else ""


BULLET = Level()
ListStyle = dict[int, Level]


def levels(list_style: Element) -> ListStyle:
    return {units.number(element, "level", 1): _level(element) for element in list_style}


def _level(element: Element) -> Level:
    settings = [attribute(alignment, "margin-left") for alignment in element.iter("{*}list-level-label-alignment")]
    indent = units.length(settings[0]) if settings else 0
    if name_of(element) in ("list-level-style-bullet", "list-level-style-image"):
        return Level(_bullet(element), indent=indent)
    return Level(
        pattern=attribute(element, "num-list-format") or _pattern(element),
        number_format=attribute(element, "num-format"),
        start=units.number(element, "start-value", 1),
        repeats_letters=is_on(element, "num-letter-sync"),
        is_legal=is_on(element, "is-legal"),
        indent=indent,
    )


def _bullet(element: Element) -> str:
    font = ""
    for properties in element.iterchildren("{*}text-properties"):
        font = attribute(properties, "font-family").strip("'") or attribute(properties, "font-name")
    return bullet_label(symbol_fonts.shown(attribute(element, "bullet-char"), font))


def _pattern(element: Element) -> str:
    own = units.number(element, "level", 1)
    shown = [level for level in LEVELS if own - units.number(element, "display-levels", 1) < level <= own]
    numbers = ".".join(f"%{level}%" for level in shown) if attribute(element, "num-format") else ""
    return attribute(element, "num-prefix") + numbers + attribute(element, "num-suffix")
