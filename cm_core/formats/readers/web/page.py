"""Parses HTML as a browser does, and walks it into blocks."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from cm_core.formats.readers.content import symbol_fonts
from cm_core.formats.readers.content.blocks import (
    PLAIN,
    Block,
    Cell,
    Code,
    Heading,
    Inline,
    Kind,
    LeftOut,
    ListItem,
    Paragraph,
    Quote,
    Style,
    Table,
    Text,
    has_content,
)
from cm_core.formats.readers.web import css, doubts, icons, leaves, placement, sheets
from cm_core.formats.readers.web.counters import LISTS
from cm_core.formats.readers.web.css import Look
from cm_core.formats.readers.web.flow import Flow, as_code
from cm_core.formats.readers.web.generated import Added, Generated
from cm_core.formats.readers.web.leaves import Fetch, attribute, integer
from cm_core.formats.readers.web.placement import Gap
from cm_core.model.errors import BadInput

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *("address", "article", "aside", "caption", "center", "dd", "details", "dialog", "div", "dl", "dt", "fieldset"),
    *("figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "main", "nav", "p", "section"),
    *("summary", "table", "td", "textarea", "th", "tr", *LISTS),
}
_CODE = ("code", "kbd", "samp", "tt")
_NEVER_SHOWN = ("head", "title", "style", "template", "datalist", "noembed", "noframes", "rp")
_LINKS_A_HEADING = ("#", "¶", "§", "\u200b", "🔗")
# Any other address leads nowhere from a note, or to the wrong note.
_FULL_ADDRESS = re.compile(r"[A-Za-z][\w+.-]*:")
_LANGUAGE = re.compile(r"\blang(?:uage)?-(\w+)")
# The parser's time grows with the square of the depth.
_MAX_DEPTH = 10_000
_NESTING_TAG = re.compile(r"(?i)<(/?)(?!(?:p|li|t[dhr]|d[dt]|option|[bhw]b?r|img|input|meta|link|col|area)\b)[a-z]\w*")


class Page(NamedTuple):
    title: str
    blocks: list[Block]
    # A sentence for each thing that may have been misread.
    gaps: list[str]


@dataclass(frozen=True)
class _Context:
    """What an element inherits."""

    style: Style = PLAIN
    keeps_spaces: bool = False
    is_in_pre: bool = False
    font: str = ""
    # Whether its parent is a flex or grid container.
    is_arranged: bool = False


# A node, or what the styles add, with what it inherits.
_Child = tuple[LexborNode | Added, _Context]


def read(source: str, fetch: Fetch = lambda address: b"") -> Page:
    _check_depth(source)
    tree = LexborHTMLParser(source)
    title = tree.css_first("head > title")
    if not tree.root:
        return Page("", [], [])
    style_sheets = list(_style_sheets(tree, fetch))
    looks = css.Looks(tree, "\n".join(filter(None, style_sheets)))
    generated = Generated(tree.root, looks)
    walker = _Walker(looks, generated, fetch)
    # Pages hide their whole body until a script has run, so only what is in it is asked whether it is hidden.
    body = tree.body or tree.root
    blocks = walker.blocks(body, _Context(is_arranged=placement.arranges_its_children(looks.of(body))))

    gaps = doubts.of_styles(looks.unapplied, generated.unknown_styles, walker.unplaced)
    if None in style_sheets:
        gaps += doubts.of_missing_sheets(tree, looks)
    return Page(title.text().strip() if title else "", blocks, gaps)


def _check_depth(source: str) -> None:
    depth = 0
    for tag in _NESTING_TAG.finditer(source):
        is_closed_at_once = source.startswith("/>", source.find(">", tag.end(), tag.end() + 5000) - 1)
        if not is_closed_at_once:
            depth += -1 if tag[1] else 1
        if depth > _MAX_DEPTH:
            raise BadInput("It is nested too deeply.")


def _style_sheets(tree: LexborHTMLParser, fetch: Fetch) -> Iterator[str | None]:
    """None stands for one that is missing."""
    seen: set[str] = set()
    for element in tree.css("style, link[rel~=stylesheet]:not([rel~=alternate])"):
        if not sheets.suits_a_screen(attribute(element, "media")):
            continue
        if element.tag == "link":
            yield from _fetched_sheets(attribute(element, "href"), fetch, seen)
            continue
        for address in sheets.imports(element.text()):
            yield from _fetched_sheets(address, fetch, seen)
        yield element.text()


def _fetched_sheets(address: str, fetch: Fetch, seen: set[str]) -> Iterator[str | None]:
    """A sheet, after those that it takes in."""
    if address in seen or "//fonts." in address:
        return
    seen.add(address)
    sheet = fetch(address).decode("utf-8-sig", "replace")
    for imported in sheets.imports(sheet):
        yield from _fetched_sheets(
            posixpath.normpath(posixpath.join(posixpath.dirname(address), imported)), fetch, seen
        )
    yield sheet or None


class _Walker:
    def __init__(self, looks: css.Looks, generated: Generated, fetch: Fetch) -> None:
        # Texts of which it is not known whether they are raised.
        self.unplaced: list[str] = []
        self._looks = looks
        self._generated = generated
        self._fetch = fetch

    def blocks(self, parent: LexborNode, context: _Context) -> list[Block]:
        """What is inside an element. There is no recursion here, since old pages leave thousands of tags open."""
        flow = Flow()
        open_elements = [self._children(parent, context)]
        while open_elements:
            step = next(open_elements[-1], None)
            if step is None:
                open_elements.pop()
                continue
            node, inherited = step
            if isinstance(node, Added):
                _add_generated(node, inherited, flow)
            elif node.is_text_node:
                text = symbol_fonts.shown(node.text_content or "", inherited.font)
                flow.add_text(text, inherited.style, keeps_spaces=inherited.keeps_spaces)
            elif node.is_element_node:
                open_elements.append(self._element(node, inherited, flow))
        return flow.finished()

    def _children(self, element: LexborNode, context: _Context) -> Iterator[_Child]:
        yield from self._added(element, "before", context)
        yield from ((child, context) for child in element.iter(include_text=True))
        yield from self._added(element, "after", context)

    def _added(self, element: LexborNode, part: str, context: _Context) -> Iterator[tuple[Added, _Context]]:
        added = self._generated.added(element, part)
        if added and not _only_adorns(added, element, context):
            direction = placement.direction_of_part(added.look, self._looks.of(element))
            style = placement.off_the_line(css.styled(context.style, added.look), direction)
            yield added, replace(context, style=style)

    def _element(self, element: LexborNode, inherited: _Context, flow: Flow) -> Iterator[_Child]:
        """Adds the element to the flow, and yields those of its children that belong to the same flow."""
        tag = element.tag
        look = self._looks.of(element)
        if tag in _NEVER_SHOWN or _repeats_something(element):
            return
        if css.is_hidden(element, look):
            flow.add_hidden(element)
            return
        context = self._inside(element, inherited)
        if tag == "br":
            flow.add_text("\n", PLAIN, keeps_spaces=True)
        elif tag in leaves.TAGS:
            flow.add(leaves.shown(element, self._fetch), context.style)
        elif icon := self._icon(element):
            flow.add(icon, context.style)
        elif (blocks := self._container(element, context)) is not None:
            flow.add_blocks(blocks)
        elif tag in _BLOCKS or placement.is_block(look):
            flow.end_paragraph()
            yield from self._children(element, context)
            flow.end_paragraph()
        elif tag == "rt":
            flow.add("(", context.style)
            yield from self._children(element, context)
            flow.add(")", context.style)
        else:
            flow.add_gap(_gap(element, look, "left", inherited, context))
            yield from self._children(element, context)
            flow.add_gap(_gap(element, look, "right", inherited, context))

    def _icon(self, element: LexborNode) -> LeftOut | None:
        if not element.attrs or not icons.is_empty(element):
            return None
        parts = [self._generated.added(element, part) for part in ("before", "after")]
        added = "".join(part.text or "" for part in parts if part)
        if icons.SIGN.sub("", added).strip():
            return None
        return icons.marker(element, has_sign=bool(added.strip()))

    def _inside(self, element: LexborNode, inherited: _Context) -> _Context:
        look = self._looks.of(element)
        direction = placement.direction_of(element, self._looks)
        if direction is None:
            self.unplaced.append(element.text())
        style = placement.off_the_line(css.styled(inherited.style, look), direction or 0)
        if element.tag == "a" and _FULL_ADDRESS.match(attribute(element, "href")):
            style = replace(style, link=attribute(element, "href"))
        if element.tag in _CODE:
            style = replace(style, code=True)
        spaces = look.get("white-space")
        hands_on_its_children = inherited.is_arranged and look.get("display") == "contents"
        return _Context(
            style,
            keeps_spaces=spaces.startswith(("pre", "break-spaces")) if spaces else inherited.keeps_spaces,
            is_in_pre=inherited.is_in_pre or element.tag == "pre",
            font=look.get("font-family").partition(",")[0].strip("'\" ") or inherited.font,
            is_arranged=hands_on_its_children or placement.arranges_its_children(look),
        )

    def _container(self, element: LexborNode, context: _Context) -> list[Block] | None:
        """The blocks of an element that has a flow of its own, and None for any other."""
        tag = element.tag or ""
        if tag in _HEADINGS:
            return _as_heading(_HEADINGS.index(tag) + 1, self.blocks(element, context))
        if tag == "li":
            return [ListItem(self.blocks(element, context), self._generated.label(element))]
        if tag in LISTS and element.parent and element.parent.tag in LISTS:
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
        before = self._part(table, "before", context)
        rows = []
        hidden = Flow()
        for caption, caption_context in self._shown(_own(table, "caption"), context, hidden):
            before += self.blocks(caption, caption_context)
        for group, group_context in self._shown(_own(table, "thead", "tbody", "tfoot"), context, hidden):
            shown_rows = self._shown(_own(group, "tr"), group_context, hidden)
            for number, (row, row_context) in enumerate(shown_rows):
                cells = self._shown(_own(row, "td", "th"), row_context, hidden)
                own = [self._cell(*cell, rows_left=len(shown_rows) - number) for cell in cells]
                first, last = (self._added_cells(row, part, row_context) for part in ("before", "after"))
                rows.append([*first, *own, *last])
        return [*before, Table(rows), *self._part(table, "after", context), *hidden.finished()]

    def _added_cells(self, row: LexborNode, part: str, context: _Context) -> list[Cell]:
        """What the styles add to a row, such as its number, takes a column of its own."""
        added = self._generated.added(row, part)
        if not added or (added.text == "" and added.look.get("position") == "absolute"):
            return []
        return [Cell(self._part(row, part, context))]

    def _part(self, element: LexborNode, part: str, context: _Context) -> list[Block]:
        flow = Flow()
        for added, added_context in self._added(element, part, context):
            _add_generated(added, added_context, flow)
        return flow.finished()

    def _cell(self, cell: LexborNode, context: _Context, rows_left: int) -> Cell:
        """A span ends with its group of rows, and a span of 0 reaches that far."""
        rows = min(integer(cell, "rowspan", 1) or rows_left, rows_left)
        blocks = self.blocks(cell, context)
        if all(isinstance(block, Paragraph) and not has_content(block.inlines) for block in blocks):
            icon = icons.in_empty_cell(cell, self._looks)
            blocks = [Paragraph([icon])] if icon else blocks
        return Cell(blocks, rows, integer(cell, "colspan", 1))

    def _shown(
        self, elements: Iterable[LexborNode], inherited: _Context, hidden: Flow
    ) -> list[tuple[LexborNode, _Context]]:
        shown = []
        for element in elements:
            if css.is_hidden(element, self._looks.of(element)):
                hidden.add_hidden(element)
            else:
                shown.append((element, self._inside(element, inherited)))
        return shown


def _own(element: LexborNode, *tags: str) -> list[LexborNode]:
    """The children with these tags, with a table's head first and its foot last."""
    children = [child for child in element.iter() if child.tag in tags]
    return sorted(children, key=lambda child: (child.tag == "tfoot") - (child.tag == "thead"))


