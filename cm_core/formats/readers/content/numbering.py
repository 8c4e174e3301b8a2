"""The ways in which a list's items are counted."""

from enum import Enum, auto
from string import ascii_lowercase

_ROMAN = {
    1000: "m",
    900: "cm",
    500: "d",
    400: "cd",
    100: "c",
    90: "xc",
    50: "l",
    40: "xl",
    10: "x",
    9: "ix",
    5: "v",
    4: "iv",
    1: "i",
}
# Beyond this there are no Roman numerals, and repeated letters would fill the page.
_LARGEST_IN_LETTERS = 3999
_TICKS_AND_BOXES = frozenset("✓✔✗✘✕✖☐☑☒✅❌")


class Numerals(Enum):
    ARABIC = auto()
    ROMAN = auto()
    # After z come aa and ab, as in HTML.
    LETTERS = auto()
    # After z come aa and bb, as in Word.
    REPEATED_LETTERS = auto()


def numeral(number: int, numerals: Numerals, *, is_upper: bool = False) -> str:
    if numerals is Numerals.ARABIC or not 0 < number <= _LARGEST_IN_LETTERS:
        return str(number)
    if numerals is Numerals.ROMAN:
        text = _roman(number)
    elif numerals is Numerals.LETTERS:
        text = _letters(number)
    else:
        repeats, position = divmod(number - 1, len(ascii_lowercase))
        text = ascii_lowercase[position] * (repeats + 1)
    return text.upper() if is_upper else text


def bullet_label(sign: str) -> str:
    """A bullet needs no label, unless it says something: it is a tick, a cross, a check box or a word."""
    sign = sign.strip()
    return sign if sign in _TICKS_AND_BOXES or (len(sign) > 1 and any(map(str.isalpha, sign))) else ""


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN.items():
        count, number = divmod(number, value)
        text += letters * count
    return text


def _letters(number: int) -> str:
    text = ""
    while number:
        number, position = divmod(number - 1, len(ascii_lowercase))
        text = ascii_lowercase[position] + text
    return text
