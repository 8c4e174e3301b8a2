"""The content of a paragraph."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from cm_core.formats.readers.content import paragraphs
from cm_core.formats.readers.content.blocks import Aside, Block, Inline, Paragraph, comment, has_content
from cm_core.formats.readers.opendocument import fields, units
from cm_core.formats.readers.opendocument.review import Review
from cm_core.formats.readers.opendocument.shapes import Shapes, is_shape
from cm_core.formats.readers.opendocument.styles import DELETED, PLAIN_LOOK, Look, Styles
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on, name_of

_WHITE_SPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_CHARACTERS = {"tab": "\t", "line-break": "\n"}
# These hold what is not shown, or a copy of the paragraph's number.
_SILENT = ("script", "number", "event-listeners", "label")
_MAX_SPACES = 200

ReadBlocks = Callable[[Iterable[Element], Look], list[Block]]


class Runs:
    """Among the inlines that it gives are the blocks that are anchored there, such as a text box."""

    def __init__(self, styles: Styles, review: Review, shapes: Shapes, read_blocks: ReadBlocks) -> None:
        # The text of the fields that differ from slide to slide, by their names.
        self.page_fields: dict[str, str] = {}
        self._styles = styles
        self._review = review
        self._shapes = shapes
        self._read_blocks = read_blocks

    def of_paragraph(self, paragraph: Element, around: Look) -> list[Inline | Block]:
        look = self._styled(paragraph, "paragraph", around)
        if any(is_on(field, "is-hidden") for field in paragraph.iterchildren("{*}hidden-paragraph")):
            return [*paragraphs.hidden(list(self._within(paragraph, look)))]
        return list(self._within(paragraph, look))

    def comment(self, annotation: Element) -> Aside:
        blocks = self._read_blocks(annotation, PLAIN_LOOK)
        return comment(annotation.findtext("{*}creator", ""), blocks, is_resolved=is_on(annotation, "resolved"))

    def drawing(self, shape: Element, look: Look) -> paragraphs.Content:
        found = paragraphs.with_one_marker_for_shapes(self._shapes.content(shape))
        if found and (look.is_deleted or self._review.is_deleting):
            return [paragraphs.deleted(found)]
        return found

    def _styled(self, element: Element, family: str, around: Look) -> Look:
        for name in [*attribute(element, "class-names").split(), attribute(element, "style-name")]:
            around = self._styles.look(family, name, around)
        return around

    def _within(self, parent: Element, look: Look) -> Iterator[Inline | Block]:
        if parent.text:
            yield from self._text(_WHITE_SPACE.sub(" ", parent.text), look)
        for child in parent:
            yield from self._element(child, look)
            if child.tail:
                yield from self._text(_WHITE_SPACE.sub(" ", child.tail), look)

    def _text(self, text: str, look: Look) -> paragraphs.Content:
        is_deleted = look.is_deleted or self._review.is_deleting
        style = replace(look.style, struck=True) if is_deleted else look.style
        return _unless_hidden(paragraphs.run(text, look.font, style), look)

    def _element(self, element: Element, look: Look) -> Iterable[Inline | Block]:
        name = name_of(element)
        if name == "span":
            return self._within(element, self._styled(element, "text", look))
        if is_shape(element):
            return _unless_hidden(self.drawing(element, look), look)
        if name in _CHARACTERS:
            return self._text(_CHARACTERS[name], look)
        if name in self.page_fields:
            return self._text(self.page_fields[name], look)
        match name:
            case "s":
                return self._text(" " * min(units.number(element, "c", 1), _MAX_SPACES), look)
            case "a":
                return self._within(element, replace(look, style=replace(look.style, link=_address(element))))
            case "note":
                return _unless_hidden([self._note(element, look)], look)
            case "annotation" | "annotation-end":
                annotation = self._review.comment_at(element)
                return [] if annotation is None else [self.comment(annotation)]
            case "change":
                return self._deletion(element)
            case "change-start" | "change-end":
                self._review.pass_mark(element)
                return []
            case "ruby-text":
                return [*self._text("(", look), *self._within(element, look), *self._text(")", look)]
        return [] if name in _SILENT else self._field(element, look)

    def _field(self, element: Element, look: Look) -> Iterable[Inline | Block]:
        if fields.is_unfilled(element):
            prompt = paragraphs.inlines(list(self._within(element, look)))
            return [Aside(paragraphs.NOT_FILLED_IN, [Paragraph(prompt)])]
        shown = fields.shown(element)
        if shown is None:
            return self._within(element, look)
        return self._text(shown, look) if isinstance(shown, str) else _unless_hidden([shown], look)

    def _note(self, note: Element, look: Look) -> Aside:
        """One that is deleted has no number."""
        kind = "Endnote" if attribute(note, "note-class") == "endnote" else "Footnote"
        number = "" if look.is_deleted else note.findtext("{*}note-citation", "")
        return Aside(f"{kind} {number}".strip(), self._read_blocks(note.iterfind("{*}note-body/*"), look.of_inner_text))

    def _deletion(self, mark: Element) -> list[Inline | Block]:
        found: list[Inline | Block] = []
        for deleted in self._review.deleted_at(mark):
            if name_of(deleted) == "table":
                found += self._read_blocks([deleted], DELETED)
                continue
            content = self.of_paragraph(deleted, DELETED)
            if found and has_content(paragraphs.inlines(content)):
                found += self._text(" ", DELETED)
            found += content
        return found


def _unless_hidden(content: paragraphs.Content, look: Look) -> paragraphs.Content:
    return paragraphs.hidden(content) if look.is_hidden else content


def _address(link: Element) -> str:
    """The path of a file starts from within the archive, so it has one step up too many."""
    return attribute(link, "href").removeprefix("../")
