"""Writes a workspace in other formats, for `cm export`.

To add a format, write a generator from `Contents` to pieces of text in a module of this package, and add a line to
`WRITERS`. Its key there is what `--format` takes.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePath

from cm_core.formats.exports import diagrams, graph_page, json_formats, text_formats
from cm_core.formats.exports.contents import Contents


@dataclass(frozen=True)
class Writer:
    write: Callable[[Contents], Iterator[str]]
    # The name of its file, when the export goes into a folder.
    file: str
    # It is made to be passed on, and so gets no private note.
    for_sharing: bool = False
    # It loses nothing, and so keeps the text in <private> tags.
    lossless: bool = False
    # It shows the notes' topics, so they are brought up to date first. That can take seconds.
    needs_topics: bool = False
    # It refers to the notes' files, so it may be written among them, and works only there.
    belongs_in_vault: bool = False
    # Other names by which a user can ask for it.
    aliases: tuple[str, ...] = ()
    # The ending that the earlier skill gave its file, if that is another.
    earlier_ending: str = ""

    def default_file(self, workspace: str) -> str:
        """Its file's name if the user names no place. A name such as memory.md could be that of their own file."""
        return f"{workspace}.knowledge{self.earlier_ending or PurePath(self.file).suffix}"


WRITERS = {
    "markdown": Writer(text_formats.document, "memory.md", aliases=("md",)),
    "json": Writer(json_formats.lossless, "memory.json", lossless=True),
    "jsonld": Writer(json_formats.linked, "memory.jsonld", aliases=("json-ld",), earlier_ending=".jsonld.json"),
    "mermaid": Writer(diagrams.mermaid, "graph.mmd", for_sharing=True, earlier_ending=".mermaid"),
    "chunks": Writer(text_formats.chunk_lines, "chunks.jsonl", for_sharing=True, earlier_ending=".chunks.jsonl"),
    "canvas": Writer(diagrams.canvas, "graph.canvas", belongs_in_vault=True),
    "html": Writer(graph_page.graph, "graph.html", for_sharing=True, needs_topics=True),
}
