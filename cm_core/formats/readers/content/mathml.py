"""An equation in MathML, as web pages, e-books and OpenDocument files have it."""

from collections.abc import Callable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cm_core.formats.readers.content import tex
from cm_core.formats.readers.content.blocks import Equation, Kind, LeftOut

_BRACES = {"⏞": r"\overbrace", "⏟": r"\underbrace"}
_ENCLOSURES = {"box": r"\boxed", "roundedbox": r"\boxed", "top": r"\overline", "bottom": r"\underline"}


def equation(source: str | bytes) -> Equation | LeftOut:
    """The TeX that the equation was made from, if it says so, or else its translation."""
    try:
        root = ElementTree.fromstring(source)
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        text = root.findtext("semantics/annotation[@encoding='application/x-tex']") or _written(root)
    except (ElementTree.ParseError, LookupError, ValueError, RecursionError):
        # An element is unknown or lacks a part. Leaving that out would give another formula.
        text = ""
    return Equation(text) if text.strip() else LeftOut(Kind.EQUATION)


def _written(element: Element) -> str:
    return _WRITERS[element.tag](element)


def _sequence(element: Element) -> str:
    if (element.text or "").strip():
        raise ValueError("Text stands outside a token.")
    pieces: list[str] = []
    last_tag = ""
    for child in element:
        piece = _written(child)
        # Without a space, "t dt" would be one name, and "1 2" one number.
        is_name = child.tag == "mi" and len(piece) > 1 and piece.isalpha()
        if pieces and ((is_name and pieces[-1][-1].isalpha()) or child.tag == last_tag == "mn"):
            pieces.append(" ")
        if piece:
            pieces.append(piece)
            last_tag = child.tag
    return "".join(pieces)


def _token(element: Element) -> str:
    if len(element):
        raise ValueError("A token has more than text.")
    text = (element.text or "").strip()
    if text in tex.OPERATORS:
        return f"{tex.OPERATORS[text]} "
    return tex.word(tex.escaped(text), element.get("mathvariant", ""), is_text=element.tag in ("mtext", "ms"))


def _fraction(element: Element) -> str:
    above, below = map(_written, element)
    has_bar = element.get("linethickness", "1").strip("0.ptxem") != ""
    return tex.fraction(above, below, has_bar=has_bar)


def _root(element: Element) -> str:
    radicand, degree = map(_written, element)
    return rf"\sqrt[{degree}]{{{radicand}}}"


def _indexed(base: str, below: str = "", above: str = "") -> str:
    if base.strip() in tex.OPERATORS.values() or tex.is_function(base):
        return f"{base.strip()}{tex.indices(below, above)} "
    return tex.base(base) + tex.indices(below, above)


def _with_indices(element: Element) -> str:
    base, *indices = map(_written, element)
    if len(indices) != (2 if element.tag == "msubsup" else 1):
        raise ValueError("An index is missing.")
    return _indexed(base, above=indices[0]) if element.tag == "msup" else _indexed(base, *indices)


def _with_many_indices(element: Element) -> str:
    """They come in pairs. Those after `mprescripts` stand before the base."""
    base, *indices = element
    sides: list[list[str]] = [[]]
    for index in indices:
        if index.tag == "mprescripts":
            sides.append([])
        else:
            sides[-1].append(_written(index))
    after, *before = ("{}".join(tex.indices(*pair) for pair in zip(s[::2], s[1::2], strict=True)) for s in sides)
    return "".join(f"{{}}{side}" for side in before) + tex.base(_written(base)) + after


def _with_limits(element: Element) -> str:
    base, *limits = element
    sides = {"munder": ["under"], "mover": ["over"], "munderover": ["under", "over"]}[element.tag]
    marks = dict(zip(sides, limits, strict=True))
    text = _written(base)
    if text.strip() in tex.OPERATORS.values() or tex.is_function(text):
        return _indexed(text, *(_written(marks[side]) if side in marks else "" for side in ("under", "over")))
    for side, mark in marks.items():
        sign = (mark.text or "").strip() if mark.tag == "mo" else ""
        command = _BRACES.get(sign) or (tex.accent(sign) if side == "over" else "")
        if side == "under" and (sign in ("_", "\u0332") or tex.accent(sign) == r"\bar"):
            command = r"\underline"
        text = f"{command}{{{text}}}" if command else rf"\{side}set{{{_written(mark)}}}{{{text}}}"
    return text


def _fenced(element: Element) -> str:
    separators = "".join(element.get("separators", ",").split())
    text = ""
    for position, child in enumerate(element):
        text += tex.escaped(separators[:position][-1:]) + _written(child)
    return tex.escaped(element.get("open", "(")) + text + tex.escaped(element.get("close", ")"))


def _enclosed(element: Element) -> str:
    notation = element.get("notation", "")
    if "strike" in notation:
        return tex.cancelled(_sequence(element))
    return f"{_ENCLOSURES[notation]}{{{_sequence(element)}}}"


def _table(element: Element) -> str:
    rows = [" & ".join(map(_written, row)) if row.tag in ("mtr", "mlabeledtr") else _written(row) for row in element]
    return rows[0] if len(rows) == 1 and len(element[0]) == 1 else tex.environment("matrix", rows)


_WRITERS: dict[str, Callable[[Element], str]] = {
    **dict.fromkeys(("math", "mrow", "mstyle", "mpadded", "mtd"), _sequence),
    **dict.fromkeys(("mi", "mn", "mo", "mtext", "ms"), _token),
    **dict.fromkeys(("msub", "msup", "msubsup"), _with_indices),
    **dict.fromkeys(("munder", "mover", "munderover"), _with_limits),
    **dict.fromkeys(("mphantom", "none", "annotation", "annotation-xml"), lambda _: ""),
    "menclose": _enclosed,
    "mfenced": _fenced,
    "mfrac": _fraction,
    "mmultiscripts": _with_many_indices,
    "mroot": _root,
    "mspace": lambda _: " ",
    "msqrt": lambda element: rf"\sqrt{{{_sequence(element)}}}",
    "mtable": _table,
    "semantics": _sequence,
}