def _gap(element: LexborNode, look: Look, side: str, outside: _Context, inside: _Context) -> Gap:
    """The room beside an element that stands in a line. An exponent belongs to what is before it."""
    is_off_the_line = (inside.style.raised, inside.style.lowered) != (outside.style.raised, outside.style.lowered)
    if (is_off_the_line and side == "left") or placement.is_initial(element, look):
        return Gap.NONE
    if element.tag in (*_CODE, "mark") and not outside.is_arranged:
        # Their padding is that of a coloured background, and may lie within a word.
        return Gap.NONE
    is_in_a_menu = side == "left" and element.tag == "a" and element.prev and element.prev.tag == "a"
    gap = placement.gap(look, side, is_arranged=outside.is_arranged)
    return max(gap, Gap.THIN) if is_in_a_menu and not outside.keeps_spaces else gap


def _add_generated(added: Added, context: _Context, flow: Flow) -> None:
    if added.text is None:
        flow.add(LeftOut(Kind.FIELD, added.look.get("content")), context.style)
        return
    is_apart = context.is_arranged or placement.is_block(added.look)
    if not context.style.raised and not context.style.lowered:
        flow.add_gap(placement.gap(added.look, "left", is_arranged=is_apart))
    flow.add_text(icons.SIGN.sub("", added.text), context.style)
    flow.add_gap(placement.gap(added.look, "right", is_arranged=is_apart))


def _only_adorns(added: Added, element: LexborNode, context: _Context) -> bool:
    """Whether it is a line, the number of a line of code, the ticks around code, or the sign that links a heading."""
    if added.text == "" or (context.is_in_pre and (added.is_counted or (added.text or "").strip().isdecimal())):
        return True
    return added.text == "`" or (element.tag == "a" and (added.text or "").strip() in _LINKS_A_HEADING)


def _repeats_something(element: LexborNode) -> bool:
    """Whether it is the drawn form of an equation that is also there as MathML, or the sign that links a heading."""
    if element.tag == "a":
        return "#" in attribute(element, "href") and element.text().strip() in _LINKS_A_HEADING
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
