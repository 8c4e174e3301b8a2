"""Markdown files: a plain folder of them, and Claude Code's auto memory."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from cm_core.config.home import short_hash
from cm_core.formats.imports.records import NoteRecord, Placed, Source
from cm_core.model.errors import BadInput
from cm_core.model.vocab import MAX_HEADER_BYTES, MAX_NOTE_BYTES
from cm_core.text.markdown import header
from cm_core.text.markdown.header import Value

_ORIGIN_HASH_LENGTH = 8
# A heading, a link to another file, or an empty line.
_INDEX_LINE = re.compile(r"\s*(#.*|[-*] *\[[^\]]*\]\([^)]*\.md\).*)?")


def markdown(source: Source) -> Iterator[Placed]:
    """Reads a file as one note. It keeps its name and its folder, so that wikilinks keep working."""
    yield source.label, None, _record(source, _text(source), {})


def auto_memory(source: Source) -> Iterator[Placed]:
    """Reads a file of Claude Code's auto memory. Its MEMORY.md is left out if it only lists the other files."""
    text = _text(source)
    if PurePosixPath(source.name).name == "MEMORY.md" and all(map(_INDEX_LINE.fullmatch, text.splitlines())):
        return
    values = header.read(text).values
    metadata = values["metadata"] if isinstance(values.get("metadata"), dict) else values
    wanted: dict[str, Value] = {}
    if metadata.get("type") == "feedback":
        wanted["type"] = "lesson"
    name = values.get("name")
    if name and isinstance(name, str) and "title" not in values:
        wanted["title"] = name
    yield source.label, None, _record(source, text, wanted)


def _record(source: Source, text: str, wanted: dict[str, Value]) -> NoteRecord:
    values = header.read(text).values
    is_named_after_day = re.match(r"\d{4}-\d\d-\d\d", PurePosixPath(source.name).name)
    if "created" not in values and "date" not in values and not is_named_after_day:
        # Only the file's time says how old the note is, and the copy will have another.
        wanted = wanted | {"created": source.modified}
    is_from_workspace = not source.name.startswith("/")
    origin = "" if "id" in values or is_from_workspace else short_hash(source.label, _ORIGIN_HASH_LENGTH)
    path = re.sub(r"(?i)\.markdown$", ".md", source.name)
    return NoteRecord(text=text, path=path, wanted=wanted, origin=origin)


def _text(source: Source) -> str:
    if source.size > MAX_NOTE_BYTES + MAX_HEADER_BYTES:
        raise BadInput("a note holds at most 10 MB. cm ingest cuts a larger file into parts")
    return source.text()
