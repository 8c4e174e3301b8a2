"""A Jupyter notebook: its cells, and what they put out."""

import json
import re
from typing import Any

from cm_core.formats.readers import plain
from cm_core.formats.readers.content.blocks import Block, Code, Kind, LeftOut, Paragraph, Picture
from cm_core.formats.readers.content.writer import Writer
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.text import naming
from cm_core.text.markdown.structure import fenced

_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# A picture that is stored in the notebook. One with an address stays a link.
_STORED_PICTURE = re.compile(r"!\[([^\[\]]*)\]\((?:attachment|data):[^()]*\)")
# The types of output that no text stands for.
_KINDS = {
    re.compile(r"plotly|vega|bokeh|holoviews"): Kind.CHART,
    re.compile(r"^image/"): Kind.PICTURE,
    re.compile(r"^(?:audio|video)/"): Kind.RECORDING,
    re.compile(r"widget-view|/pdf$"): Kind.EMBEDDED_OBJECT,
}


def read(data: bytes, name: str) -> Parsed:
    stored = json.loads(plain.decoded(data))
    metadata = stored.get("metadata", {})
    language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get("language", "")
    writer = Writer()
    texts = []
    gaps: list[str] = []
    for cell in stored["cells"]:
        texts.append(_source(cell, language, writer))
        texts += [_output(output, writer, gaps) for output in cell.get("outputs", ())]
    content = "\n\n".join(filter(None, texts))
    title = metadata.get("title") or naming.first_heading(content, deepest=1) or ""
    return Parsed([Part(content)], title=str(title), left_out=writer.left_out, gaps=list(dict.fromkeys(gaps)))


def _source(cell: dict[str, Any], language: str, writer: Writer) -> str:
    source = _joined(cell.get("source", ""))
    if cell["cell_type"] == "markdown":
        return _STORED_PICTURE.sub(lambda picture: writer.markdown([Paragraph([Picture(picture[1])])]), source)
    return fenced(source, language) if source else ""


def _output(output: dict[str, Any], writer: Writer, gaps: list[str]) -> str:
    """An output comes in several forms. The plain one is often only an object's name, such as <Figure size 640x480>."""
    forms = output.get("data", {})
    for pattern, kind in _KINDS.items():
        if any(map(pattern.search, forms)) and "text/latex" not in forms:
            return writer.markdown([Paragraph([LeftOut(kind)])])
    for markup in ("text/markdown", "text/latex"):
        if markup in forms:
            return _joined(forms[markup])
    if "text/html" in forms:
        from cm_core.formats.readers.web import page

        shown = page.read(_joined(forms["text/html"]))
        gaps += shown.gaps
        if text := writer.markdown(shown.blocks):
            return text
    return writer.markdown([_printed(output)])


def _printed(output: dict[str, Any]) -> Block:
    error = ": ".join(filter(None, [output.get("ename"), output.get("evalue")]))
    printed = output.get("text") or output.get("data", {}).get("text/plain") or error
    return Code(_TERMINAL_COLOUR.sub("", _joined(printed)), "text")


def _joined(lines: str | list[str]) -> str:
    """A notebook stores a text either whole or as a list of lines."""
    return "".join(lines).strip("\n")
