"""Cuts a document into the notes below its own."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from cm_core.formats.readers.parsed import Parsed
from cm_core.text.markdown import plain_text, structure

SPLITS = ("single", "sections", "slides", "sheets", "pages")
# A character takes up to four bytes, and a note holds 10 MB.
_CHARACTERS = 2_400_000


@dataclass(frozen=True)
class Piece:
    """`key` finds it again in a later version of the document. `place` goes into its header, as `page: 3`."""

    key: str
    title: str
    text: str
    place: dict[str, str]


def split_up(parsed: Parsed, mode: str, mask: Callable[[str], str]) -> tuple[str, list[Piece]]:
    """The text of the document's own note, and the pieces.

    A folder holds all sorts of files, so each is cut at what it has: its pages, slides or sheets, else its sections.
    """
    parts = [
        replace(each, text=mask(each.text), title=mask(each.title), place=mask(each.place)) for each in parsed.parts
    ]
    text, unit, opening = (parsed := replace(parsed, parts=parts)).text, parsed.unit, ""
    if mode != "single" and unit:
        titles = (f"{unit} {part.place}: {part.title}".removesuffix(": ") for part in parts)
        pieces = [Piece(f"{unit} {p.place}", t, p.text, {unit: p.place}) for p, t in zip(parts, titles, strict=True)]
    elif mode != "single" and len(found := structure.sections(text)) > 2:
        opening, unit, pieces = found[0][1], "section", list(_sections(found[1:]))
    else:
        pieces = []
    if not pieces or len(opening) > _CHARACTERS:
        if len(text) <= _CHARACTERS:
            return text, []
        opening, unit, pieces = "", "part", [Piece("", "", text, {})]
    pieces = [each for piece in pieces for each in _within_limit(piece)]
    below = f"Its {len(pieces):,} {unit}s are in the notes below this one."
    return opening or (below if len(pieces) > 1 else f"Its one {unit} is in the note below this one."), pieces


def _sections(found: list[tuple[str, str]]) -> Iterator[Piece]:
    seen = Counter[str]()
    for heading, text in ((plain_text.of(f"# {heading}"), text) for heading, text in found):
        seen[heading] += 1
        title = heading if seen[heading] == 1 else f"{heading} ({seen[heading]})"
        yield Piece(f"section {title}", title, text, {"section": heading[:200]})


def _within_limit(piece: Piece) -> Iterator[Piece]:
    text, start, number = piece.text, 0, 0
    if len(text) <= _CHARACTERS:
        yield piece
        return
    while start < len(text):
        end, number = start + _CHARACTERS, number + 1
        if end < len(text):
            end = text.rfind("\n", start + _CHARACTERS // 2, end) + 1 or text.rfind(" ", end - 1000, end) + 1 or end
        title = f"{piece.title}, part {number}".removeprefix(", ")
        yield Piece(f"{piece.key} part {number}", title, text[start:end].strip("\n"), piece.place)
        start = end
