"""What a cell of Excel shows, given its value and its look."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.content.blocks import PLAIN, Aside, Inline, Kind, LeftOut, Paragraph, Style, comment
from cm_core.formats.readers.sheets import number_formats
from cm_core.formats.readers.sheets.sheet import Value

# By their numbers in the two binary formats.
_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_RAISED = 1
_LOWERED = 2
HIDDEN = (LeftOut(Kind.HIDDEN_TEXT),)


@dataclass(frozen=True)
class Font:
    """Only what changes the meaning of a text. Bold and italic do not, and would clutter a table."""

    name: str = ""
    style: Style = PLAIN

    @cached_property
    def is_plain(self) -> bool:
        return self.style == PLAIN and symbol_fonts.shown("a", self.name) == "a"

    def applied(self, text: str) -> Value:
        return text if self.is_plain else symbol_fonts.inlines(text, self.name, self.style)


PLAIN_FONT = Font()
# A piece of a rich text. Without a font of its own, it has that of its cell.
Run = tuple[str, Font | None]


@dataclass(frozen=True)
class Look:
    font: Font = PLAIN_FONT
    number_format: str = number_formats.GENERAL
    is_1904: bool = False

    def number(self, value: float) -> Value:
        shown = number_formats.shown(value, self.number_format, is_1904=self.is_1904)
        if not shown:
            # To hide zeros is only tidy, but a format can hide any number.
            return HIDDEN if value else ""
        return self.font.applied(shown)

    def text(self, text: str | Sequence[Run]) -> Value:
        if not isinstance(text, str):
            return inlines(text, self.font)
        shown = number_formats.shown_text(text, self.number_format)
        return HIDDEN if text and not shown else self.font.applied(shown)

    def truth(self, value: object) -> Value:
        return self.font.applied("TRUE" if value else "FALSE")

    def error(self, number: int) -> Value:
        return self.font.applied(_ERRORS.get(number, "#ERROR!"))


PLAIN_LOOK = Look()


def binary_font(name: str, *, is_struck: bool, position: int) -> Font:
    return Font(name, Style(struck=is_struck, raised=position == _RAISED, lowered=position == _LOWERED))


def inlines(runs: Iterable[Run], cell_font: Font = PLAIN_FONT) -> list[Inline]:
    found: list[Inline] = []
    for text, own_font in runs:
        font = own_font or cell_font
        if text:
            found += symbol_fonts.inlines(text, font.name, font.style)
    return found


def comment_of(author: str, text: str | Sequence[Run]) -> Aside:
    runs: list[Run] = [(text, None)] if isinstance(text, str) else list(text)
    if runs and author:
        # Excel begins the text with the author's name.
        first_text, first_font = runs[0]
        runs[0] = (first_text.removeprefix(f"{author}:"), first_font)
    return comment(author, [Paragraph(inlines(runs))])


def cut_into_runs(text: str, starts: Iterable[tuple[int, Font]]) -> Iterator[Run]:
    """The binary formats say where each font starts, in units of UTF-16."""
    units = text.encode("utf-16-le", "surrogatepass")
    position = 0
    font = None
    for start, next_font in starts:
        end = max(2 * start, position)
        yield units[position:end].decode("utf-16-le", "replace"), font
        position, font = end, next_font
    yield units[position:].decode("utf-16-le", "replace"), font
