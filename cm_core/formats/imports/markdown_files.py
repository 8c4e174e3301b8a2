"""Markdown files: a plain folder of them, and Claude Code's auto memory."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats.imports.records import NoteRecord, Placed, Source
from cm_core.model.errors import BadInput
from cm_core.model.vocab import MAX_HEADER_BYTES, MAX_NOTE_BYTES
from cm_core.text import dates
from cm_core.text.markdown import header, note_dates
from cm_core.text.markdown.header import Value
from cm_core.text.markdown.note_dates import PeriodicNotes

_ORIGIN_HASH_LENGTH = 8
# A heading, a link to another file, or an empty line.
_INDEX_LINE = re.compile(r"\s*(#.*|[-*] *\[[^\]]*\]\([^)]*\.md\).*)?")


def markdown(source: Source, periodic: Sequence[PeriodicNotes] = ()) -> Iterator[Placed]:
    """Reads a file as one note. It keeps its name and its folder, so that wikilinks keep working."""
    yield source.label, None, _record(source, _text(source), {}, periodic)


def excluded(source: Source) -> Iterator[Placed]:
    """Reads a template, or a file that Obsidian is told to exclude."""
    yield source.label, None, replace(_record(source, _text(source), {}), is_excluded=True)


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


def _record(source: Source, text: str, wanted: dict[str, Value], periodic: Sequence[PeriodicNotes] = ()) -> NoteRecord:
    values = header.read(text).values
    if created := _time_that_the_copy_would_lose(source, values, periodic):
        wanted = wanted | {"created": created}
    is_from_workspace = not source.name.startswith("/")
    origin = "" if "id" in values or is_from_workspace else short_hash(source.label, _ORIGIN_HASH_LENGTH)
    path = re.sub(r"(?i)\.markdown$", ".md", source.name)
    return NoteRecord(text=text, path=path, wanted=wanted, origin=origin)


def _time_that_the_copy_would_lose(
    source: Source, values: dict[str, Any], periodic: Sequence[PeriodicNotes]
) -> str | None:
    """The copy has another file time, lies in another folder, and lacks its vault's settings."""
    # The name begins with that of the collection, as in "/Brain/Daily/16.03.2025.md".
    path_in_vault = source.name.split("/", 2)[-1] if source.name.startswith("/") else source.name
    day = note_dates.stated_day(path_in_vault, values, periodic)
    if day and day == note_dates.stated_day(source.name, values):
        return None
    if day:
        return dates.parse_time(day)
    return None if "created" in values else source.modified


def _text(source: Source) -> str:
    if source.size > MAX_NOTE_BYTES + MAX_HEADER_BYTES:
        raise BadInput("a note holds at most 10 MB. cm ingest cuts a larger file into parts")
    return source.text()
