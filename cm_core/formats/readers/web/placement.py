"""Where the styles put an element: above or below the line, and beside its neighbours or apart from them."""

import re
from dataclasses import replace
from enum import IntEnum
from itertools import islice

from selectolax.lexbor import LexborNode

from cm_core.formats.readers.content.blocks import Style
from cm_core.formats.readers.web.css import Look, Looks

_BLOCKS = ("block", "flex", "grid", "list-item", "table", "table-row", "flow-root")
_ARRANGES_ITS_CHILDREN = re.compile(r"flex|grid|box")
_EDGES = {"top": 1, "text-top": 1, "bottom": -1, "text-bottom": -1}
_TRANSLATION = re.compile(r"translate(?:y\(|\([^,()]*,)\s*([^,()\s]+)")
# Sizes, as a share of the text beside it.
_SMALL = 0.85
_TINY = 0.7
# The least shifts, in ems, that do more than line up a badge. LibreOffice lowers tiny type by as little as 8%.
_SHIFT_OF_TINY_TYPE = 0.075
_SHIFT_OF_SMALL_TYPE = 0.18
_SHIFT_OF_FULL_TYPE = 0.25
# A longer text is a column or a caption, and no exponent.
_MAX_SHIFTED_LENGTH = 30
_MAX_SHIFTED_NODES = 20
# In ems. A gap that is no wider than a space may lie between the thousands of one number.
_THIN_GAP = 0.15
_WIDE_GAP = 0.34


class Gap(IntEnum):
    NONE = 0
    THIN = 1
    WIDE = 2


def is_block(look: Look) -> bool:
    return look.get("display") in _BLOCKS


def arranges_its_children(look: Look) -> bool:
    return bool(_ARRANGES_ITS_CHILDREN.search(look.get("display")))


def gap(look: Look, side: str, *, is_arranged: bool) -> Gap:
    """The room on the "left" or "right" of something in a line."""
    is_box = look.get("display").startswith(("inline-", "inline ", "table-cell"))
    is_out_of_line = look.get("float") not in ("", "none") or look.get("position") in ("absolute", "fixed")
    if is_arranged or is_box or is_out_of_line:
        return Gap.WIDE
    lengths = [length for length in (look.get(f"margin-{side}"), look.get(f"padding-{side}")) if length]
    if any("(" in length and look.size.pixels(length) is None for length in lengths):
        return Gap.WIDE
    ems = sum(look.size.pixels(length) or 0 for length in lengths) / look.size.own
    return Gap((ems >= _THIN_GAP) + (ems >= _WIDE_GAP))


def is_initial(element: LexborNode, look: Look) -> bool:
    """Whether it is the large first letter of a chapter, which belongs to its word."""
    return look.get("float") == "left" and bool(re.fullmatch(r"\W?[^\W\d]", _short_text(element)))


def off_the_line(style: Style, direction: int) -> Style:
    if not direction:
        return style
    return replace(style, raised=True) if direction > 0 else replace(style, lowered=True)


def direction_of(element: LexborNode, looks: Looks) -> int | None:
    """1 for raised text, -1 for lowered text, and None for a shift that cannot be worked out."""
    look = looks.of(element)
    if direction := _named_direction(look):
        return direction
    if not _is_shifted(look) or not _short_text(element):
        return 0
    before = element.prev
    beside = looks.of(before if before and before.is_element_node else element.parent)
    if look.get("vertical-align") in _EDGES and not (
        before and (before.first_child or (before.text_content or "").strip())
    ):
        # With nothing before it, it is no exponent.
        return _direction(look, looks.of(element.parent), counts_edges=False)
    return _direction(look, beside, counts_edges=True)


def direction_of_part(look: Look, of_element: Look) -> int:
    """The same for what the styles put before or after an element."""
    if not _is_shifted(look):
        return _named_direction(look)
    return _named_direction(look) or _direction(look, of_element, counts_edges=True) or 0


def _short_text(element: LexborNode) -> str:
    """It is empty for an element that holds much."""
    nodes = list(islice(element.traverse(include_text=True), _MAX_SHIFTED_NODES + 1))
    text = element.text().strip() if len(nodes) <= _MAX_SHIFTED_NODES else ""
    return text if len(text) <= _MAX_SHIFTED_LENGTH else ""


def _named_direction(look: Look) -> int:
    named = (look.get("vertical-align"), look.get("font-variant-position"))
    features = look.get("font-feature-settings")
    if "super" in named or "sups" in features:
        return 1
    return -1 if "sub" in named or "subs" in features else 0


def _is_shifted(look: Look) -> bool:
    is_in_a_line = look.get("display") in ("", "inline", "inline-block")
    is_aligned = look.get("vertical-align") not in ("", "baseline", "middle")
    return is_in_a_line and (is_aligned or look.get("position") == "relative" or bool(look.get("transform")))


def _direction(look: Look, beside: Look, *, counts_edges: bool) -> int | None:
    share = look.size.own / beside.size.own
    if share > _SMALL and look.get("display") == "inline-block":
        return 0
    shift = _shift(look)
    if shift is None:
        return None
    least = _SHIFT_OF_TINY_TYPE if share <= _TINY else _SHIFT_OF_SMALL_TYPE if share <= _SMALL else _SHIFT_OF_FULL_TYPE
    if abs(shift) >= least:
        return 1 if shift > 0 else -1
    return _EDGES.get(look.get("vertical-align"), 0) if counts_edges and share <= _SMALL else 0


def _shift(look: Look) -> float | None:
    """Upwards, in ems."""
    moves = [(look.get("vertical-align"), 1)]
    if look.get("position") == "relative":
        moves.append((look.get("bottom"), 1) if look.get("top") in ("", "auto") else (look.get("top"), -1))
    if look.get("display") == "inline-block":
        moves += [(length, -1) for length in _TRANSLATION.findall(look.get("transform"))]
    if any("(" in length and look.size.pixels(length) is None for length, _ in moves):
        return None
    return sum((look.size.pixels(length) or 0) * sign for length, sign in moves) / look.size.own
