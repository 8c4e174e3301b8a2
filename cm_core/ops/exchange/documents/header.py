"""What a document says about itself, for its note's header."""

import re
from datetime import date
from pathlib import Path

from cm_core.formats import vaults
from cm_core.formats.readers.parsed import Parsed
from cm_core.ops.notes.drafts import Draft
from cm_core.store import fields
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import has_private, without_private

# The titles that programs put where nobody gave one. The first alternative matches an empty title.
_PLACEHOLDER_TITLE = re.compile(
    r"(?i)|untitled.*|unbenannt.*|(word |powerpoint[ -])?(do[ck]ument|pr[eä]sentation)\d*|microsoft .*"
    r"|\(anonymous\)|unknown title"
)
# What a Markdown file's own header passes on to its note.
_FROM_HEADER = ("title", "type", "tags", "relevance", "confidence", "status", "private", "valid_from", "valid_until")


def values_of(draft: Draft, file: Path, parsed: Parsed) -> dict[str, Value]:
    """What the file says about itself, as values for its note's header."""
    known_fields = fields.ours(parsed.header)
    properties = fields.theirs(parsed.header)
    day_of_place = vaults.stated_day(file, properties)
    stated_day = _first_full_date(
        known_fields.get("source_date"), properties.get("date"), known_fields.get("created"), parsed.day, day_of_place
    )

    values: dict[str, Value] = {name: known_fields[name] for name in _FROM_HEADER if name in known_fields}
    values["title"] = draft.text(_title(file, parsed, known_fields.get("title")))
    values["tags"] = draft.tags(known_fields.get("tags", ()))
    values["source"] = draft.text(str(file))
    values["source_date"] = stated_day or date.fromtimestamp(file.stat().st_mtime).isoformat()
    values["temporal_confidence"] = None if stated_day else "inferred"
    values |= draft.properties({"description": parsed.description} | properties)
    return values


def _title(file: Path, parsed: Parsed, title_in_header: str | None) -> str:
    """The document's title. The file's name stands in if there is none, or if it would give away private text."""
    if title_in_header:
        title = title_in_header
    elif _PLACEHOLDER_TITLE.fullmatch(parsed.title.strip()):
        title = file.name
    else:
        title = parsed.title
    if has_private(parsed.text) and title in parsed.text and title not in without_private(parsed.text):
        return file.name
    return title


def _first_full_date(*candidates: object) -> str | None:
    """The first candidate that names a day. A year or a month alone does not count."""
    for candidate in candidates:
        if len(str(candidate)) <= len("2024-01"):
            continue
        day: str | None = fields.first_day(candidate)
        if day:
            return day
    return None
