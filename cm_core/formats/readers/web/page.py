"""Parses HTML as a browser does, and walks it into blocks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from cm_core.formats.readers.content.blocks import (
    PLAIN,
    Block,
    Cell,
    Code,
    Heading,
    Inline,
    ListItem,
    Paragraph,
    Quote,
    Style,
    Table,
    Text,
)
from cm_core.formats.readers.web import css, leaves, lists
from cm_core.formats.readers.web.flow import Flow, as_code
from cm_core.formats.readers.web.leaves import Fetch, attribute
from cm_core.model.errors import BadInput

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_LISTS = ("ol", "ul", "menu", "dir")
_BLOCKS = {
    *("address", "article", "aside", "caption", "center", "dd", "details", "dialog", "div", "dl", "dt", "fieldset"),
    *("figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "main", "nav", "p", "section"),
    *("summary", "table", "td", "textarea", "th", "tr", *_LISTS),
}
_BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table", "table-row")
# These stand apart from their neighbours, even with no space between them in the source.
_BOXES = ("button", "label")
_BOX_DISPLAYS = ("inline-block", "inline-flex", "table-cell")
_NEVER_SHOWN = ("head", "title", "style", "template", "datalist", "noembed", "noframes", "rp")
_AROUND = {"q": ("“", "”"), "rt": ("(", ")")}
# Any other address leads nowhere from a note, or to the wrong note.
_FULL_ADDRESS = re.compile(r"[A-Za-z][\w+.-]*:")
_LANGUAGE = re.compile(r"\blang(?:uage)?-(\w+)")
# The parser's time grows with the square of the depth.
_MAX_DEPTH = 10_000
_NESTING_TAG = re.compile(r"(?i)<(/?)(?!(?:p|li|t[dhr]|d[dt]|option|[bhw]b?r|img|input|meta|link|col|area)\b)[a-z]\w*")


class Page(NamedTuple):
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class _Context:
    """What an element inherits."""

    style: Style = PLAIN
    keeps_spaces: bool = False
    counter: lists.Counter | None = None


def read(source: str, fetch: Fetch = lambda address: b"") -> Page:
    _check_depth(source)
    tree = LexborHTMLParser(source)
    title = tree.css_first("head > title")
    walker = _Walker(css.Looks(tree, _style_sheets(tree, fetch)), fetch)
    # Pages hide their whole body until a script has run, so only what is in it is asked whether it is hidden.
    body = tree.body or tree.root
    return Page(title.text().strip() if title else "", walker.blocks(body, _Context()) if body else [])


def _check_depth(source: str) -> None:
    depth = 0
    for tag in _NESTING_TAG.finditer(source):
        is_closed_at_once = source.startswith("/>", source.find(">", tag.end(), tag.end() + 5000) - 1)
        if not is_closed_at_once:
            depth += -1 if tag[1] else 1
        if depth > _MAX_DEPTH:
            raise BadInput("It is nested too deeply.")


def _style_sheets(tree: LexborHTMLParser, fetch: Fetch) -> Iterator[str]:
    for element in tree.css("style, link[rel=stylesheet]"):
        if not css.suits_a_screen(attribute(element, "media")):
            continue
        if element.tag == "style":
            yield element.text()
        else:
            yield fetch(attribute(element, "href")).decode("utf-8-sig", "replace")


class _Walker:
    def __init__(self, looks: css.Looks, fetch: Fetch) -> None:
        self._looks = looks
        self._fetch = fetch

    def blocks(self, parent: LexborNode, context: _Context) -> list[Block]:
        """What is inside an element. There is no recursion here, since old pages leave thousands of tags open."""
        flow = Flow()
        open_elements = [_children(parent, context)]
        while open_elements:
            step = next(open_elements[-1], None)
            if step is None:
                open_elements.pop()
                continue
            node, inherited = step
            if node.is_text_node:
                flow.add_text(node.text_content or "", inherited.style, keeps_spaces=inherited.keeps_spaces)
            elif node.is_element_node:
                open_elements.append(self._element(node, inherited, flow))
        return flow.finished()

    def _element(self, element: LexborNode, inherited: _Context, flow: Flow) -> Iterator[tuple[LexborNode, _Context]]:
        """Adds the element to the flow, and yields those of its children that belong to the same flow."""
        tag = element.tag
        properties = self._looks.of(element)
        if tag in _NEVER_SHOWN or _repeats_something(element):
            return
        if _is_hidden(element, properties):
            flow.add_hidden(element)
            return
        context = _inside(element, inherited, properties)
        if tag == "br":
            flow.add_text("\n", PLAIN, keeps_spaces=True)
        elif tag in leaves.TAGS:
            flow.add(leaves.shown(element, self._fetch), context.style)
        elif (blocks := self._container(element, context, properties)) is not None:
            flow.add_blocks(blocks)
        elif tag in _BLOCKS or properties.get("display") in _BLOCK_DISPLAYS:
            flow.end_paragraph()
            yield from _children(element, context)
            flow.end_paragraph()
        else:
            opening, closing = ("", "") if context.keeps_spaces else _around(element, properties)
            flow.add(opening, context.style)
            yield from _children(element, context)
            flow.add(closing, context.style)

    def _container(self, element: LexborNode, context: _Context, properties: css.Properties) -> list[Block] | None:
        """The blocks of an element that has a flow of its own, and None for any other."""
        tag = element.tag or ""
        if tag in _HEADINGS:
            return _as_heading(_HEADINGS.index(tag) + 1, self.blocks(element, context))
        if tag == "li":
            label = context.counter.label(element, properties) if context.counter else ""
            return [ListItem(self.blocks(element, context), label)]
        if tag in _LISTS and element.parent and element.parent.tag in _LISTS:
            # Editors indent a list by putting it straight into another.
            return [_deeper(block) for block in self.blocks(element, context)]
        if tag == "blockquote":
            return [Quote(self.blocks(element, context))]
        if tag == "pre":
            return [Code(as_code(self.blocks(element, context)), _language(element))]
        if tag == "table" and not _is_for_layout(element):
            return self._table(element, context)
        return None

    def _table(self, table: LexborNode, context: _Context) -> list[Block]:
        before: list[Block] = []
        rows = []
        hidden = Flow()
        for caption, caption_context in self._shown(_own(table, "caption"), context, hidden):
            before += self.blocks(caption, caption_context)
        for group, group_context in self._shown(_own(table, "thead", "tbody", "tfoot"), context, hidden):
            shown_rows = self._shown(_own(group, "tr"), group_context, hidden)
            for number, (row, row_context) in enumerate(shown_rows):
                cells = self._shown(_own(row, "td", "th"), row_context, hidden)
                rows.append([self._cell(*cell, rows_left=len(shown_rows) - number) for cell in cells])
        return [*before, Table(rows), *hidden.finished()]

    def _cell(self, cell: LexborNode, context: _Context, rows_left: int) -> Cell:
        """A span ends with its group of rows, and a span of 0 reaches that far."""
        rows = min(lists.integer(cell, "rowspan", 1) or rows_left, rows_left)
        return Cell(self.blocks(cell, context), rows, lists.integer(cell, "colspan", 1))

    def _shown(
        self, elements: Iterable[LexborNode], inherited: _Context, hidden: Flow
    ) -> list[tuple[LexborNode, _Context]]:
        shown = []
        for element in elements:
            properties = self._looks.of(element)
            if css.is_hidden(properties):
                hidden.add_hidden(element)
            else:
                shown.append((element, _inside(element, inherited, properties)))
        return shown


def _children(element: LexborNode, context: _Context) -> Iterator[tuple[LexborNode, _Context]]:
    return ((child, context) for child in element.iter(include_text=True))


def _own(element: LexborNode, *tags: str) -> list[LexborNode]:
    """The children with these tags, with a table's head first and its foot last."""
    children = [child for child in element.iter() if child.tag in tags]
    return sorted(children, key=lambda child: (child.tag == "tfoot") - (child.tag == "thead"))


