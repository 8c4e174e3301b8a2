"""Reads a Word file."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from cm_core.formats.readers import office_metadata
from cm_core.formats.readers.content import text_document
from cm_core.formats.readers.content.blocks import Aside, Block, Included, Kind, LeftOut, Paragraph
from cm_core.formats.readers.ooxml.package import Member, Package
from cm_core.formats.readers.ooxml.tree import Node
from cm_core.formats.readers.ooxml.word.lists import Lists
from cm_core.formats.readers.ooxml.word.notes import Notes
from cm_core.formats.readers.ooxml.word.story import Shared, Story
from cm_core.formats.readers.ooxml.word.styles import Context, Styles
from cm_core.formats.readers.parsed import Parsed
from cm_core.model.errors import BadInput

_MARGINS = {"w:headerReference": text_document.HEADER, "w:footerReference": text_document.FOOTER}
# An included file may have any name.
_SUFFIXES = {"text/html": ".html", "application/xhtml+xml": ".html", "text/plain": ".txt"}

ReadFile = Callable[[bytes, str], Parsed]


def read(data: bytes, name: str, read_included: ReadFile) -> Parsed:
    document = _Document(Package(data).main("word/document.xml"), read_included)
    body = document.body()
    margins = document.margins()
    title, day = office_metadata.title_and_day(data)
    parsed = text_document.document(body, margins, title, day, document.remaining_comments())
    return replace(parsed, gaps=document.gaps)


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

    def margins(self) -> text_document.Margins:
        margins = text_document.Margins()
        for member, label in dict(self._shown_margins()).items():
            margins.add(label, self._story(member.root, member), has_page_number=_has_page_field(member.root))
        return margins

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


def _has_page_field(margin: Node) -> bool:
    return any(
        "PAGE" in (node.text + node.get("w:instr")).upper() for node in margin.below("w:instrText", "w:fldSimple")
    )
