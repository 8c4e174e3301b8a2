"""Turns an equation into Word's. The names are the same: \\mnum is m:num."""

from collections.abc import Iterator

from cm_core.formats.readers.content.blocks import Equation, Kind, LeftOut
from cm_core.formats.readers.ooxml import equations
from cm_core.formats.readers.ooxml.tree import Node, element, setting
from cm_core.formats.readers.rtf.syntax import Group, Word, decoded

GROUPS = ("mmath", "moMathPara", "moMath")
_ALPHABETS = {1: "script", 2: "fraktur", 3: "double-struck"}
# Such a format on a part of an equation is not translated, and the rest alone would be another formula.
_CHANGES_MEANING = ("strike", "striked", "deleted", "v", "super", "sub")


def within(zone: Group, codec: str, *, is_struck: bool) -> list[Equation | LeftOut]:
    groups = [zone] if zone.name == "moMath" else zone.below("moMath")
    return [_equation(group, codec, is_struck) for group in groups] or [LeftOut(Kind.EQUATION)]


def _equation(group: Group, codec: str, is_struck: bool) -> Equation | LeftOut:
    if any(isinstance(item, Word) and item.name in _CHANGES_MEANING and item.is_on for item in group.all_items()):
        return LeftOut(Kind.EQUATION)
    return equations.of(element("m:oMath", *_content(group, codec)), is_struck=is_struck)


def _content(group: Group, codec: str) -> Iterator[Node]:
    for item in group.items:
        if isinstance(item, bytes | str):
            yield _run(decoded(item, codec), group.words())
        elif not isinstance(item, Group):
            continue
        elif item.name.endswith("Pr"):
            values = [setting(_tag(inner), inner.text(codec).strip()) for inner in item.groups()]
            yield element(_tag(item), *values)
        elif item.name.startswith("m") and item.name != "mr":
            yield element(_tag(item), *_content(item, codec))
        elif not item.is_optional:
            yield from _content(item, codec)


def _run(text: str, words: dict[str, int]) -> Node:
    characters = element("m:t")
    characters.text = text
    alphabet = setting("m:scr", _ALPHABETS.get(words.get("mscr", 0), ""))
    return element("m:r", element("m:rPr", alphabet, setting("m:nor", words.get("mnor", 0))), characters)


def _tag(group: Group) -> str:
    return f"m:{group.name.removeprefix('m')}"
