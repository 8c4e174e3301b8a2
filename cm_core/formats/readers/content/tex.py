"""The pieces of TeX in which an equation is written, whether it comes from Office or from MathML."""

import re
import unicodedata

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}#$%&_"}
    | {"\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim ", "−": "-"}
    # Signs that are not shown.
    | dict.fromkeys("\u200b\u2061\u2062\u2063〖〗", "")
)
OPERATORS = {
    "∫": r"\int",
    "∬": r"\iint",
    "∭": r"\iiint",
    "∮": r"\oint",
    "∑": r"\sum",
    "∏": r"\prod",
    "∐": r"\coprod",
    "⋃": r"\bigcup",
    "⋂": r"\bigcap",
    "⋁": r"\bigvee",
    "⋀": r"\bigwedge",
}
_ACCENTS = {
    r"\grave": "\u0300`",
    r"\acute": "\u0301´",
    r"\hat": "\u0302^ˆ",
    r"\tilde": "\u0303~˜",
    r"\bar": "\u0304\u0305¯‾",
    r"\breve": "\u0306˘",
    r"\dot": "\u0307˙",
    r"\ddot": "\u0308¨",
    r"\dddot": "\u20db",
    r"\check": "\u030cˇ",
    r"\overleftarrow": "\u20d6",
    r"\vec": "\u20d7\u20d1→",
    r"\overleftrightarrow": "\u20e1",
}
_ALPHABETS = {"double-struck": r"\mathbb", "script": r"\mathcal", "fraktur": r"\mathfrak"}
_FUNCTION = re.compile(r"(?:arc)?(?:sin|cos|tan)|(?:sin|cos|tan|cot)h|cot|sec|csc|log|ln|lg|exp|lim|min|max|det|gcd")


def escaped(text: str) -> str:
    return "".join(map(_without_italics, text)).translate(_ESCAPES)


def word(tex: str, alphabet: str = "", *, is_text: bool = False) -> str:
    """A name, a number or some text. `alphabet` is such as "fraktur"."""
    if _FUNCTION.fullmatch(tex):
        return f"\\{tex} "
    if is_text and any(map(str.isalpha, tex)):
        return rf"\text{{{tex}}}"
    return f"{_ALPHABETS[alphabet]}{{{tex}}}" if alphabet in _ALPHABETS else tex


def is_function(tex: str) -> bool:
    return bool(_FUNCTION.fullmatch(tex.strip("\\ ")))


def base(tex: str) -> str:
    """What gets an index."""
    return tex if len(tex) == 1 or tex.isdecimal() or is_function(tex) else f"{{{tex}}}"


def indices(below: str, above: str) -> str:
    return (f"_{{{below}}}" if below else "") + (f"^{{{above}}}" if above else "")


def fraction(above: str, below: str, *, has_bar: bool = True) -> str:
    command = r"\frac" if has_bar else r"\genfrac{}{}{0pt}{}"
    return f"{command}{{{above}}}{{{below}}}"


def accent(sign: str) -> str:
    """The command that sets this sign above something, or ""."""
    return next((command for command, signs in _ACCENTS.items() if sign and sign in signs), "")


def cancelled(tex: str) -> str:
    return rf"\cancel{{{tex}}}" if tex else ""


def environment(name: str, lines: list[str]) -> str:
    body = r" \\ ".join(lines)
    return rf"\begin{{{name}}} {body} \end{{{name}}}"


def _without_italics(character: str) -> str:
    """PowerPoint stores x as 𝑥, which no search would find."""
    is_italic = character == "ℎ" or unicodedata.name(character, "").startswith("MATHEMATICAL ITALIC")
    return unicodedata.normalize("NFKC", character) if is_italic else character
