"""Raised and lowered text in a form that keeps its meaning without markup: 10⁶, H₂O, e^(ix)."""

import re

_PLAIN_SIGNS = "0123456789+-−–=()"
_RAISED_SIGNS = str.maketrans(_PLAIN_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾")
_LOWERED_SIGNS = str.maketrans(_PLAIN_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎")
# What reads the same on the line: the ending of "21st", a trademark, a footnote's sign, a citation's brackets.
_SAME_ON_THE_LINE = re.compile(r"st|nd|rd|th|[®™©°*†‡,.\s]*|\[[^\[\]]*\]")


def raised(text: str) -> str:
    if _SAME_ON_THE_LINE.fullmatch(text.strip()):
        return text
    return _off_the_line(text, _RAISED_SIGNS, "^")


def lowered(text: str) -> str:
    return _off_the_line(text, _LOWERED_SIGNS, "_")


def _off_the_line(text: str, signs: dict[int, int], operator: str) -> str:
    core = text.strip()
    if all(character in _PLAIN_SIGNS for character in core):
        return text.translate(signs)
    return text.replace(core, f"{operator}({core})", 1)
