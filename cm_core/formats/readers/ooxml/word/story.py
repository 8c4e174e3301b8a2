"""A flow of paragraphs and tables, such as the body, a header or a footnote."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from cm_core.formats.readers.content import paragraphs
from cm_core.formats.readers.content.blocks import (
    Aside,
    Block,
    Inline,
    Paragraph,
    has_content,
)
from cm_core.formats.readers.ooxml.package import Member
from cm_core.formats.readers.ooxml.tree import Node, element
from cm_core.formats.readers.ooxml.word import runs, tables
from cm_core.formats.readers.ooxml.word.lists import Counter, Lists
from cm_core.formats.readers.ooxml.word.notes import Notes
from cm_core.formats.readers.ooxml.word.styles import Context, Styles


@dataclass(frozen=True)
class Shared:
    """What all the stories of a document use."""

    styles: Styles
    lists: Lists
    notes: Notes
    read_included: Callable[[Member], Block]


class Story:
    def __init__(self, member: Member, shared: Shared) -> None:
        self._member = member
        self._shared = shared
        self._styles = shared.styles
        self._counter = Counter(shared.lists)
        self._runs = runs.Runs(member, shared.styles, shared.notes, lambda *box: self._text_boxes.blocks(*box))

    def blocks(self, container: Node, context: Context) -> list[Block]:
        found: list[Block] = []
        # The content of paragraphs that run into the next one.
        carried: list[Inline | Block] = []
        for node, inner in _block_nodes(container, context):
            if node.tag != "w:p":
                found += [*paragraphs.blocks(carried), self._other_block(node, inner)]
                carried = []
                continue
            inner = replace(inner, paragraph_style=self._styles.of_paragraph(node))
            content = self._runs.of_paragraph(node, inner)
            carried += content
            if not _runs_into_next(node, content):
                found += self._paragraph(node, carried, inner)
                carried = []
        return paragraphs.with_listings_joined([*found, *paragraphs.blocks(carried)])

    @cached_property
    def _text_boxes(self) -> "Story":
        """Their fields and numbers do not affect those of the text around them."""
        return Story(self._member, self._shared)

    def _other_block(self, node: Node, context: Context) -> Block:
        if node.tag == "w:tbl":
            return tables.table(node, context, self.blocks)
        if node.tag == "w:altChunk":
            return self._shared.read_included(self._member.target(node.get("r:id")))
        return Paragraph([Aside(paragraphs.NOT_FILLED_IN, self.blocks(node, context))])

    def _paragraph(self, node: Node, content: list[Inline | Block], context: Context) -> Iterator[Block]:
        inlines = paragraphs.inlines(content)
        label = self._counter.next_label(node) if self._is_counted(node, inlines, context) else None
        style_name = self._styles.name(context.paragraph_style)
        return paragraphs.blocks(content, style_name, self._styles.heading_level(node), label)

    def _is_counted(self, paragraph: Node, inlines: list[Inline], context: Context) -> bool:
        """The numbers are those that hold once the tracked changes are accepted."""
        if context.is_deleted or _mark(paragraph).all(*runs.DELETIONS):
            return False
        if has_content(inline for inline in inlines if inline != paragraphs.HIDDEN):
            return True
        is_section_break = bool(paragraph.child("w:pPr", "w:sectPr"))
        return not is_section_break and not self._styles.look(_mark(paragraph), context).is_hidden


def _block_nodes(container: Node, context: Context) -> Iterator[tuple[Node, Context]]:
    for node in container.children:
        if node.tag in ("w:p", "w:tbl", "w:altChunk") or runs.is_unfilled(node):
            yield node, context
        elif node.tag in ("m:oMath", "w:r"):
            yield element("w:p", node), context
        elif not node.tag.endswith("Pr"):
            yield from _block_nodes(node, replace(context, is_deleted=context.is_deleted or node.tag in runs.DELETIONS))


def _mark(paragraph: Node) -> Node:
    """The format of the sign that ends the paragraph."""
    return paragraph.child("w:pPr", "w:rPr")


def _runs_into_next(paragraph: Node, content: list[Inline | Block]) -> bool:
    """A large first letter is a paragraph of its own. And a tracked change can join two paragraphs."""
    if paragraph.child("w:pPr", "w:framePr").get("w:dropCap", "none") != "none":
        return True
    if not _mark(paragraph).all(*runs.DELETIONS):
        return False
    return paragraphs.has_current_text(content)
