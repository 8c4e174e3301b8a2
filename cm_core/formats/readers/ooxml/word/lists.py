"""Counts numbered paragraphs as Word does. The file has only the rules, and not the numbers."""

import re
from collections import defaultdict
from dataclasses import dataclass

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.content.numbering import bullet_label
from cm_core.formats.readers.content.paragraphs import Label
from cm_core.formats.readers.ooxml.tree import MISSING, Node
from cm_core.formats.readers.ooxml.word import number_formats
from cm_core.formats.readers.ooxml.word.styles import Styles

_LEVELS = range(9)
# Half an inch.
_USUAL_INDENT = 720
_PLACEHOLDER = re.compile(r"%([1-9])")


@dataclass(frozen=True)
class _List:
    id: str
    # Lists with the same definition go on counting where the other stopped.
    definition_id: str
    levels: dict[int, Node]
    # Where a level starts anew at this list's first item.
    restarts: dict[int, int]

    def start(self, level: int) -> int:
        return self.restarts.get(level, self.levels.get(level, MISSING).child("w:start").number("w:val"))


class Lists:
    """A document's rules for numbering."""

    def __init__(self, root: Node, styles: Styles, language: str) -> None:
        self.language = language
        self._styles = styles
        self._definitions = {node.get("w:abstractNumId"): node for node in root.all("w:abstractNum")}
        self._instances = {node.get("w:numId"): node for node in root.all("w:num")}
        self._lists = {list_id: self._list(instance) for list_id, instance in self._instances.items()}

    def place_of(self, paragraph: Node) -> tuple[_List, int] | None:
        """The list and the level, each of which the paragraph states or inherits."""
        chain = self._styles.chain(self._styles.of_paragraph(paragraph))
        list_id = level = MISSING
        for source in (paragraph, *chain):
            level = level or source.child("w:pPr", "w:numPr", "w:ilvl")
            list_id = source.child("w:pPr", "w:numPr", "w:numId")
            if list_id:
                break
        found = self._lists.get(list_id.value)
        if not found or list_id.value == "0":
            return None
        if not paragraph.child("w:pPr", "w:numPr", "w:ilvl"):
            for style in chain:
                for number, rules in found.levels.items():
                    if rules.child("w:pStyle").value == style.get("w:styleId"):
                        return found, number
                if style.child("w:pPr", "w:numPr"):
                    break
        number = level.number("w:val")
        return (found, number) if number in found.levels else None

    def _list(self, instance: Node) -> _List:
        definition = self._definition_of(instance)
        # A list style keeps its levels in a definition of its own.
        for style in self._styles.chain(definition.child("w:numStyleLink").value)[:1]:
            definition = self._definition_of(self._instances.get(style.first("w:numId").value, MISSING))
        levels = {level.number("w:ilvl"): level for level in definition.all("w:lvl")}
        restarts = {}
        for override in instance.all("w:lvlOverride"):
            if level := override.child("w:lvl"):
                levels[override.number("w:ilvl")] = level
            if start := override.child("w:startOverride"):
                restarts[override.number("w:ilvl")] = start.number("w:val")
        levels = {number: level for number, level in levels.items() if number in _LEVELS}
        return _List(instance.get("w:numId"), definition.get("w:abstractNumId"), levels, restarts)

    def _definition_of(self, instance: Node) -> Node:
        return self._definitions.get(instance.child("w:abstractNumId").value, MISSING)


class Counter:
    """The numbers that one story has reached."""

    def __init__(self, lists: Lists) -> None:
        self._lists = lists
        self._numbers: dict[str, dict[int, int]] = defaultdict(dict)
        self._begun: set[tuple[str, int]] = set()

    def next_label(self, paragraph: Node) -> Label | None:
        place = self._lists.place_of(paragraph)
        if not place:
            return None
        found, level = place
        self._count(found, level)
        # Styles such as "List Bullet 2" are lists of their own, which only their indent puts below another.
        indent = found.levels[level].child("w:pPr", "w:ind")
        depth = indent.number("w:left", indent.number("w:start", _USUAL_INDENT * (level + 1))) + level
        return Label(self._text(found, level), depth)

    def _count(self, found: _List, level: int) -> None:
        numbers = self._numbers[found.definition_id]
        if level in found.restarts and (found.id, level) not in self._begun:
            numbers.pop(level, None)
        self._begun.add((found.id, level))
        numbers[level] = numbers[level] + 1 if level in numbers else found.start(level)
        # A level that is skipped counts as used: after 1.1 with no 1 before it comes 2.
        for higher in range(level):
            numbers.setdefault(higher, found.start(higher))
        for deeper in _LEVELS[level + 1 :]:
            if level < found.levels.get(deeper, MISSING).child("w:lvlRestart").number("w:val", deeper):
                numbers.pop(deeper, None)

    def _text(self, found: _List, level: int) -> str:
        rules = found.levels[level]
        pattern = rules.child("w:lvlText").value
        if rules.child("w:numFmt").value == "bullet":
            return bullet_label(symbol_fonts.shown(pattern, rules.child("w:rPr", "w:rFonts").get("w:ascii")))
        if rules.child("w:rPr", "w:vanish").is_on:
            return ""

        def spelled(placeholder: re.Match[str]) -> str:
            shown_level = int(placeholder[1]) - 1
            number = self._numbers[found.definition_id].get(shown_level, found.start(shown_level))
            number_format = found.levels.get(shown_level, MISSING).child("w:numFmt")
            if number_format.value == "bullet":
                return ""
            # In the legal style, "Article IV" is followed by "4.1".
            if rules.child("w:isLgl").is_on and number_format.value != "decimalZero":
                return str(number)
            return number_formats.spelled(number, number_format, self._lists.language)

        return _PLACEHOLDER.sub(spelled, pattern).strip()