def _inside(element: LexborNode, inherited: _Context, properties: css.Properties) -> _Context:
    style = css.styled(inherited.style, properties)
    if element.tag == "a" and _FULL_ADDRESS.match(attribute(element, "href")):
        style = replace(style, link=attribute(element, "href"))
    if element.tag in ("code", "kbd", "samp", "tt"):
        style = replace(style, code=True)
    keeps_spaces = inherited.keeps_spaces
    if "white-space" in properties:
        keeps_spaces = properties["white-space"].startswith(("pre", "break-spaces"))
    counter = lists.Counter(element, properties) if element.tag in _LISTS else inherited.counter
    return _Context(style, keeps_spaces, counter)


def _around(element: LexborNode, properties: css.Properties) -> tuple[str, str]:
    """What is shown before and after an element that stands in a line."""
    if element.tag in _AROUND:
        return _AROUND[element.tag]
    if element.tag in _BOXES or properties.get("display") in _BOX_DISPLAYS:
        return " ", " "
    is_in_a_menu = element.tag == "a" and element.prev and element.prev.tag == "a"
    return (" ", "") if is_in_a_menu else ("", "")


def _is_hidden(element: LexborNode, properties: css.Properties) -> bool:
    """A tab is only a click away. And pages hide an equation's MathML, to show a picture of it."""
    if not css.is_hidden(properties):
        return False
    return attribute(element, "role") != "tabpanel" and "mathml" not in attribute(element, "class")


def _repeats_something(element: LexborNode) -> bool:
    """Whether it is the drawn form of an equation that is also there as MathML, or the sign that links a heading."""
    if element.tag == "a":
        return "#" in attribute(element, "href") and element.text().strip() in ("#", "¶", "§", "\u200b", "🔗")
    return attribute(element, "class") == "katex-html"


def _is_for_layout(table: LexborNode) -> bool:
    """Mails and old pages arrange their text with tables, which then hold no data."""
    if attribute(table, "role") in ("presentation", "none"):
        return True
    rows = [_own(row, "td", "th") for group in table.iter() for row in _own(group, "tr")]
    if any(cell.tag == "th" for row in rows for cell in row):
        return False
    if len(rows) <= 1 or all(len(row) <= 1 for row in rows):
        return True
    return any(cell.css_first("table, pre, h1, h2, h3") for row in rows for cell in row)


def _as_heading(level: int, blocks: list[Block]) -> list[Block]:
    inlines: list[Inline] = []
    others = []
    for block in blocks:
        if isinstance(block, Paragraph):
            inlines += [*block.inlines, Text(" ")]
        else:
            others.append(block)
    return [Heading(level, inlines), *others]


def _deeper(block: Block) -> Block:
    return replace(block, depth=block.depth + 1) if isinstance(block, ListItem) else block


def _language(pre: LexborNode) -> str:
    classes = " ".join(attribute(element, "class") for element in (pre, *_own(pre, "code")))
    stated = _LANGUAGE.search(classes)
    return stated[1] if stated else ""
