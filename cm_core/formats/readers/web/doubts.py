"""Warns where a page may show something else than was read.

Nearly every saved page lacks its style sheets, and they mostly hold its layout. So that alone brings no warning: the
page must also have a place where they would change what it says.
"""

import re
from collections.abc import Collection, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from cm_core.formats.readers.web import css, placement
from cm_core.formats.readers.web.css import Looks
from cm_core.formats.readers.web.leaves import attribute
from cm_core.text import naming

_TELLING_CLASS = re.compile(
    r"(?i)(?<![a-z])(?:struck|strike\w*|crossed\w*|deleted|removed|cancell?ed|obsolete|done|completed"
    r"|(?:old|was|original)[-_]*price|price[-_]*(?:old|was)|superscript|subscript|exponent|negative|minus)(?![a-z])"
    r"|(?<!\S)(?:old|was|del|sup|sub|neg)(?!\S)"
)
_NO_PROSE = ("pre", "code", "svg", "math")
# How many elements may lie around a text that is looked at.
_MAX_WRAPPERS = 5
_EXAMPLE_LENGTH = 40
# How much of the text beside an element is quoted.
_BESIDE = 10


def of_missing_sheets(tree: LexborHTMLParser, looks: Looks) -> list[str]:
    places = list(_places(tree, looks))
    return _warning("Its style sheet is missing, and may strike, raise, sign or separate", places)


def of_styles(rules: Collection[str], numberings: Collection[str], shifted: Collection[str]) -> list[str]:
    return [
        *_warning("Text may be struck or added by a style that could not be applied:", rules),
        *_warning("Plain numbers stand for another way of numbering:", sorted(numberings)),
        *_warning("It could not be worked out whether this is raised or lowered:", shifted),
    ]


def _warning(sentence: str, examples: Collection[str]) -> list[str]:
    if not examples:
        return []
    first = naming.shorten(" ".join(next(iter(examples)).split()), _EXAMPLE_LENGTH)
    others = f" and {len(examples) - 1} more" if len(examples) > 1 else ""
    return [f'{sentence} "{first}"{others}.']


def _places(tree: LexborHTMLParser, looks: Looks) -> Iterator[str]:
    waiting = [tree.body] if tree.body else []
    while waiting:
        element = waiting.pop()
        look = looks.of(element)
        classes = attribute(element, "class")
        is_settled = "line-through" in look.get("text-decoration-line") or placement.direction_of(element, looks)
        if element.tag in _NO_PROSE or classes == "katex" or is_settled or css.is_hidden(element, look):
            continue
        waiting += reversed([child for child in element.iter() if child.is_element_node])
        if not classes or element.tag == "body":
            continue
        if _TELLING_CLASS.search(classes) and not looks.of_part(element, "before"):
            if text := _edge(element, is_start=True).strip():
                yield text
        elif joined := _joined_digits(element, looks):
            yield joined


def _joined_digits(element: LexborNode, looks: Looks) -> str:
    """Two numbers that touch at the element's start or end, or at one of its children."""
    pairs = [(element.prev, element)]
    if element.next and element.next.is_text_node:
        pairs.append((element, element.next))
    pairs += [(child.prev, child) for child in element.iter() if child.is_element_node and "class" not in child.attrs]
    for first, second in pairs:
        if not first or not all(_is_on_the_line(node, looks) for node in (first, second)):
            continue
        left, right = _edge(first, is_start=False), _edge(second, is_start=True)
        if left[-1:].isdecimal() and re.match(r"[-−+]?\d", right):
            return left[-_BESIDE:] + right[:_BESIDE]
    return ""


def _is_on_the_line(node: LexborNode, looks: Looks) -> bool:
    if not node.is_element_node:
        return node.is_text_node
    look = looks.of(node)
    is_arranged = placement.arranges_its_children(looks.of(node.parent))
    is_apart = any(placement.gap(look, side, is_arranged=is_arranged) for side in ("left", "right"))
    is_struck = "line-through" in look.get("text-decoration-line")
    return not (look.get("display") or is_apart or is_struck or placement.direction_of(node, looks))


def _edge(node: LexborNode, *, is_start: bool) -> str:
    """The first or the last piece of its text."""
    for _ in range(_MAX_WRAPPERS):
        node = (node.first_child if is_start else node.last_child) or node
    return node.text_content or ""
