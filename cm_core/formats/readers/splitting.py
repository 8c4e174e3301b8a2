"""Cuts a document into the notes below its own."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.text.markdown import plain_text, structure

SPLITS = ("single", "sections", "slides", "sheets", "pages")
# The most that goes into one note. A character takes up to four bytes, and a note holds 10 MB.
_CHARACTERS = 2_400_000
# How far before that limit a cut may be moved, to keep a word whole.
_MAX_WORD_LENGTH = 1000
_MAX_HEADING_LENGTH = 200
# Such as "2.1", "b)", "IV." and "Article 3".
_HEADING_NUMBER = re.compile(r"\A(?:(?:\S+ )??\(?(?:\d[\d.]*|[IVX]+\b)[.):]?|\(?[A-Za-z][.)][\d.]*) +")


@dataclass(frozen=True)
class Piece:
    """The part of a document that becomes one note."""

    # Finds it again in a later version of the document.
    key: str
    title: str
    text: str
    # Goes into the note's header, as in `page: 3`.
    place: dict[str, str]
    # The first release left out the numbers that Word puts before headings, and so had another key.
    key_without_number: str = ""
    # How many parts it holds, if it has taken all that were left.
    joined_count: int = 0


def split_up(
    parsed: Parsed, mode: str, mask: Callable[[str], str], max_notes: int | None = None
) -> tuple[str, list[Piece]]:
    """The text of the document's own note, and the pieces.

    A folder holds all sorts of files, so each is cut at what it has: its pages, slides or sheets, else its sections.
    `max_notes` counts the document's own note too.
    """
    if max_notes == 1:
        mode = "single"
    parsed = replace(parsed, parts=[_masked(part, mask) for part in parsed.parts])
    text = parsed.text
    opening = ""
    unit = parsed.unit
    pieces = []
    if mode != "single" and unit:
        pieces = [_piece_of_part(part, unit) for part in parsed.parts]
    elif mode != "single":
        (_, before_first_heading), *sections = structure.sections(text)
        if len(sections) > 1:
            opening = before_first_heading
            unit = "section"
            pieces = list(_pieces_of_sections(sections))

    if not pieces or len(opening) > _CHARACTERS:
        if len(text) <= _CHARACTERS:
            return text, []
        opening = ""
        unit = "part"
        pieces = [Piece(key="", title="", text=text, place={})]

    count = len(pieces)
    if max_notes and 1 < max_notes <= len(pieces):
        first_joined = max_notes - 2
        pieces[first_joined:] = [_joined(parsed, pieces, first_joined)]

    fitting: list[Piece] = []
    for piece in pieces:
        fitting.extend(_cut_to_fit(piece))
    return opening or _pointer_to_pieces(max(count, len(fitting)), unit), fitting


def possible_keys(parsed: Parsed) -> list[str]:
    """The keys that the document's pieces have, or had in the first release, when it is split in full."""
    _, pieces = split_up(parsed, "sections", mask=str)
    return [key for piece in pieces for key in (piece.key, piece.key_without_number) if key]


def _masked(part: Part, mask: Callable[[str], str]) -> Part:
    return Part(text=mask(part.text), title=mask(part.title), place=mask(part.place))


def _piece_of_part(part: Part, unit: str) -> Piece:
    key = f"{unit} {part.place}"
    title = f"{key}: {part.title}".removesuffix(": ")
    return Piece(key, title, part.text, {unit: part.place})


def _joined(parsed: Parsed, pieces: list[Piece], start: int) -> Piece:
    """One piece with the text of all from `start` on. Each page, slide or sheet in it gets its heading."""
    if parsed.unit:
        texts = [parsed.heading(part) + part.text for part in parsed.parts[start:]]
    else:
        texts = [piece.text for piece in pieces[start:]]
    first = pieces[start]
    key = f"from {first.key}"
    return Piece(key, f"from {first.title}", "\n\n".join(texts), {}, key, joined_count=len(texts))


def _pieces_of_sections(sections: list[tuple[str, str]]) -> Iterator[Piece]:
    headings = [plain_text.of(f"# {markdown_heading}") for markdown_heading, _ in sections]
    titles = _made_unique(headings)
    bare_titles = _made_unique(_HEADING_NUMBER.sub("", heading) for heading in headings)
    for (_, text), heading, title, bare_title in zip(sections, headings, titles, bare_titles, strict=True):
        place = {"section": heading[:_MAX_HEADING_LENGTH]}
        yield Piece(f"section {title}", title, text, place, f"section {bare_title}")


def _made_unique(headings: Iterable[str]) -> Iterator[str]:
    """A heading that occurs again gets a number."""
    occurrences: Counter[str] = Counter()
    for heading in headings:
        occurrences[heading] += 1
        yield heading if occurrences[heading] == 1 else f"{heading} ({occurrences[heading]})"


def _pointer_to_pieces(count: int, unit: str) -> str:
    if count > 1:
        return f"Its {count:,} {unit}s are in the notes below this one."
    return f"Its one {unit} is in the note below this one."


def _cut_to_fit(piece: Piece) -> Iterator[Piece]:
    """The piece itself, or if it is too long for a note, its numbered parts."""
    text = piece.text
    if len(text) <= _CHARACTERS:
        yield piece
        return
    start = 0
    number = 1
    while start < len(text):
        end = _end_of_part(text, start)
        title = f"{piece.title}, part {number}".removeprefix(", ")
        yield Piece(f"{piece.key} part {number}", title, text[start:end].strip("\n"), piece.place)
        start = end
        number += 1


def _end_of_part(text: str, start: int) -> int:
    """Where to cut: after the last line that fits, else after the last word, else at the limit."""
    limit = start + _CHARACTERS
    if limit >= len(text):
        return limit
    line_end = text.rfind("\n", start + _CHARACTERS // 2, limit)
    if line_end >= 0:
        return line_end + 1
    space = text.rfind(" ", limit - _MAX_WORD_LENGTH, limit)
    if space >= 0:
        return space + 1
    return limit
