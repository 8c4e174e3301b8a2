"""Writes Office's equations (OMML) as TeX."""

import re
import unicodedata
from collections.abc import Callable

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.content.blocks import Equation, Kind, LeftOut
from cm_core.formats.readers.ooxml.tree import Node

_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}#$%&_"}
    | {"\\": r"\backslash ", "^": r"\hat{}", "~": r"\sim ", "−": "-"}
    # Signs that are not shown.
    | dict.fromkeys("\u200b\u2061\u2062\u2063〖〗", "")
)
_OPERATORS = {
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
_STRIKES = ("m:strikeH", "m:strikeV", "m:strikeBLTR", "m:strikeTLBR")
_WRAPPERS = ("w:ins", "w:moveTo", "w:sdt", "w:sdtContent", "w:smartTag", "w:customXml", "w:hyperlink", "w:fldSimple")
_PLAIN_IN_A_RUN = re.compile(r"\w+:(?:t|delText|rPr|br|tab|lastRenderedPageBreak|fldChar|instrText|\w+Reference)")
_NOT_SHOWN = re.compile(r"\w+:\w+(?:Pr|Start|End)|w:proofErr")


class _Unknown(Exception):
    """Leaving a part out would give another formula."""


def of(equation: Node, *, is_struck: bool = False) -> Equation | LeftOut:
    try:
        tex = _sequence(equation)
    except _Unknown:
        return LeftOut(Kind.EQUATION)
    return Equation(_cancelled(tex) if is_struck else tex)


def _sequence(node: Node) -> str:
    pieces = []
    for child in node.children:
        if child.tag in _WRITERS:
            tex = _WRITERS[child.tag](child)
            is_deleted = child.child(f"{child.tag}Pr", "m:ctrlPr", "w:del")
            pieces.append(_cancelled(tex) if is_deleted else tex)
        elif child.tag in _WRAPPERS:
            pieces.append(_sequence(child))
        elif not _NOT_SHOWN.fullmatch(child.tag):
            raise _Unknown
    return "".join(pieces)


def _argument(node: Node, tag: str) -> str:
    return f"{{{_sequence(node.child(tag))}}}"


def _setting(node: Node, tag: str) -> Node:
    return node.child(f"{node.tag}Pr", tag)


def _character(node: Node, tag: str, default: str) -> str:
    """An empty character is not the default, but none."""
    setting = _setting(node, tag)
    return setting.value if setting else default


def _cancelled(tex: str) -> str:
    return rf"\cancel{{{tex}}}" if tex else ""


def _run(run: Node) -> str:
    # A tracked change stands within the run here.
    content = run.first("w:ins", "w:del") if run.all("w:ins", "w:del") else run
    if not all(_PLAIN_IN_A_RUN.fullmatch(child.tag) for child in content.children):
        raise _Unknown
    look = content.child("w:rPr")
    text = "".join(node.text for node in content.all("m:t", "w:t", "w:delText"))
    text = symbol_fonts.shown(text, look.child("w:rFonts").get("w:ascii"))
    if look.child("w:vanish").is_on or look.child("w:vertAlign").value.endswith("script"):
        raise _Unknown
    tex = _in_alphabet("".join(map(_without_italics, text)).translate(_ESCAPES), content.child("m:rPr"))
    is_struck = look.child("w:strike").is_on or look.child("w:dstrike").is_on or content.tag == "w:del"
    return _cancelled(tex) if is_struck or content.child("a:rPr").get("strike").endswith("lStrike") else tex


def _without_italics(character: str) -> str:
    """PowerPoint stores x as 𝑥, which no search would find."""
    is_italic = character == "ℎ" or unicodedata.name(character, "").startswith("MATHEMATICAL ITALIC")
    return unicodedata.normalize("NFKC", character) if is_italic else character


def _in_alphabet(tex: str, settings: Node) -> str:
    if _FUNCTION.fullmatch(tex):
        return f"\\{tex} "
    if settings.child("m:nor").is_on and any(map(str.isalpha, tex)):
        return rf"\text{{{tex}}}"
    alphabet = _ALPHABETS.get(settings.child("m:scr").value)
    return f"{alphabet}{{{tex}}}" if alphabet else tex


def _fraction(node: Node) -> str:
    command = r"\genfrac{}{}{0pt}{}" if _setting(node, "m:type").value == "noBar" else r"\frac"
    return command + _argument(node, "m:num") + _argument(node, "m:den")


def _base(node: Node) -> str:
    tex = _sequence(node.child("m:e"))
    return tex if len(tex) == 1 or _FUNCTION.fullmatch(tex.strip("\\ ")) else f"{{{tex}}}"


def _indices(node: Node) -> str:
    tex = ""
    for tag, operator in (("m:sub", "_"), ("m:sup", "^")):
        index = _sequence(node.child(tag))
        if index and not _setting(node, f"{tag}Hide").is_on:
            tex += f"{operator}{{{index}}}"
    return tex


def _with_indices(node: Node) -> str:
    return _base(node) + _indices(node)


def _root(node: Node) -> str:
    degree = "" if _setting(node, "m:degHide").is_on else _sequence(node.child("m:deg"))
    return (rf"\sqrt[{degree}]" if degree else r"\sqrt") + _argument(node, "m:e")


def _large_operator(node: Node) -> str:
    sign = _character(node, "m:chr", "∫") or "∫"
    return f"{_OPERATORS.get(sign, sign.translate(_ESCAPES))}{_indices(node)} {_sequence(node.child('m:e'))}"


def _brackets(node: Node) -> str:
    opening = _character(node, "m:begChr", "(").translate(_ESCAPES)
    separator = _character(node, "m:sepChr", "|").translate(_ESCAPES)
    closing = _character(node, "m:endChr", ")").translate(_ESCAPES)
    return opening + separator.join(map(_sequence, node.all("m:e"))) + closing


def _accent(node: Node) -> str:
    sign = _character(node, "m:chr", "") or "\u0302"
    for command, signs in _ACCENTS.items():
        if sign in signs:
            return command + _argument(node, "m:e")
    raise _Unknown


def _bar(node: Node) -> str:
    return (r"\overline" if _setting(node, "m:pos").value == "top" else r"\underline") + _argument(node, "m:e")


def _grouped(node: Node) -> str:
    sign = _character(node, "m:chr", "⏟").translate(_ESCAPES)
    side = "over" if _setting(node, "m:pos").value == "top" else "under"
    command = f"\\{side}brace" if sign in ("⏟", "⏞") else f"\\{side}set{{{sign}}}"
    return command + _argument(node, "m:e")


def _limit_below(node: Node) -> str:
    base = _base(node)
    if base.endswith(" "):
        return f"{base.rstrip()}_{_argument(node, 'm:lim')}"
    return r"\underset" + _argument(node, "m:lim") + _argument(node, "m:e")


def _framed(node: Node) -> str:
    is_struck = any(_setting(node, strike).is_on for strike in _STRIKES)
    return (r"\cancel" if is_struck else r"\boxed") + _argument(node, "m:e")


def _phantom(node: Node) -> str:
    show = _setting(node, "m:show")
    return _sequence(node.child("m:e")) if not show or show.is_on else ""


def _matrix(node: Node) -> str:
    rows = [" & ".join(map(_sequence, row.all("m:e"))) for row in node.all("m:mr")]
    return _environment("matrix", rows)


def _array(node: Node) -> str:
    """Here an ampersand is not shown, and marks where the lines are aligned."""
    return _environment("aligned", [_sequence(line).replace(r"\&", "&") for line in node.all("m:e")])


def _environment(name: str, lines: list[str]) -> str:
    body = r" \\ ".join(lines)
    return rf"\begin{{{name}}} {body} \end{{{name}}}"


_WRITERS: dict[str, Callable[[Node], str]] = {
    "m:acc": _accent,
    "m:bar": _bar,
    "m:borderBox": _framed,
    "m:box": lambda node: _sequence(node.child("m:e")),
    "m:d": _brackets,
    "m:eqArr": _array,
    "m:f": _fraction,
    "m:func": lambda node: _sequence(node.child("m:fName")) + _argument(node, "m:e"),
    "m:groupChr": _grouped,
    "m:limLow": _limit_below,
    "m:limUpp": lambda node: r"\overset" + _argument(node, "m:lim") + _argument(node, "m:e"),
    "m:m": _matrix,
    "m:nary": _large_operator,
    "m:oMath": _sequence,
    "m:phant": _phantom,
    "m:r": _run,
    "m:rad": _root,
    "m:sPre": lambda node: "{}" + _indices(node) + _base(node),
    "m:sSub": _with_indices,
    "m:sSubSup": _with_indices,
    "m:sSup": _with_indices,
    "w:del": lambda node: _cancelled(_sequence(node)),
    "w:moveFrom": lambda node: _cancelled(_sequence(node)),
    "w:r": _run,
}
