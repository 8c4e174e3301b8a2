"""Cuts a note or a message into the sentences that could answer a question."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cm_core.model import speakers
from cm_core.model.note import Note
from cm_core.model.results.search import Hit
from cm_core.text import naming, own_properties, sentences
from cm_core.text.markdown import marked_spans, plain_text, shown, structure
from cm_core.text.privacy.private_spans import without_tags

_MOST_CHARACTERS = 300_000
_HEADING = re.compile(r"#{1,6}\s+")
_FENCE = ("```", "~~~")
# Struck out as a whole, also in a list.
_STRUCK = re.compile(r"[-*+\d.)\s\[\]xX]*~~(?:(?!~~).)*(?:~~\W*)?", re.DOTALL)


@dataclass(frozen=True, eq=False)
class Line:
    """A sentence, an item, a row of a table or a line of code, as it is written."""

    text: str
    # The note or message in which it stands.
    hit: Hit
    # What it is about or who says it: the title, the heading and the head of its table, or the speaker.
    label: str = ""
    # The first sentence of its section, and the sentence before it.
    opening: str = ""
    previous: str = ""
    is_code: bool = False

    @property
    def plain(self) -> str:
        return self.text if self.is_code else _plain(self.text)

    @property
    def lead(self) -> str:
        """A reply needs its question, and what follows a colon needs what precedes it."""
        return self.previous if self.previous.endswith(("?", ":")) else ""

    @property
    def by_itself(self) -> str:
        return _joined(self.label, _plain(self.lead), self.plain)

    @property
    def in_context(self) -> str:
        earlier = dict.fromkeys([self.opening, self.previous])
        return _joined(self.label, *map(_plain, earlier), self.plain)

    def stands_with(self, other: "Line | None") -> bool:
        """Whether the two are in one note, or in one conversation."""
        if other is None:
            return False
        return (self.hit.conversation or self.hit.id) == (other.hit.conversation or other.hit.id)


def of_note(hit: Hit, note: Note) -> list[Line]:
    text = shown.of(without_tags(note.content[:_MOST_CHARACTERS]))
    is_title_from_text = naming.without_cut(note.title) in naming.one_line(text)
    title = "" if is_title_from_text else note.title
    lines = [Line(title, hit)] if title and not text.strip() else []
    lines += [Line(item, hit, note.title) for item in plain_text.properties(own_properties.of(note))]

    top_heading = heading = opening = previous = ""
    table_head = ""
    for piece, is_code in _pieces(text):
        if not is_code and _HEADING.match(piece):
            heading = _HEADING.sub("", piece)
            top_heading = top_heading or heading
            opening = previous = ""
            continue
        is_row = piece.startswith("|") and not is_code
        if is_row and not table_head:
            table_head = piece
            continue
        table_head = table_head if is_row else ""
        label = ", ".join(dict.fromkeys(filter(None, [title or top_heading, heading, _plain(table_head)])))
        if is_code or _can_answer(piece):
            lines.append(Line(piece, hit, label, opening, "" if is_row else previous, is_code))
        opening = opening or piece
        previous = piece
    return lines


def of_message(hit: Hit, text: str, text_before: str) -> list[Line]:
    speaker = hit.speaker or ""
    label = "" if speakers.names_nobody(speaker) else speaker
    said_before = sentences.split(text_before[-_MOST_CHARACTERS:])
    previous = opening = said_before[-1] if said_before else ""
    lines = []
    for piece, is_code in _pieces(shown.of_message(text[:_MOST_CHARACTERS])):
        if is_code or _can_answer(piece):
            lines.append(Line(piece, hit, label, opening, previous, is_code))
        previous = piece
    return lines


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The sentences and the lines of code, each with whether it is code."""
    prose: list[str] = []
    for line, is_code in [*structure.lines(marked_spans.line_by_line(text)), ("", True)]:
        if not is_code:
            prose.append(line)
            continue
        yield from ((sentence, False) for sentence in _with_strikes_closed(sentences.split("\n".join(prose))))
        prose = []
        if line.strip() and not line.lstrip().startswith(_FENCE):
            yield line.strip(), True


def _with_strikes_closed(pieces: list[str]) -> Iterator[str]:
    """Where several sentences are struck out together, each gets the marks."""
    is_open = False
    for piece in pieces:
        marked = f"~~{piece}" if is_open else piece
        is_open = marked.count("~~") % 2 == 1
        yield f"{marked}~~" if is_open else marked


def _can_answer(sentence: str) -> bool:
    return not sentence.endswith(("?", ":")) and not _STRUCK.fullmatch(sentence)


def _plain(text: str) -> str:
    if text.startswith("|"):
        text = "; ".join(cell.strip() for cell in text.strip("| ").split("|"))
    return naming.one_line(plain_text.of(text)) if text else ""


def _joined(label: str, *texts: str) -> str:
    text = " ".join(filter(None, texts))
    return f"{label}: {text}" if label else text
