"""A flow of paragraphs, lists and tables, such as the body, a footnote or the text in a shape."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from cm_core.formats.readers.content import paragraphs
from cm_core.formats.readers.content.blocks import Block, Kind, LeftOut, Paragraph, has_content
from cm_core.formats.readers.content.paragraphs import Label
from cm_core.formats.readers.opendocument import tables, units
from cm_core.formats.readers.opendocument.file import File
from cm_core.formats.readers.opendocument.list_styles import LEVELS, ListStyle
from cm_core.formats.readers.opendocument.lists import Count, Lists, ShapeLists
from cm_core.formats.readers.opendocument.review import Review
from cm_core.formats.readers.opendocument.runs import Runs
from cm_core.formats.readers.opendocument.shapes import Shapes, is_shape
from cm_core.formats.readers.opendocument.styles import DELETED, PLAIN_LOOK, Look, Styles
from cm_core.formats.readers.sheets.xml_elements import Element, attribute, is_on, name_of

# These hold paragraphs that are not shown there.
_SILENT = ("tracked-changes", "forms", "event-listeners")


@dataclass(frozen=True)
class _Context:
    """What a paragraph takes over from the elements around it."""

    look: Look
    lists: Lists
    # That of a list which names none.
    list_style: ListStyle = field(default_factory=dict)


class Story:
    """Reads all the text of a document that has these styles."""

    def __init__(self, file: File, styles: Styles, review: Review, *, is_text_document: bool = False) -> None:
        self.shapes = Shapes(file, styles, self._shape_text)
        self.runs = Runs(styles, review, self.shapes, self.blocks)
        self._styles = styles
        self._review = review
        self._lists = Lists(styles) if is_text_document else None

    def blocks(self, elements: Iterable[Element], look: Look = PLAIN_LOOK) -> list[Block]:
        return self._shape_text(elements, look, {})

    def _shape_text(self, elements: Iterable[Element], look: Look, list_style: ListStyle) -> list[Block]:
        context = _Context(look, self._lists or ShapeLists(self._styles), list_style)
        return paragraphs.with_listings_joined(self._flow(elements, context))

    def _flow(self, elements: Iterable[Element], context: _Context) -> Iterator[Block]:
        for element in elements:
            name = name_of(element)
            if name in ("p", "h"):
                yield from self._paragraph_outside_lists(element, context)
            elif name in ("list", "numbered-paragraph"):
                yield from self._outermost_list(element, context)
            elif name == "table":
                yield self._table(element, context.look)
            elif name == "section":
                yield from self._section(element, context)
            elif name == "change":
                yield from self.blocks(self._review.deleted_at(element), DELETED)
            elif name in ("change-start", "change-end"):
                self._review.pass_mark(element)
            elif is_shape(element):
                yield from paragraphs.blocks(self.runs.drawing(element, context.look))
            elif name not in _SILENT and not name.endswith("-source"):
                yield from self._flow(element, context)

    def _table(self, table: Element, look: Look) -> Block:
        return tables.table(table, lambda cell, style: self.blocks(cell, self._styles.look("table-cell", style, look)))

    def _section(self, section: Element, context: _Context) -> list[Block]:
        if attribute(section, "display") == "none" or is_on(section, "is-hidden"):
            return [Paragraph([paragraphs.HIDDEN])] if len(section) else []
        found = list(self._flow(section, context))
        # A section can show another file, of which it usually has a copy.
        source = section.find("{*}section-source")
        if not found and source is not None:
            return [Paragraph([LeftOut(Kind.EMBEDDED_OBJECT, attribute(source, "href"))])]
        return found

    def _paragraph_outside_lists(self, paragraph: Element, context: _Context) -> Iterator[Block]:
        yield from self.blocks(self._review.deleted_before(paragraph), DELETED)
        content = self.runs.of_paragraph(paragraph, context.look)
        label = None
        if name_of(paragraph) == "h" and self._is_counted(paragraph, content, context):
            label = context.lists.heading_label(paragraph, _level(paragraph, "outline-level"))
        if has_content(paragraphs.inlines(content)):
            context.lists.interrupt()
        yield from self._paragraph(paragraph, content, label)

    def _paragraph(self, paragraph: Element, content: paragraphs.Content, label: Label | None) -> Iterator[Block]:
        style_name = self._styles.shown_name("paragraph", attribute(paragraph, "style-name"))
        is_heading = name_of(paragraph) == "h"
        level = _level(paragraph, "outline-level") if is_heading else paragraphs.level_of_style(style_name)
        return paragraphs.blocks(content, style_name, level, label)

    def _is_counted(self, paragraph: Element, content: paragraphs.Content, context: _Context) -> bool:
        """The numbers are those that hold once the tracked changes are accepted. A shape numbers no empty item."""
        if context.look.is_deleted or self._review.is_deleting:
            return False
        inlines = paragraphs.inlines(content)
        if has_content(inline for inline in inlines if inline != paragraphs.HIDDEN):
            return True
        is_hidden = self._styles.look("paragraph", attribute(paragraph, "style-name")).is_hidden
        return bool(self._lists) and not is_hidden and not has_content(inlines)

    def _outermost_list(self, element: Element, context: _Context) -> Iterator[Block]:
        style_name = attribute(element, "style-name") or self._list_style_of_paragraphs(element)
        context = self._with_list_style(context, style_name)
        count = context.lists.count_of(element, style_name)
        if name_of(element) == "list":
            return self._list(element, 1, count, context)
        return self._item(element, _level(element, "level"), count, context)

    def _list_style_of_paragraphs(self, element: Element) -> str:
        for paragraph in element.iter("{*}p", "{*}h"):
            return self._styles.settings("paragraph", attribute(paragraph, "style-name")).get("list-style-name", "")
        return ""

    def _with_list_style(self, context: _Context, name: str) -> _Context:
        return replace(context, list_style=self._styles.lists[name]) if name in self._styles.lists else context

    def _list(self, element: Element, level: int, count: Count, context: _Context) -> Iterator[Block]:
        context = self._with_list_style(context, attribute(element, "style-name"))
        for item in element:
            yield from self._item(item, level, count, self._with_list_style(context, attribute(item, "style-override")))

    def _item(self, item: Element, level: int, count: Count, context: _Context) -> Iterator[Block]:
        """Only an item's first paragraph has a label."""
        is_labelled = name_of(item) != "list-header"
        has_list = False
        for child in item:
            name = name_of(child)
            if name in ("p", "h"):
                yield from self.blocks(self._review.deleted_before(child), DELETED)
                content = self.runs.of_paragraph(child, context.look)
                is_counted = is_labelled and self._is_counted(child, content, context)
                label = context.lists.label(count, context.list_style, level, item) if is_counted else None
                yield from self._paragraph(child, content, label)
                is_labelled = False
            elif name == "list":
                if has_list and not is_on(child, "continue-numbering"):
                    count.restart(level + 1)
                yield from self._list(child, min(level + 1, LEVELS[-1]), count, context)
                is_labelled, has_list = False, True
            else:
                yield from self._flow([child], context)


def _level(element: Element, name: str) -> int:
    return min(max(units.number(element, name, 1), LEVELS[0]), LEVELS[-1])
