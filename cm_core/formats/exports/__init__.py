"""Writes a workspace in other formats. A format is one function, and one line in `WRITERS`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cm_core.formats.exports import data, diagrams, page, prose
from cm_core.formats.exports.contents import Contents


@dataclass(frozen=True)
class Writer:
    write: Callable[[Contents], Iterator[str]]
    # Its name in a folder.
    file: str
    # It is made to be passed on, and so gets no private note.
    for_sharing: bool = False


WRITERS = {
    "markdown": Writer(prose.document, "memory.md"),
    "json": Writer(data.lossless, "memory.json"),
    "jsonld": Writer(data.linked, "memory.jsonld"),
    "mermaid": Writer(diagrams.mermaid, "graph.mmd", for_sharing=True),
    "chunks": Writer(prose.chunks, "chunks.jsonl", for_sharing=True),
    "canvas": Writer(diagrams.canvas, "graph.canvas"),
    "html": Writer(page.graph, "graph.html", for_sharing=True),
}
