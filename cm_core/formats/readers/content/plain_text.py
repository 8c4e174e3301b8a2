"""Blocks as text without markup, for a title or a description."""

from collections.abc import Iterable, Iterator

from cm_core.formats.readers.content.blocks import Block, Heading, ListItem, Paragraph, Quote, Table, Text
from cm_core.text.markdown import superscripts


def lines(blocks: Iterable[Block]) -> Iterator[str]:
    """A line for each paragraph that has text. What is struck is not among it, since it would read as current."""
    for block in blocks:
        match block:
            case Paragraph(inlines) | Heading(_, inlines):
                words = "".join(_shown(run) for run in inlines if isinstance(run, Text)).split()
                if words:
                    yield " ".join(words)
            case ListItem(inner) | Quote(inner):
                yield from lines(inner)
            case Table(rows):
                yield from lines(part for row in rows for cell in row for part in cell.blocks)


def _shown(run: Text) -> str:
    if run.style.struck:
        return ""
    if run.style.raised:
        return superscripts.raised(run.text)
    return superscripts.lowered(run.text) if run.style.lowered else run.text
