"""The things that a document is made of."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    """What can be left out. Each makes its plural with an s."""

    ATTACHMENT = "attachment"
    CHART = "chart"
    DRAWING = "drawing"
    EMBEDDED_OBJECT = "embedded object"
    EQUATION = "equation"
    FIELD = "field"
    HIDDEN_TEXT = "hidden passage"
    PICTURE = "picture"
    RECORDING = "recording"
    SCANNED_PAGE = "scanned page"
    UNREADABLE_PAGE = "unreadable page"
    SYMBOL = "symbol"


@dataclass(frozen=True)
class Style:
    bold: bool = False
    italic: bool = False
    # Also what a tracked change deletes.
    struck: bool = False
    raised: bool = False
    lowered: bool = False
    code: bool = False
    link: str = ""


PLAIN = Style()


@dataclass(frozen=True)
class Text:
    """Text as it is shown, with no markup. A line break is "\\n"."""

    text: str
    style: Style = PLAIN


@dataclass(frozen=True)
class Equation:
    tex: str


@dataclass(frozen=True)
class Aside:
    """What belongs to a place and stands apart from it. The label is such as "Footnote" or "Comment by Ada"."""

    label: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class LeftOut:
    kind: Kind
    # Its title or alternative text.
    description: str = ""


@dataclass(frozen=True)
class Picture:
    """Counts as left out. If `data` has its file, the text in it is read by OCR."""

    description: str = ""
    data: bytes = b""


Inline = Text | Equation | Aside | LeftOut | Picture


@dataclass(frozen=True)
class Paragraph:
    inlines: Sequence[Inline]


@dataclass(frozen=True)
class Heading:
    level: int
    inlines: Sequence[Inline]


@dataclass(frozen=True)
class ListItem:
    """`label` is as the document shows it, such as "3." or "b)", and empty for a bullet.

    An item lies below another if it is among that one's blocks, or follows it with a greater `depth`.
    """

    blocks: Sequence["Block"]
    label: str = ""
    depth: int = 0


@dataclass(frozen=True)
class Quote:
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Cell:
    blocks: Sequence["Block"]
    rows: int = 1
    columns: int = 1


@dataclass(frozen=True)
class Table:
    """As in HTML, a row has only the cells that begin in it. The first row is the header."""

    rows: Sequence[Sequence[Cell]]


@dataclass(frozen=True)
class Included:
    """A document within this one, which another reader has written already."""

    markdown: str
    left_out: Mapping[str, int]


Block = Paragraph | Heading | ListItem | Quote | Code | Table | Included


def paragraph(text: str) -> Paragraph:
    return Paragraph([Text(text)])


def comment(author: str, blocks: Sequence[Block], *, is_resolved: bool = False) -> Aside:
    label = "Resolved comment" if is_resolved else "Comment"
    return Aside(f"{label} by {author}" if author.strip() else label, blocks)


def has_content(inlines: Iterable[Inline]) -> bool:
    return any(not isinstance(inline, Text) or inline.text.strip() for inline in inlines)
