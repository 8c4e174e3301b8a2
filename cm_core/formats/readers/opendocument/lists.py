"""Counts the items of lists, and the headings. A file stores their order, and not their numbers."""

import re
from dataclasses import dataclass, field

from cm_core.formats.readers.content.paragraphs import Label
from cm_core.formats.readers.opendocument import units
from cm_core.formats.readers.opendocument.list_styles import BULLET, LEVELS, PLACEHOLDER, Level, ListStyle
from cm_core.formats.readers.opendocument.styles import Styles
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on

# Half an inch.
_USUAL_INDENT = 1270


@dataclass
class Count:
    """Where a list has got to. Several lists share one if they continue each other."""

    numbers: dict[int, int] = field(default_factory=dict)
    # The style in which each level was last counted.
    levels: dict[int, Level] = field(default_factory=dict)

    def next_label(self, style: ListStyle, level: int, start: int | None = None) -> str:
        own = style.get(level, BULLET)
        if start is None:
            start = self.numbers[level] + 1 if level in self.numbers else own.start
        self.restart(level)
        self.numbers[level] = start
        self.levels[level] = own
        # A level that is skipped counts as used: after 1.1 with no 1 before it comes 2.
        for higher in LEVELS[: level - 1]:
            self.numbers.setdefault(higher, style.get(higher, BULLET).start)

        def spelled(placeholder: re.Match[str]) -> str:
            shown = style.get(int(placeholder[1]), BULLET)
            number = self.numbers.get(int(placeholder[1]), shown.start)
            return str(number) if own.is_legal and shown.number_format.isalpha() else shown.spelled(number)

        # A level that has no number has no full stop either.
        return re.sub(r"^\.+|(?<=\.)\.+", "", PLACEHOLDER.sub(spelled, own.pattern)).strip()

    def restart(self, level: int) -> None:
        """That level, and those below it."""
        self.numbers = {higher: number for higher, number in self.numbers.items() if higher < level}


class Lists:
    """As a text document counts: each list by itself, unless it says that it continues another."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._outline = Count()
        self._by_id: dict[str, Count] = {}
        self._last_by_style: dict[str, Count] = {}

    def count_of(self, outermost: Element, style_name: str) -> Count:
        if style_name and style_name == self._styles.outline_name:
            count = self._outline
        elif continued := attribute(outermost, "continue-list") or attribute(outermost, "list-id"):
            count = self._by_id.setdefault(continued, Count())
        elif is_on(outermost, "continue-numbering"):
            count = self._last_by_style.get(style_name, Count())
        else:
            count = Count()
        self._by_id[attribute(outermost, "id")] = self._last_by_style[style_name] = count
        return count

    def label(self, count: Count, style: ListStyle, level: int, item: Element) -> Label:
        # Styles such as "List Bullet 2" are lists of their own, which only their indent puts below another.
        indent = style.get(level, BULLET).indent or _USUAL_INDENT * level
        return Label(count.next_label(style, level, _start(item)), indent + level)

    def heading_label(self, heading: Element, level: int) -> Label | None:
        """That of a heading which stands in no list."""
        settings = self._styles.settings("paragraph", attribute(heading, "style-name"))
        is_in_outline = settings.get("default-outline-level") or not settings
        list_style = settings.get("list-style-name", self._styles.outline_name if is_in_outline else "")
        if not list_style or list_style != self._styles.outline_name or is_on(heading, "is-list-header"):
            return None
        style = self._styles.lists[list_style]
        if is_on(heading, "restart-numbering"):
            self._outline.restart(level)
        text = self._outline.next_label(style, level, _start(heading))
        return Label(text, level) if text else None

    def interrupt(self) -> None:
        """A paragraph outside the lists changes no count."""


class ShapeLists(Lists):
    """As the text in a shape counts: on from the item above, if that is numbered in the same way."""

    def __init__(self, styles: Styles) -> None:
        super().__init__(styles)
        self._count = Count()

    def count_of(self, outermost: Element, style_name: str) -> Count:
        return self._count

    def label(self, count: Count, style: ListStyle, level: int, item: Element) -> Label:
        if count.levels.get(level) != style.get(level, BULLET):
            count.restart(level)
        return Label(count.next_label(style, level, _start(item)), level)

    def interrupt(self) -> None:
        self._count.restart(1)


def _start(element: Element) -> int | None:
    start = units.number(element, "start-value", -1)
    return start if start >= 0 else None
