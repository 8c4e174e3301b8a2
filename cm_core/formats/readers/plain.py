"""Text, Markdown, source code and notebooks."""

import json
import re
from pathlib import PurePath
from typing import Any

from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput
from cm_core.text import encoding, naming
from cm_core.text.markdown import header
from cm_core.text.markdown.structure import fenced

_PROSE = ("", ".txt", ".text", ".rst", ".adoc", ".org")
_LANGUAGES = {".py": "python", ".rs": "rust", ".rb": "ruby", ".kt": "kotlin", ".cs": "csharp", ".h": "c"}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def decoded(data: bytes) -> str:
    text, _ = encoding.decode_document(data)
    if "\0" in text[:8000] or len(re.findall("[\x01-\x08\x0e-\x1a]", text[:8000])) > 40:
        raise BadInput("This is binary data of a kind that is not read.")
    return encoding.clean(text)


def text(data: bytes, name: str) -> Parsed:
    content, suffix = decoded(data).strip("\n"), PurePath(name).suffix.lower()
    if suffix in _PROSE and not content.startswith("#!") and not name.endswith("file"):
        return Parsed([Part(content)])
    return Parsed([Part(fenced(content, _LANGUAGES.get(suffix, suffix[1:])))], title=name)


def markdown(data: bytes, name: str) -> Parsed:
    head = header.read(whole := decoded(data))
    # What a broken header says must not be lost, so it stays in the text.
    body = (whole if head.broken else whole[head.body :]).strip("\n")
    title = naming.first_heading(body, deepest=1) or PurePath(name).stem
    description = "" if body.strip() or not head.values else PurePath(name).stem
    return Parsed([Part(body)], title=title, header=head.values, description=description)


def notebook(data: bytes, name: str) -> Parsed:
    stored = json.loads(decoded(data))
    about, blocks = stored.get("metadata", {}), []
    language = about.get("language_info", {}).get("name") or about.get("kernelspec", {}).get("language", "")
    for cell in stored["cells"]:
        if source := _joined(cell.get("source", "")):
            blocks.append(source if cell["cell_type"] == "markdown" else fenced(source, language))
        for output in cell.get("outputs", ()):
            shown = output.get("text") or output.get("data", {}).get("text/plain") or output.get("evalue", "")
            blocks += [fenced(_COLOUR.sub("", _joined(shown)), "text")] * bool(shown)
    content = "\n\n".join(blocks)
    return Parsed([Part(content)], title=str(about.get("title") or naming.first_heading(content, deepest=1) or ""))


def _joined(source: Any) -> str:
    return "".join(source).strip("\n")
