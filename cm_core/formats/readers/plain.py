"""Text, Markdown and source code."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath

from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput
from cm_core.text import encoding, naming
from cm_core.text.markdown import blobs, comments, header
from cm_core.text.markdown.structure import fenced

_PROSE_SUFFIXES = ("", ".txt", ".text", ".rst", ".adoc", ".org")
# For any other suffix, the language of the code block is the suffix itself.
_LANGUAGES = {".py": "python", ".rs": "rust", ".rb": "ruby", ".kt": "kotlin", ".cs": "csharp", ".h": "c"}

# A file is binary if its start has more of these than a log would, or more zeros than a careless export.
_CONTROL_CHARACTER = re.compile("[\x01-\x08\x0e-\x1a]")
_MAX_CONTROL_CHARACTERS = 40
_MAX_STRAY_SHARE = 0.01
_START_LENGTH = 8000

_guesses: ContextVar[list[str]] = ContextVar("guesses")


@contextmanager
def noting_guesses() -> Iterator[list[str]]:
    """Collects a warning for each encoding that `decoded` guesses, so that no reader can forget to pass it on."""
    guesses: list[str] = []
    token = _guesses.set(guesses)
    try:
        yield guesses
    finally:
        _guesses.reset(token)


def decoded(data: bytes) -> str:
    """The text of a document, ready to be stored. Raises BadInput for binary data."""
    content, stored_as = encoding.decode_document(data)
    if _is_binary(content[:_START_LENGTH]):
        raise BadInput("This is binary data of a kind that is not read.")
    guesses = _guesses.get([])
    warning = f"Its encoding was guessed to be {stored_as.codec}. If letters look wrong, save the file as UTF-8."
    if stored_as.is_guess and warning not in guesses:
        guesses.append(warning)
    return encoding.clean(content)


def _is_binary(start: str) -> bool:
    zeros = start.count("\0")
    controls = zeros + len(_CONTROL_CHARACTER.findall(start))
    return controls > _MAX_CONTROL_CHARACTERS or (zeros > 0 and controls > max(_MAX_STRAY_SHARE * len(start), 1))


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
    # A comment that was cut into sections would be no comment any more, so comments go here and not only when shown.
    seen = blobs.left_out(comments.without(blobs.without_drawing(body)))
    left_out = blobs.markers_in(seen) - blobs.markers_in(body)
    body = seen.strip("\n")
    stem = PurePath(name).stem.removesuffix(".excalidraw")
    title = naming.first_heading(body, deepest=1) or stem
    # With no description, a file that is only a header would be refused as empty.
    description = stem if head.values and not body.strip() else ""
    return Parsed([Part(body)], title=title, header=head.values, description=description, left_out=dict(left_out))
