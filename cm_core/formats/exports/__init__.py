"""Writes a workspace in other formats. A format is one function, and one line in `WRITERS`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cm_core.formats.exports import diagrams, graph_page, json_formats, text_formats
from cm_core.formats.exports.contents import Contents


@dataclass(frozen=True)
class Writer:
    write: Callable[[Contents], Iterator[str]]
    # Its name in a folder.
    file: str
    # It is made to be passed on, and so gets no private note.
    for_sharing: bool = False


WRITERS = {
    "markdown": Writer(text_formats.document, "memory.md"),
    "json": Writer(json_formats.lossless, "memory.json"),
    "jsonld": Writer(json_formats.linked, "memory.jsonld"),
    "mermaid": Writer(diagrams.mermaid, "graph.mmd", for_sharing=True),
    "chunks": Writer(text_formats.chunks, "chunks.jsonl", for_sharing=True),
    "canvas": Writer(diagrams.canvas, "graph.canvas"),
    "html": Writer(graph_page.graph, "graph.html", for_sharing=True),
}
