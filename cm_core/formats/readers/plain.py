"""Text, Markdown and source code."""

import re
from pathlib import PurePath

from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput
from cm_core.text import encoding, naming
from cm_core.text.markdown import header
from cm_core.text.markdown.structure import fenced

_PROSE_SUFFIXES = ("", ".txt", ".text", ".rst", ".adoc", ".org")
# For any other suffix, the language of the code block is the suffix itself.
_LANGUAGES = {".py": "python", ".rs": "rust", ".rb": "ruby", ".kt": "kotlin", ".cs": "csharp", ".h": "c"}

# A file is binary if its start has a zero, or more of these than a log would.
_CONTROL_CHARACTER = re.compile("[\x01-\x08\x0e-\x1a]")
_MAX_CONTROL_CHARACTERS = 40
_START_LENGTH = 8000


def decoded(data: bytes) -> str:
    """The text of a document, ready to be stored. Raises BadInput for binary data."""
    content, _ = encoding.decode_document(data)
    start = content[:_START_LENGTH]
    if "\0" in start or len(_CONTROL_CHARACTER.findall(start)) > _MAX_CONTROL_CHARACTERS:
        raise BadInput("This is binary data of a kind that is not read.")
    return encoding.clean(content)


def text(data: bytes, name: str) -> Parsed:
    """Prose stays as it is, and anything else becomes a block of code."""
    content = decoded(data).strip("\n")
    suffix = PurePath(name).suffix.lower()
    # A script, a Makefile and a Dockerfile are code without a suffix.
    is_code = suffix not in _PROSE_SUFFIXES or content.startswith("#!") or name.endswith("file")
    if not is_code:
        return Parsed([Part(content)])
    language = _LANGUAGES.get(suffix, suffix.removeprefix("."))
    return Parsed([Part(fenced(content, language))], title=name)


def markdown(data: bytes, name: str) -> Parsed:
    content = decoded(data)
    head = header.read(content)
    # What a broken header says must not be lost, so it stays in the text.
    body = content if head.broken else content[head.body :]
    body = body.strip("\n")
    stem = PurePath(name).stem
    title = naming.first_heading(body, deepest=1) or stem
    # With no description, a file that is only a header would be refused as empty.
    description = stem if head.values and not body.strip() else ""
    return Parsed([Part(body)], title=title, header=head.values, description=description)
