"""Reads a Word file."""

import re
from collections.abc import Callable, Iterator

from cm_core.formats.readers import office
from cm_core.formats.readers.content import plain_text
from cm_core.formats.readers.content.blocks import Aside, Block, Heading, Included, Kind, LeftOut, Paragraph, Text
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.ooxml.package import Member, Package
from cm_core.formats.readers.ooxml.tree import Node
from cm_core.formats.readers.ooxml.word.drawings import WATERMARK
from cm_core.formats.readers.ooxml.word.lists import Lists
from cm_core.formats.readers.ooxml.word.notes import Notes
from cm_core.formats.readers.ooxml.word.story import Shared, Story
from cm_core.formats.readers.ooxml.word.styles import Context, Styles
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput

_MARGINS = {"w:headerReference": "Page header", "w:footerReference": "Page footer"}
_PAGE_NUMBER = re.compile(r"(?i)\W*(?:page|seite)?\W*(?:\d{1,3}\W*)?(?:(?:of|von)\s*\d{0,4}|(?<=/)\s*\d{1,3})?\W*")
# An included file may have any name.
_SUFFIXES = {"text/html": ".html", "application/xhtml+xml": ".html", "text/plain": ".txt"}
_LONGEST_PAGE_NUMBER = 30
_MAX_DESCRIPTION_LENGTH = 2000

ReadFile = Callable[[bytes, str], Parsed]


def read(data: bytes, name: str, read_included: ReadFile) -> Parsed:
    document = _Document(Package(data).main("word/document.xml"), read_included)
    body = document.body()
    watermarks, margins = document.margins()
    writer = Writer()
    opening = writer.markdown(Paragraph([watermark]) for watermark in watermarks)
    text = writer.markdown(body)
    closing = writer.markdown(Paragraph([aside]) for aside in [*document.remaining_comments(), *margins])

    title, day = office.title_and_day(data)
    # In a document that is split, the description is what its own note has of the headers and footers.
    lines = dict.fromkeys(line for margin in margins for line in plain_text.lines(margin.blocks))
    return Parsed(
        [Part("\n\n".join(filter(None, [opening, text, closing])))],
        title=title or _opening_heading(body),
        day=day,
        description=" · ".join(lines)[:_MAX_DESCRIPTION_LENGTH],
        left_out=writer.left_out,
        gaps=document.gaps,
    )


class _Document:
    def __init__(self, main: Member, read_file: ReadFile) -> None:
        self.gaps: list[str] = []
        self._main = main
        self._read_file = read_file
        self._included: dict[Member, Block] = {}
        style_sheet = main.first_related("styles").root
        styles = Styles(style_sheet)
        language = style_sheet.child("w:docDefaults").first("w:lang").value
        lists = Lists(main.first_related("numbering").root, styles, language)
        self._shared = Shared(styles, lists, Notes(main, self._story), self._included_file)

    def body(self) -> list[Block]:
        return self._story(self._main.root.child("w:body"), self._main)

    def remaining_comments(self) -> list[Aside]:
        return self._shared.notes.remaining_comments()

    def margins(self) -> tuple[list[Aside], list[Aside]]:
        """The watermarks, and the rest of the headers and footers. What several sections repeat is given once."""
        watermarks: dict[tuple[str, ...], Aside] = {}
        margins = {}
        for member, label in dict(self._shown_margins()).items():
            blocks = []
            has_page_number = _has_page_field(member.root)
            for block in self._story(member.root, member):
                marks, rest = _without_watermarks(block)
                watermarks |= {tuple(plain_text.lines(mark.blocks)): mark for mark in marks}
                if not (has_page_number and _is_page_number(rest)):
                    blocks.append(rest)
            margins[label, repr(blocks)] = Aside(label, blocks)
        return list(watermarks.values()), list(margins.values())

    def _shown_margins(self) -> Iterator[tuple[Member, str]]:
        """A section takes over those of the one before it, unless it has its own."""
        has_even_pages = self._main.first_related("settings").root.child("w:evenAndOddHeaders").is_on
        references: dict[tuple[str, str], Node] = {}
        for section in self._main.root.below("w:sectPr"):
            references |= {(node.tag, node.get("w:type")): node for node in section.all(*_MARGINS)}
            is_shown = {"first": section.child("w:titlePg").is_on, "even": has_even_pages}
            for tag, label in _MARGINS.items():
                for pages in ("first", "default", "", "even"):
                    if (tag, pages) in references and is_shown.get(pages, True):
                        yield self._main.target(references[tag, pages].get("r:id")), label

    def _story(self, container: Node, member: Member, is_deleted: bool = False) -> list[Block]:
        return Story(member, self._shared).blocks(container, Context(is_deleted=is_deleted))

    def _included_file(self, member: Member) -> Block:
        """Programs put HTML, RTF or another Word file into a document, and leave it to Word to convert that."""
        if member not in self._included:
            try:
                parsed = self._read_file(member.data, member.name + _SUFFIXES.get(member.content_type, ""))
            except BadInput:
                return Paragraph([LeftOut(Kind.EMBEDDED_OBJECT, member.name.rpartition("/")[2] if member else "")])
            self.gaps += parsed.gaps
            self._included[member] = Included(parsed.text, parsed.left_out)
        return self._included[member]


def _opening_heading(body: list[Block]) -> str:
    is_heading = body and isinstance(body[0], Heading) and body[0].level == 1
    return " ".join(plain_text.lines(body[:1])) if is_heading else ""


def _without_watermarks(block: Block) -> tuple[list[Aside], Block]:
    if not isinstance(block, Paragraph):
        return [], block
    marks = [inline for inline in block.inlines if isinstance(inline, Aside) and inline.label == WATERMARK]
    return marks, Paragraph([inline for inline in block.inlines if inline not in marks])


def _has_page_field(margin: Node) -> bool:
    return any(
        "PAGE" in (node.text + node.get("w:instr")).upper() for node in margin.below("w:instrText", "w:fldSimple")
    )


def _is_page_number(block: Block) -> bool:
    """The file has that of whichever page Word laid out last."""
    if not isinstance(block, Paragraph) or not all(isinstance(inline, Text) for inline in block.inlines):
        return False
    text = " ".join(plain_text.lines([block]))
    return len(text) <= _LONGEST_PAGE_NUMBER and bool(_PAGE_NUMBER.fullmatch(text))
