"""What a word processor's paragraph becomes: a heading, an item, a listing, a quotation, or just a paragraph."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from cm_core.formats.readers.content import literal, symbol_fonts
from cm_core.formats.readers.content.blocks import (
    Aside,
    Block,
    Code,
    Equation,
    Heading,
    Inline,
    Kind,
    LeftOut,
    ListItem,
    Paragraph,
    Quote,
    Style,
    Text,
    has_content,
)

HIDDEN = LeftOut(Kind.HIDDEN_TEXT)
NOT_FILLED_IN = "Not filled in"

# Word stores the English name in every language. Other programs store the translation.
_HEADING_STYLE = re.compile(r"(?:heading|ü?berschrift) ?([1-9])")
_TITLE_STYLES = ("title", "titel")
_OUTLINE_LEVEL_OF_BODY = 9
_CODE_STYLE = re.compile(r"(?:source ?)?code(?: ?block)?|html ?preformatted|preformatted ?text")
_QUOTE_STYLE = re.compile(r"(?:intense ?|block ?)?quote|quotations")
# With these, a search would not find the word.
_SPECIAL_HYPHENS = str.maketrans({"\u00ad": "", "\u2011": "-"})

# What stands in a paragraph's line, and the blocks that are anchored there, such as those of a text box.
Content = Sequence[Inline | Block]


@dataclass(frozen=True)
class Label:
    # Empty for a bullet.
    text: str
    depth: int


def blocks(content: Content, style_name: str = "", level: int = 0, label: Label | None = None) -> Iterator[Block]:
    """The paragraph, and then what is anchored in it. The style's name is in lower case. A heading has a `level`."""
    line = inlines(content)
    if level:
        yield from _heading(level, label, line)
    elif label and (label.text or has_content(line)):
        yield ListItem([Paragraph(line)], label.text, label.depth)
    elif _CODE_STYLE.fullmatch(style_name) and all(map(_fits_in_code, line)):
        yield Code("".join(inline.text for inline in line if isinstance(inline, Text)))
    elif has_content(line):
        yield Quote([Paragraph(line)]) if _QUOTE_STYLE.fullmatch(style_name) else Paragraph(line)
    yield from (item for item in content if isinstance(item, Block))


def inlines(content: Content) -> list[Inline]:
    """A hidden passage has one marker, however many runs it is cut into."""
    found: list[Inline] = []
    for item in content:
        if isinstance(item, Inline) and not (item is HIDDEN and found[-1:] == [item]):
            found.append(item)
    return found


def as_blocks(content: Content) -> list[Block]:
    """Each marker in a paragraph of its own."""
    return [Paragraph([item]) if isinstance(item, Inline) else item for item in content]


def level_of_style(style_name: str) -> int:
    """The level of heading that this name, in lower case, stands for, or 0."""
    if match := _HEADING_STYLE.fullmatch(style_name):
        return int(match[1])
    return 1 if style_name in _TITLE_STYLES else 0


def level_of_outline(outline_level: int | None) -> int:
    """The level of heading, or 0. Word counts its outline from 0, and the last level is that of body text."""
    if outline_level is None or not 0 <= outline_level < _OUTLINE_LEVEL_OF_BODY:
        return 0
    return outline_level + 1


def index_shift(shift: int, size: int) -> int:
    """Text that is moved off the line by hand is an index if it is moved by a fifth of its size or more. Else 0."""
    return shift if 5 * abs(shift) >= size else 0


def has_current_text(content: Content) -> bool:
    """Whether any text is left that is not struck."""
    return any(isinstance(item, Text) and item.text.strip() and not item.style.struck for item in content)


def run(text: str, font: str, style: Style) -> list[Inline]:
    return symbol_fonts.inlines(text if text.isascii() else text.translate(_SPECIAL_HYPHENS), font, style)


def hidden(content: Content) -> list[Inline]:
    """What stands for content that is hidden. White space needs no marker, and a hidden <private> tag still counts."""
    if not any(not isinstance(item, Text) or item.text.strip() for item in content):
        return []
    return [HIDDEN, *map(Text, _private_tags(content))]


def deleted(drawing: Content) -> Aside:
    """A drawing that a tracked change deletes. It cannot be struck out as text is."""
    return Aside("Deleted", as_blocks(drawing))


def with_one_marker_for_shapes(drawing: Content) -> list[Inline | Block]:
    """A figure can be made of hundreds of shapes."""
    shape = LeftOut(Kind.DRAWING)
    others = [item for item in drawing if item != shape]
    is_marked = any(isinstance(item, LeftOut) and item.kind is Kind.DRAWING for item in others)
    return others if is_marked or len(others) == len(drawing) else [shape, *others]


def with_listings_joined(found: Iterable[Block]) -> list[Block]:
    """Each line of a listing is a paragraph."""
    joined: list[Block] = []
    for is_code, group in groupby(found, lambda block: isinstance(block, Code)):
        if is_code:
            joined.append(Code("\n".join(block.text for block in group if isinstance(block, Code))))
        else:
            joined += group
    return joined


def _heading(level: int, label: Label | None, line: list[Inline]) -> Iterator[Block]:
    """A heading becomes the title of a note, so its comments and pictures go below it."""
    words: list[Inline] = [inline for inline in line if isinstance(inline, Text | Equation)]
    others = [inline for inline in line if not isinstance(inline, Text | Equation)]
    if _private_tags(words):
        # Below the heading, they could be outside the tags.
        words, others = line, []
    number = [Text(f"{label.text} ")] if label else []
    if has_content([*number, *words]):
        yield Heading(level, [*number, *words])
    if others:
        yield Paragraph(others)


def _private_tags(content: Content) -> list[str]:
    return literal.PRIVATE_TAG.findall("".join(item.text for item in content if isinstance(item, Text)))


def _fits_in_code(inline: Inline) -> bool:
    return isinstance(inline, Text) and not (inline.style.struck or inline.style.raised or inline.style.lowered)
