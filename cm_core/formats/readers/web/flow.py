"""Collects a page's text into paragraphs, with white space as a browser treats it."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from cm_core.formats.readers.content.blocks import (
    PLAIN,
    Block,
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
)
from cm_core.formats.readers.web.leaves import Shown
from cm_core.formats.readers.web.placement import Gap
from cm_core.text.markdown import superscripts

_SPACES = re.compile(r"[ \t\n\r\f\xa0]+")
# A soft hyphen, and the spaces of no width with which newsletters are padded.
_INVISIBLE = re.compile("[\xad\u200b\u034f\ufeff]")
_CLOSING = re.compile(r"[.,;:!?)\]”’](?!\d)")
_HIDDEN = LeftOut(Kind.HIDDEN_TEXT)


class Flow:
    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._inlines: list[Inline] = []
        self._ends_in_space = True
        self._ends_in_hidden = False
        self._gap = Gap.NONE

    def add_gap(self, gap: Gap) -> None:
        self._gap = max(self._gap, gap)

    def add_text(self, text: str, style: Style, *, keeps_spaces: bool = False) -> None:
        text = _INVISIBLE.sub("", text)
        if keeps_spaces:
            text = text.replace("\xa0", " ")
        else:
            text = _SPACES.sub(" ", text)
            text = text.lstrip(" ") if self._ends_in_space else text
        if text.strip() and self._gap:
            text = self._after_gap(text, style)
        if text:
            self._inlines.append(Text(text, style))
            self._ends_in_space = text[-1].isspace()
            self._ends_in_hidden = self._ends_in_hidden and text.isspace()

    def add(self, shown: Shown, style: Style) -> None:
        if isinstance(shown, str):
            self.add_text(shown, style)
        else:
            self._inlines.append(shown)
            self._ends_in_space = False
            self._ends_in_hidden = False

    def add_hidden(self, element: LexborNode) -> None:
        """Hidden neighbours share one marker, and what has no text needs none."""
        is_worth_a_marker = element.tag != "script" and any(map(str.isalnum, element.text()))
        if is_worth_a_marker and not self._ends_in_hidden:
            self._inlines.append(_HIDDEN)
            self._ends_in_space = False
            self._ends_in_hidden = True

    def add_blocks(self, blocks: Iterable[Block]) -> None:
        self.end_paragraph()
        self._blocks += blocks
        self._ends_in_hidden = False

    def end_paragraph(self) -> None:
        if self._inlines:
            self._blocks.append(Paragraph(self._inlines))
        self._inlines = []
        self._ends_in_space = True
        self._gap = Gap.NONE

    def finished(self) -> list[Block]:
        self.end_paragraph()
        return self._blocks

    def _after_gap(self, text: str, style: Style) -> str:
        """Writes the gap, and returns what is left of the text. With only a space, 12 and 500 would be one number."""
        gap, self._gap = self._gap, Gap.NONE
        last_runs = [run for run in self._inlines[-2:] if isinstance(run, Text)]
        before = "".join(run.text for run in last_runs if not run.style.raised and not run.style.lowered)
        if gap is Gap.WIDE and before.rstrip(" ")[-1:].isdecimal() and text.lstrip(" ")[:1].isdecimal():
            self._inlines.append(Text("| " if self._ends_in_space else " | "))
            return text.lstrip(" ")
        if not (self._ends_in_space or text[0].isspace() or _CLOSING.match(text) or before.endswith(tuple("([“‘"))):
            self._inlines.append(Text(" ", style if last_runs and last_runs[-1].style == style else PLAIN))
        return text


def as_code(blocks: Iterable[Block]) -> str:
    """The text of preformatted blocks. Code has no styles, but what is struck or raised in it must still say so."""
    lines = []
    for block in blocks:
        match block:
            case Paragraph(inlines) | Heading(_, inlines):
                lines.append("".join(_run_as_code(run) for run in inlines if isinstance(run, Text)).removesuffix("\n"))
            case ListItem(inner) | Quote(inner):
                lines.append(as_code(inner))
            case Code(text):
                lines.append(text)
            case Table(rows):
                lines += ["\t".join(as_code(cell.blocks) for cell in row) for row in rows]
    return "\n".join(lines)


def _run_as_code(run: Text) -> str:
    text = superscripts.raised(run.text) if run.style.raised else run.text
    text = superscripts.lowered(text) if run.style.lowered else text
    return re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text) if run.style.struck else text
