"""Writes blocks as Markdown, and counts what had to be left out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from textwrap import indent

from cm_core.formats.readers import ocr
from cm_core.formats.readers.content import grid, literal, styles
from cm_core.formats.readers.content.blocks import (
    Aside,
    Block,
    Cell,
    Code,
    Equation,
    Heading,
    Included,
    Inline,
    Kind,
    LeftOut,
    ListItem,
    Paragraph,
    Picture,
    Quote,
    Style,
    Table,
    Text,
)
from cm_core.text import naming
from cm_core.text.markdown.structure import fenced

_DEEPEST_HEADING = 6
_MAX_DESCRIPTION_LENGTH = 500
_MARKDOWN_NUMBER = re.compile(r"\d{1,9}[.)]")
_CLOSING_PUNCTUATION = tuple(".,;!?)")


class Writer:
    """Serves one document, whose `Parsed` then gets `left_out`."""

    def __init__(self) -> None:
        self.left_out: dict[str, int] = Counter()
        self._pictures = ocr.Pictures()

    def markdown(self, blocks: Iterable[Block]) -> str:
        texts = []
        for is_list, group in groupby(blocks, lambda block: isinstance(block, ListItem)):
            if is_list:
                texts.append(self._list(item for item in group if isinstance(item, ListItem)))
            else:
                texts += [self._block(block) for block in group]
        return "\n\n".join(filter(None, texts))

    def line(self, blocks: Iterable[Block]) -> str:
        """The blocks in one line, as a table's cell needs them."""
        texts = [self._as_line(block) for block in blocks]
        return " ".join(" ".join(texts).split())

    def _block(self, block: Block) -> str:
        match block:
            case Paragraph(inlines):
                return literal.lines(self._inlines(inlines))
            case Heading(level, inlines):
                text = " ".join(self._inlines(_without_emphasis(inlines)).split())
                return f"{'#' * min(max(level, 1), _DEEPEST_HEADING)} {text}" if text else ""
            case Quote(blocks):
                return indent(self.markdown(blocks), "> ", lambda _: True).replace("> \n", ">\n")
            case Code(text, language):
                return fenced(text.strip("\n"), language) if text.strip() else ""
            case Table(rows):
                return self._table(rows)
            case ListItem():
                return self._list([block])
            case Included(markdown, left_out):
                for kind, count in left_out.items():
                    self.left_out[kind] += count
                return markdown

    def _as_line(self, block: Block) -> str:
        match block:
            case Paragraph(inlines) | Heading(_, inlines):
                return self._inlines(inlines)
            case Quote(blocks):
                return self.line(blocks)
            case Code(text):
                return literal.code(" ".join(text.split())) if text.strip() else ""
            case Table(rows):
                return grid.in_one_line(self._grid(rows))
            case ListItem(blocks, label):
                text = self.line(blocks)
                # A table's column of steps may have nothing but the numbers.
                return f"{literal.words(label) or '•'} {text}" if text else literal.words(label)
            case Included():
                return self._block(block)

    def _list(self, items: Iterable[ListItem]) -> str:
        lines = []
        # The depth of each item that the next one may lie below, and the column in which its text starts.
        above: list[tuple[int, int]] = []
        for item in items:
            text = self._item_text(item)
            if not text:
                continue
            while above and above[-1][0] >= item.depth:
                above.pop()
            marker = " " * (above[-1][1] if above else 0)
            label = item.label.strip()
            if _MARKDOWN_NUMBER.fullmatch(label):
                marker += f"{label} "
            else:
                marker += "- "
                text = f"{literal.words(label)} {text}".lstrip()
            lines.append(marker + indent(text, " " * len(marker)).lstrip(" "))
            above.append((item.depth, len(marker)))
        return "\n".join(lines)

    def _item_text(self, item: ListItem) -> str:
        """A list within an item follows its first line with no gap."""
        first, rest = self.markdown(item.blocks[:1]), self.markdown(item.blocks[1:])
        gap = "\n" if rest.startswith(("- ", "1. ")) else "\n\n"
        return gap.join(filter(None, [first, rest]))

    def _table(self, rows: Sequence[Sequence[Cell]]) -> str:
        cells = [cell for row in rows for cell in row]
        if len(cells) == 1:
            # A box around some text.
            return self.markdown(cells[0].blocks)
        return grid.markdown(self._grid(rows))

    def _grid(self, rows: Sequence[Sequence[Cell]]) -> list[list[str]]:
        spans = []
        for number, row in enumerate(rows):
            spans.append([self._span(cell, is_header=number == 0) for cell in row])
        return grid.filled(spans)

    def _span(self, cell: Cell, *, is_header: bool) -> grid.Span:
        blocks = list(cell.blocks)
        if is_header:
            blocks = [Paragraph(_without_emphasis(b.inlines)) if isinstance(b, Paragraph) else b for b in blocks]
        return grid.Span(self.line(blocks), cell.rows, cell.columns)

    def _inlines(self, inlines: Iterable[Inline]) -> str:
        pieces = []
        for is_text, group in groupby(inlines, lambda inline: isinstance(inline, Text)):
            if is_text:
                pieces.append(styles.markdown([run for run in group if isinstance(run, Text)]))
            else:
                pieces += [self._insertion(inline) for inline in group if not isinstance(inline, Text)]
        return _spaced(filter(None, pieces))

    def _insertion(self, inline: Equation | Aside | LeftOut | Picture) -> str:
        match inline:
            case Equation(tex):
                return f"${' '.join(tex.split())}$" if tex.strip() else ""
            case Aside(label, blocks):
                text = self.line(blocks)
                return f"[{_short(label)}: {text}]" if text else ""
            case LeftOut(kind, description):
                self.left_out[kind] += 1
                return f'[Left out: {kind} "{_short(description)}"]' if description.strip() else f"[Left out: {kind}]"
            case Picture(description, data):
                marker = self._insertion(LeftOut(Kind.PICTURE, description))
                passages = self._pictures.text_of(data) if data else []
                text = " ".join(styles.markdown([Text(words, Style(struck=struck))]) for words, struck in passages)
                return f"{marker} [Its text, read by OCR: {text}]" if text else marker


def _without_emphasis(inlines: Iterable[Inline]) -> list[Inline]:
    """Headings are emphasised anyway."""
    plain = []
    for inline in inlines:
        if isinstance(inline, Text):
            inline = Text(inline.text, replace(inline.style, bold=False, italic=False))
        plain.append(inline)
    return plain


def _spaced(pieces: Iterable[str]) -> str:
    """Joins texts and insertions. Without a space, brackets would make a link or a picture with their neighbours."""
    joined: list[str] = []
    for piece in pieces:
        if joined and not joined[-1][-1].isspace() and not piece[0].isspace():
            joined.append("" if piece.startswith(_CLOSING_PUNCTUATION) else " ")
        joined.append(piece)
    return "".join(joined)


def _short(description: str) -> str:
    return literal.words(naming.shorten(" ".join(description.split()), _MAX_DESCRIPTION_LENGTH))
