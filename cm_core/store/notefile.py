"""Reads a Markdown file as a note.

A note is an optional YAML header and a text:

    ---
    id: dec-7k3m9q
    title: Use Postgres
    type: decision
    ---
    It has pgvector.

Any Markdown file will do. What its header lacks is taken from its text, its path and its time. `fields.py` lists the
header's keys, `note_problems.py` finds mistakes, and `note_writing.py` makes the bytes of a new or an edited note.
"""

import hashlib
import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.problem import Problem
from cm_core.model.query import day_of
from cm_core.store import fields, note_ids, note_problems, privacy_line
from cm_core.store.git import repository
from cm_core.store.local import first_days
from cm_core.store.workspace import VAULT, Workspace
from cm_core.text import dates, encoding, naming, word_overlap
from cm_core.text.markdown import header
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import has_private, values_without_private, without_private

MAX_FILE_BYTES = vocab.MAX_NOTE_BYTES + vocab.MAX_HEADER_BYTES

_MAX_GUESSED_TITLE_CHARACTERS = 400
_DEEPEST_HEADING = 6
# The header fields from which a note's date is taken.
_DATE_FIELDS = ("created", "source_date", "valid_from")

# Lengths in characters. Stored revisions depend on them.
_REVISION_LENGTH = 16
_DIGEST_LENGTH = 24


@dataclass(frozen=True)
class NoteFile:
    """A file as it is stored, and the note that was read from it."""

    # Relative to the workspace, while `note.path` is absolute.
    path: str
    data: bytes
    # What may be shown: a secret that someone typed into the file is masked here, but not in `header` and `body`.
    note: Note
    header: header.Header
    body: str
    holds_secret: bool
    allows_secrets: bool
    problems: list[Problem]
    # Whether it has spans, that is, text in <private> tags. Of `note`, only the content and properties include them.
    has_spans: bool
    # Whether the file's name gives a span's words away. That makes the whole note private.
    is_named_after_span: bool
    # Whether its header has an id. If not, the id is made from the path.
    has_id: bool
    # Whether it has only its file's time for a date.
    is_undated: bool

    @property
    def text(self) -> str:
        """The whole file, with its header."""
        return encoding.text_of(self.data)


class _Parts(NamedTuple):
    """What a file's bytes say by themselves, before anything that is missing has been filled in."""

    text: str
    head: header.Header
    body: str
    allows_secrets: bool
    typed_secrets: list[secrets.Secret]
    has_spans: bool
    # From here on, secrets are masked. `our_fields` and `public_content` lack the spans too.
    our_fields: dict[str, Any]
    properties: dict[str, Any]
    content: str
    public_content: str


def read(workspace: Workspace, path: str, note_id: str | None = None) -> NoteFile:
    """Read a note from disk. `note_id` overrules the header's, for the younger of two files that have the same."""
    with workspace.locate(path).open("rb") as stream:
        status = os.fstat(stream.fileno())
        if status.st_size > MAX_FILE_BYTES:
            raise BadInput("This file is larger than 10 MB, the limit for a note. Split it, or list it in .cmignore.")
        data = stream.read()
    modified = dates.stamp(datetime.fromtimestamp(status.st_mtime, UTC))
    return parse(workspace, path, data, modified, note_id)


def parse(workspace: Workspace, path: str, data: bytes, modified: str, note_id: str | None = None) -> NoteFile:
    """Read bytes as the note at `path`. `modified` is the file's time, which stands in for the dates that it lacks."""
    parts = _take_apart(data)
    location = str(workspace.locate(path))
    name = unicodedata.normalize("NFC", PurePosixPath(path).stem)
    file_revision = revision(data)
    header_id = parts.our_fields.get("id")

    stated_day = _stated_day(workspace, path, parts)
    is_undated = not stated_day and parts.our_fields.keys().isdisjoint(_DATE_FIELDS)
    if stated_day:
        created = dates.parse_time(stated_day)
    elif is_undated:
        created = first_days.of(workspace, path, file_revision) or modified
    else:
        created = modified

    values = _note_values(parts, name, created, modified)
    problems = note_problems.find(location, parts.text, parts.head, parts.typed_secrets)
    is_named_after_span = parts.has_spans and _is_named_after_a_span(name, header_id, parts.text)
    if is_named_after_span:
        values["private"] = True
        problems.append(Problem(location, None, Notice(Code.NAME_HAS_PRIVATE_TEXT)))

    note_id = note_id or header_id or note_ids.id_from_path(workspace, path)
    return NoteFile(
        path=path,
        data=data,
        note=note_of(values, note_id, workspace.name, location, file_revision),
        header=parts.head,
        body=parts.body,
        holds_secret=bool(parts.typed_secrets),
        allows_secrets=parts.allows_secrets,
        problems=problems,
        has_spans=parts.has_spans,
        is_named_after_span=is_named_after_span,
        has_id=header_id is not None,
        is_undated=is_undated,
    )


