"""Spells the number of a list item or a footnote."""

from cm_core.formats.readers.content.numbering import Numerals, numeral
from cm_core.formats.readers.ooxml.tree import Node

_NUMERALS = {"Roman": Numerals.ROMAN, "Letter": Numerals.REPEATED_LETTERS}
_ALPHABETS = {"russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя", "chicago": "*†‡§"}
_ALPHABETS["russianUpper"] = _ALPHABETS["russianLower"].upper()
_PATTERNS = {
    "decimalEnclosedFullstop": "{}.",
    "decimalEnclosedParen": "({})",
    "decimalZero": "{:02}",
    "hex": "{:X}",
    "none": "",
    "numberInDash": "- {} -",
}
_ENGLISH_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


def spelled(number: int, number_format: Node, language: str = "") -> str:
    """Numbers in words, and those of most other scripts, are given in digits."""
    name = number_format.value
    if name[:5] in ("upper", "lower") and name[5:] in _NUMERALS:
        return numeral(number, _NUMERALS[name[5:]], is_upper=name.startswith("upper"))
    if name in _PATTERNS:
        return _PATTERNS[name].format(number)
    if 0 < number <= len(_ALPHABETS.get(name, "")):
        return _ALPHABETS[name][number - 1]
    if name.startswith("ordinal"):
        return _ordinal(number, language)
    # Such as "001, 002, 003, ...".
    example = number_format.get("w:format").partition(",")[0]
    return str(number).zfill(len(example) if example.isdecimal() else 0)


def _ordinal(number: int, language: str) -> str:
    if language and not language.startswith("en"):
        return f"{number}."
    is_teen = number // 10 % 10 == 1
    return f"{number}{'th' if is_teen else _ENGLISH_ENDINGS.get(number % 10, 'th')}"
