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

_INDEX_LINE = re.compile(r"\s*(#.*|[-*] *\[[^\]]*\]\([^)]*\.md\).*)?")


def markdown(source: Source) -> Iterator[Placed]:
    """It keeps its name and its folder, so that wikilinks keep working."""
    yield source.label, None, _record(source, _text(source), {})


def auto_memory(source: Source) -> Iterator[Placed]:
    text = _text(source)
    if PurePosixPath(source.name).name == "MEMORY.md" and all(map(_INDEX_LINE.fullmatch, text.splitlines())):
        return
    values = header.read(text).values
    kind = (values["metadata"] if isinstance(values.get("metadata"), dict) else values).get("type")
    wanted: dict[str, Value] = {"type": "lesson"} if kind == "feedback" else {}
    if isinstance(name := values.get("name"), str) and name and "title" not in values:
        wanted["title"] = name
    yield source.label, None, _record(source, text, wanted)


def _record(source: Source, text: str, wanted: dict[str, Value]) -> NoteRecord:
    values = header.read(text).values
    # The copy has another time, and this one is all that says how old the note is.
    if not values.keys() & {"created", "date"} and not re.match(r"\d{4}-\d\d-\d\d", PurePosixPath(source.name).name):
        wanted = wanted | {"created": source.modified}
    is_own = "id" in values or not source.name.startswith("/")
    path = re.sub(r"(?i)\.markdown$", ".md", source.name)
    return NoteRecord(text=text, path=path, wanted=wanted, origin="" if is_own else short_hash(source.label, 8))


def _text(source: Source) -> str:
    if source.size > MAX_NOTE_BYTES + MAX_HEADER_BYTES:
        raise BadInput("a note holds at most 10 MB. cm ingest cuts a larger file into parts")
    return source.text()