def note_of(values: Mapping[str, Any], note_id: str, workspace: str, path: str, revision: str) -> Note:
    """A note with these values, and defaults for the rest. `title`, `created` and `updated` have no default."""
    return Note(
        id=note_id,
        title=values["title"],
        type=values.get("type", vocab.TYPE_OF_UNTYPED_FILE),
        tags=values.get("tags", []),
        status=values.get("status", "active"),
        relevance=values.get("relevance", "medium"),
        confidence=values.get("confidence", "unknown"),
        private=values.get("private", False),
        parent=values.get("parent"),
        source=values.get("source"),
        created=values["created"],
        updated=values["updated"],
        source_date=values.get("source_date"),
        valid_from=values.get("valid_from"),
        valid_until=values.get("valid_until"),
        temporal_confidence=values.get("temporal_confidence"),
        derived=values.get("derived", False),
        source_ids=values.get("source_ids", []),
        as_of=values.get("as_of"),
        conflict_of=values.get("conflict_of"),
        date=values.get("source_date") or values.get("valid_from") or _day_of(values["created"]),
        workspace=workspace,
        path=path,
        revision=revision,
        properties=values.get("properties", {}),
        content=values.get("content", ""),
    )


def without_spans(note: Note) -> Note:
    """The note without its text in <private> tags. Its title, tags and source never have any."""
    return replace(note, content=without_private(note.content), properties=values_without_private(note.properties))


def revision(data: bytes) -> str:
    """The start of git's name for these bytes, so that it can be compared with any commit."""
    return repository.object_name(data)[:_REVISION_LENGTH]


def digest(title: str, content: str) -> str:
    """A hash that is equal for two notes if one repeats the other exactly."""
    text = unicodedata.normalize("NFC", f"{title}\0{content.strip()}")
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]


def _take_apart(data: bytes) -> _Parts:
    text = encoding.text_of(data)
    head = header.read(text)
    body = encoding.clean(text[head.body :]).removesuffix("\n")
    header_values = _cleaned(head.values)
    content = body

    allows_secrets = bool(fields.ours(head.values).get("allow_secrets"))
    typed_secrets = [] if allows_secrets else secrets.find(text)
    if typed_secrets:
        header_values, _ = secrets.mask_values(header_values)
        content, _ = secrets.mask(body)

    has_spans = has_private(text)
    public_values = values_without_private(header_values) if has_spans else header_values
    public_content = without_private(content) if has_spans else content
    return _Parts(
        text=text,
        head=head,
        body=body,
        allows_secrets=allows_secrets,
        typed_secrets=typed_secrets,
        has_spans=has_spans,
        our_fields=fields.ours(public_values),
        properties=fields.theirs(header_values),
        content=content,
        public_content=public_content,
    )


def _cleaned(value: Any) -> Any:
    """A header's value with `encoding.clean` applied to every text in it."""
    if isinstance(value, dict):
        return {encoding.clean(name): _cleaned(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_cleaned(inner) for inner in value]
    return encoding.clean(value)


def _stated_day(workspace: Workspace, path: str, parts: _Parts) -> str | None:
    """The day in a meeting's `date`, or in a daily note's name. It beats the file's time, which any copy changes."""
    if "created" in parts.our_fields:
        return None
    from cm_core.text.markdown import note_dates, vault_settings

    periodic = vault_settings.periodic_notes(vault_settings.in_folder(workspace.notes_path))
    return note_dates.stated_day(path.removeprefix(VAULT), parts.properties, periodic)


def _note_values(parts: _Parts, name: str, created: str, modified: str) -> dict[str, Any]:
    """The values for `note_of`. The header's own overrule the guessed title and times."""
    values: dict[str, Any] = {"title": _guess_title(parts, name), "created": created, "updated": modified}
    values.update(parts.our_fields)
    tags = [*parts.our_fields.get("tags", []), *naming.body_tags(parts.public_content)]
    values["tags"] = list(dict.fromkeys(tags))
    values["properties"] = parts.properties
    values["content"] = parts.content
    values["private"] = privacy_line.says_private(parts.text, parts.head, parts.our_fields.get("private"))
    if parts.has_spans:
        values["title"] = _public_title(values["title"], parts.content, parts.public_content)
    return values


def _guess_title(parts: _Parts, name: str) -> str:
    """The first heading, or else the file's name."""
    # Below a header, a lesser heading opens a section, such as "## Quotes", and does not name the note.
    deepest = 1 if parts.head.values else _DEEPEST_HEADING
    heading = naming.first_heading(parts.public_content, deepest=deepest)
    return naming.shorten(heading or name.removesuffix(".excalidraw"), _MAX_GUESSED_TITLE_CHARACTERS)


def _public_title(title: str, content: str, public_content: str) -> str:
    """The title, or a new one if it was taken from text that has since been put in <private> tags."""
    title_words = _spaced_words(title)
    if title_words in _spaced_words(content) and title_words not in _spaced_words(public_content):
        return naming.default_title(public_content)
    return title.strip()


def _spaced_words(text: str) -> str:
    """The words with a space on both sides of each, so that `in` matches whole words only."""
    words = " ".join(word_overlap.sequence(text))
    return f" {words} "


def _is_named_after_a_span(name: str, note_id: str | None, text: str) -> bool:
    """Whether we made the file's name from words that are now in <private> tags. The path would give them away."""
    if not name.startswith(f"{note_id}-"):
        return False
    words = name.removeprefix(f"{note_id}-").replace("-", " ")
    without_title = re.sub(r"(?m)^title:.*", "", text, count=1)
    # If the words stand below the title too, the title may have been taken from them, and proves nothing.
    source = without_title if words in naming.plain_words(without_title) else text
    is_shown = words in naming.plain_words(without_private(source))
    return not is_shown and words in naming.plain_words(text)


def _day_of(created: str) -> str:
    # Imports have written a plain day as its midnight in UTC.
    if created.endswith("T00:00:00Z"):
        return created[: len("YYYY-MM-DD")]
    return day_of(created)
