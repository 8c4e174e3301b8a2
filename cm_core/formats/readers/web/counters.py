"""The counters of CSS, by which a browser numbers the items of lists, and whatever else the styles ask for."""

from collections import defaultdict
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from cm_core.formats.readers.content.numbering import Numerals, numeral
from cm_core.formats.readers.web import sheets
from cm_core.formats.readers.web.css import Look
from cm_core.formats.readers.web.leaves import integer

LISTS = ("ol", "ul", "menu", "dir")
LIST_ITEM = "list-item"
BULLETS = ("disc", "circle", "square", "disclosure-open", "disclosure-closed", "none")

_NUMERALS = {
    "decimal": Numerals.ARABIC,
    **dict.fromkeys(("lower-alpha", "upper-alpha", "lower-latin", "upper-latin"), Numerals.LETTERS),
    **dict.fromkeys(("lower-roman", "upper-roman"), Numerals.ROMAN),
}
_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"


@dataclass
class _Counter:
    value: int
    # It ends before the next element that lies no deeper than this.
    ends_at_depth: int
    # Of the element that has begun it.
    depth: int
    step: int = 1


class Counters:
    """Must be told of each element that is shown, in the order of the source."""

    def __init__(self) -> None:
        self._nested: dict[str, list[_Counter]] = defaultdict(list)
        self._names_by_end: dict[int, list[str]] = defaultdict(list)
        self._depth = 0

    def count(self, look: Look, depth: int, element: LexborNode | None = None) -> None:
        """Without an element, it is the part before or after one."""
        self._move_to(depth)
        resets = _changes(look.get("counter-reset"), 0)
        increments = _changes(look.get("counter-increment"), 1)
        settings = _changes(look.get("counter-set"), 0)
        for name, value in resets.items():
            self._begin(name, value)
        if element and element.tag in LISTS and LIST_ITEM not in resets:
            self._begin_list(element)
        if element and look.get("display") == LIST_ITEM:
            items = self._innermost(LIST_ITEM)
            items.value = integer(element, "value", items.value + (0 if LIST_ITEM in increments else items.step))
        for name, value in increments.items():
            self._innermost(name).value += value
        for name, value in settings.items():
            self._innermost(name).value = value

    def values(self, name: str) -> list[int]:
        """From the outermost counter of this name to the innermost."""
        self._innermost(name)
        return [counter.value for counter in self._nested[name]]

    def _move_to(self, depth: int) -> None:
        for ended in range(self._depth, depth - 1, -1):
            for name in self._names_by_end.pop(ended, ()):
                nested = self._nested[name]
                while nested and nested[-1].ends_at_depth >= depth:
                    nested.pop()
        self._depth = depth

    def _begin(self, name: str, value: int, step: int = 1) -> None:
        """The later siblings of its element see a counter too, unless they inherit one of that name."""
        nested = self._nested[name]
        if nested and nested[-1].depth == self._depth:
            nested.pop()
        end = self._depth if nested else self._depth - 1
        nested.append(_Counter(value, end, self._depth, step))
        self._names_by_end[end].append(name)

    def _begin_list(self, element: LexborNode) -> None:
        step = -1 if "reversed" in element.attrs else 1
        first = sum(child.tag == "li" for child in element.iter()) if step < 0 else 1
        self._begin(LIST_ITEM, integer(element, "start", first) - step, step)

    def _innermost(self, name: str) -> _Counter:
        if not self._nested[name]:
            self._begin(name, 0)
        return self._nested[name][-1]


def written(number: int, style: str) -> str | None:
    """None for a style that is not known."""
    style = style.lower()
    if style in _NUMERALS:
        return numeral(number, _NUMERALS[style], is_upper=style.startswith("upper"))
    if style == "decimal-leading-zero":
        return f"{number:02}"
    if style == "lower-greek" and 0 < number <= len(_GREEK):
        return _GREEK[number - 1]
    return "" if style in BULLETS else None


def _changes(value: str, default: int) -> dict[str, int]:
    """Reads such as "chapter 4 section"."""
    changes = {}
    name = ""
    for token in sheets.tokens(value) if value else ():
        if token.type == "ident" and token.lower_value not in ("none", "initial", "unset", "inherit"):
            name = token.value
            changes[name] = default
        elif token.type == "number" and token.is_integer and name:
            changes[name] = token.int_value
    return changes
