"""Writes Office's equations (OMML) as TeX."""

import re
from collections.abc import Callable

from cm_core.formats.readers.content import symbol_fonts, tex
from cm_core.formats.readers.content.blocks import Equation, Kind, LeftOut
from cm_core.formats.readers.ooxml.tree import Node

_STRIKES = ("m:strikeH", "m:strikeV", "m:strikeBLTR", "m:strikeTLBR")
_WRAPPERS = ("w:ins", "w:moveTo", "w:sdt", "w:sdtContent", "w:smartTag", "w:customXml", "w:hyperlink", "w:fldSimple")
_PLAIN_IN_A_RUN = re.compile(r"\w+:(?:t|delText|rPr|br|tab|lastRenderedPageBreak|fldChar|instrText|\w+Reference)")
_NOT_SHOWN = re.compile(r"\w+:\w+(?:Pr|Start|End)|w:proofErr")


class _Unknown(Exception):
    """Leaving a part out would give another formula."""


def of(equation: Node, *, is_struck: bool = False) -> Equation | LeftOut:
    try:
        written = _sequence(equation)
    except _Unknown:
        return LeftOut(Kind.EQUATION)
    return Equation(tex.cancelled(written) if is_struck else written)


def _sequence(node: Node) -> str:
    pieces = []
    for child in node.children:
        if child.tag in _WRITERS:
            written = _WRITERS[child.tag](child)
            is_deleted = child.child(f"{child.tag}Pr", "m:ctrlPr", "w:del")
            pieces.append(tex.cancelled(written) if is_deleted else written)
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
    alphabet = content.child("m:rPr", "m:scr").value
    written = tex.word(tex.escaped(text), alphabet, is_text=content.child("m:rPr", "m:nor").is_on)
    is_struck = look.child("w:strike").is_on or look.child("w:dstrike").is_on or content.tag == "w:del"
    return tex.cancelled(written) if is_struck or content.child("a:rPr").get("strike").endswith("lStrike") else written


def _fraction(node: Node) -> str:
    has_bar = _setting(node, "m:type").value != "noBar"
    return tex.fraction(_sequence(node.child("m:num")), _sequence(node.child("m:den")), has_bar=has_bar)


def _base(node: Node) -> str:
    return tex.base(_sequence(node.child("m:e")))


def _indices(node: Node) -> str:
    indices = [
        _sequence(node.child(tag)) if not _setting(node, f"{tag}Hide").is_on else "" for tag in ("m:sub", "m:sup")
    ]
    return tex.indices(*indices)


def _with_indices(node: Node) -> str:
    return _base(node) + _indices(node)


def _root(node: Node) -> str:
    degree = "" if _setting(node, "m:degHide").is_on else _sequence(node.child("m:deg"))
    return (rf"\sqrt[{degree}]" if degree else r"\sqrt") + _argument(node, "m:e")


def _large_operator(node: Node) -> str:
    sign = _character(node, "m:chr", "∫") or "∫"
    return f"{tex.OPERATORS.get(sign, tex.escaped(sign))}{_indices(node)} {_sequence(node.child('m:e'))}"


def _brackets(node: Node) -> str:
    opening = tex.escaped(_character(node, "m:begChr", "("))
    separator = tex.escaped(_character(node, "m:sepChr", "|"))
    closing = tex.escaped(_character(node, "m:endChr", ")"))
    return opening + separator.join(map(_sequence, node.all("m:e"))) + closing


def _accent(node: Node) -> str:
    command = tex.accent(_character(node, "m:chr", "") or "\u0302")
    if not command:
        raise _Unknown
    return command + _argument(node, "m:e")


def _bar(node: Node) -> str:
    return (r"\overline" if _setting(node, "m:pos").value == "top" else r"\underline") + _argument(node, "m:e")


def _grouped(node: Node) -> str:
    sign = tex.escaped(_character(node, "m:chr", "⏟"))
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
    return tex.environment("matrix", rows)


def _array(node: Node) -> str:
    """Here an ampersand is not shown, and marks where the lines are aligned."""
    return tex.environment("aligned", [_sequence(line).replace(r"\&", "&") for line in node.all("m:e")])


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
    "w:del": lambda node: tex.cancelled(_sequence(node)),
    "w:moveFrom": lambda node: tex.cancelled(_sequence(node)),
    "w:r": _run,
}
