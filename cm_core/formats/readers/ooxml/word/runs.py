"""The content of a paragraph."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from cm_core.formats.readers.content import paragraphs
from cm_core.formats.readers.content.blocks import Aside, Block, Inline, Kind, LeftOut, Paragraph, Text
from cm_core.formats.readers.ooxml import equations
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import MISSING, Node
from cm_core.formats.readers.ooxml.word import drawings, fields
from cm_core.formats.readers.ooxml.word.notes import KIND_OF_REFERENCE, Notes
from cm_core.formats.readers.ooxml.word.styles import Context, Look, Styles

DELETIONS = ("w:del", "w:moveFrom")
_CHARACTERS = {"w:br": "\n", "w:cr": "\n", "w:noBreakHyphen": "-", "w:ptab": "\t", "w:tab": "\t"}
_DRAWINGS = ("w:drawing", "w:object", "w:pict")
_HEXADECIMAL = re.compile(r"[0-9A-Fa-f]{1,4}")


class Runs:
    """Serves one story. Among the inlines that it gives are the blocks that are anchored there, such as a text box."""

    def __init__(
        self, member: Member, styles: Styles, notes: Notes, read_text_box: Callable[[Node, Context], list[Block]]
    ) -> None:
        self._member = member
        self._styles = styles
        self._notes = notes
        self._read_text_box = read_text_box
        self._fields = fields.Fields()

    def of_paragraph(self, paragraph: Node, context: Context) -> list[Inline | Block]:
        found = list(self._within(paragraph, context))
        self._fields.end_paragraph()
        return found

    def _within(self, parent: Node, context: Context) -> Iterator[Inline | Block]:
        for node in parent.children:
            if node.tag == "w:r":
                yield from self._run(node, context)
            elif node.tag in DELETIONS:
                yield from self._within(node, replace(context, is_deleted=True))
            elif node.tag == "w:hyperlink":
                link = fields.address(self._member.address(node.get("r:id")), node.get("w:anchor"))
                yield from self._within(node, replace(context, link=link))
            elif node.tag == "w:fldSimple":
                yield from self._simple_field(node, context)
            elif node.tag == "m:oMath":
                yield equations.of(node, is_struck=context.is_deleted)
            elif node.tag == "w:subDoc":
                yield LeftOut(Kind.EMBEDDED_OBJECT, self._member.address(node.get("r:id")))
            elif is_unfilled(node):
                prompt = [item for item in self._within(node, context) if isinstance(item, Inline)]
                yield Aside(paragraphs.NOT_FILLED_IN, [Paragraph(prompt)])
            elif not node.tag.endswith("Pr"):
                yield from self._within(node, context)

    def _simple_field(self, field: Node, context: Context) -> Iterator[Inline | Block]:
        self._fields.begin(MISSING)
        self._fields.instruct(field.get("w:instr"))
        if field.first("w:t", "w:delText", *_DRAWINGS):
            self._fields.begin_result()
        yield from self._within(field, context)
        yield from self._fields.end(self._styles.look(MISSING, context).style)

    def _run(self, run: Node, context: Context) -> Iterator[Inline | Block]:
        look = self._styles.look(run.child("w:rPr"), context)
        for node in run.children:
            found: list[Inline | Block] = []
            if node.tag == "w:fldChar":
                found += self._field_character(node, look)
            elif node.tag in ("w:instrText", "w:delInstrText"):
                self._fields.instruct(node.text)
            elif node.tag == "w:commentReference":
                # Older versions of Word format every comment's reference as hidden.
                yield self._notes.aside(node, is_deleted=context.is_deleted)
            elif node.tag != "w:rPr" and self._fields.is_shown():
                found += self._content(node, look, context)
            yield from paragraphs.hidden(found) if look.is_hidden else found

    def _field_character(self, node: Node, look: Look) -> list[Inline]:
        match node.get("w:fldCharType"):
            case "begin":
                self._fields.begin(node.child("w:ffData"))
            case "separate":
                self._fields.begin_result()
            case "end":
                return self._fields.end(look.style)
        return []

    def _content(self, node: Node, look: Look, context: Context) -> Iterator[Inline | Block]:
        style = replace(look.style, link=self._fields.link) if self._fields.link else look.style
        if node.tag in ("w:t", "w:delText"):
            yield from paragraphs.run(node.text, look.font, style)
        elif node.tag in _CHARACTERS:
            yield Text(_CHARACTERS[node.tag], style)
        elif node.tag == "w:sym":
            code = int(node.get("w:char"), 16) if _HEXADECIMAL.fullmatch(node.get("w:char")) else 0
            yield from fields.symbol(code, node.get("w:font"), style)
        elif node.tag in KIND_OF_REFERENCE:
            yield self._notes.aside(node, is_deleted=context.is_deleted)
        elif node.tag in _DRAWINGS:
            yield from self._drawing(node, Context(is_deleted=context.is_deleted))
        elif node.tag == "w:contentPart":
            yield LeftOut(Kind.DRAWING)
        elif node.tag == "w:ruby":
            yield from self._within(node.child("w:rubyBase"), context)
            yield from [Text("(", style), *self._within(node.child("w:rt"), context), Text(")", style)]
        elif node.tag == "m:oMath":
            yield equations.of(node, is_struck=style.struck)

    def _drawing(self, node: Node, context: Context) -> list[Inline | Block]:
        found = drawings.content(node, self._member, lambda box: self._read_text_box(box, context))
        return [paragraphs.deleted(found)] if context.is_deleted else found


def is_unfilled(node: Node) -> bool:
    """Whether this is a content control that shows its prompt, which must not be taken for a value."""
    return node.tag == "w:sdt" and node.child("w:sdtPr", "w:showingPlcHdr").is_on
