"""One Markdown file as a note: reading it, writing a new one, and editing it in place."""

import base64
import hashlib
import itertools
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

from cm_core.model import vocab
from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.model.results.health import Problem
from cm_core.store import fields, privacy_line
from cm_core.store.git import repository
from cm_core.store.local import first_days
from cm_core.store.workspace import VAULT, Workspace
from cm_core.text import dates, encoding, naming, word_overlap
from cm_core.text.markdown import header
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import has_private, values_without_private, without_private

_MEANT_AS_HEADER = re.compile(r"\s*---[ \t]*[\r\n]+(?:id|title|type|tags|private|status|aliases) *:")


@dataclass(frozen=True)
class NoteFile:
    """`note` is what may be shown: a secret that someone typed into the file is masked there."""

    path: str
    data: bytes
    note: Note
    header: header.Header
    body: str
    holds_secret: bool
    allows_secrets: bool
    problems: list[Problem]
    # Whether it has text in <private> tags, which is in the note's content and properties only.
    has_spans: bool
    is_named_after_span: bool
    # Whether its id stands in it, and whether it has only its file's time for a date.
    has_id: bool
    is_undated: bool

    @property
    def text(self) -> str:
        return encoding.text_of(self.data)


def read(workspace: Workspace, path: str, note_id: str | None = None) -> NoteFile:
    """`note_id` overrules the header's, for the younger of two files that have the same."""
    with workspace.locate(path).open("rb") as stream:
        found = os.fstat(stream.fileno())
        if found.st_size > vocab.MAX_NOTE_BYTES + vocab.MAX_HEADER_BYTES:
            raise BadInput("This file is larger than 10 MB, the limit for a note. Split it, or list it in .cmignore.")
        return parse(workspace, path, stream.read(), dates.stamp(datetime.fromtimestamp(found.st_mtime, UTC)), note_id)


def parse(workspace: Workspace, path: str, data: bytes, modified: str, note_id: str | None = None) -> NoteFile:
    text = encoding.text_of(data)
    head = header.read(text)
    file = str(workspace.locate(path))
    body = encoding.clean(text[head.body :]).removesuffix("\n")
    allows_secrets = bool(fields.ours(head.values).get("allow_secrets"))
    typed_secrets = [] if allows_secrets else secrets.find(text)
    values = secrets.mask_values(_cleaned(head.values))[0] if typed_secrets else _cleaned(head.values)
    content = secrets.mask(body)[0] if typed_secrets else body
    has_spans = has_private(text)
    ours = fields.ours(values_without_private(values) if has_spans else values)
    theirs = fields.theirs(values)
    open_content = without_private(content) if has_spans else content
    name = unicodedata.normalize("NFC", PurePosixPath(path).stem)
    # A meeting's `date`, or a daily note's name, says more than the file's time, which any copy changes.
    dated = fields.first_day(theirs.get("date")) or (fields.first_day(name[:10]) if name[7:8] == "-" else None)
    # Below properties, a lesser heading opens a section, such as "## Quotes", and does not name the note.
    heading = naming.first_heading(open_content, deepest=1 if values else 6)
    is_undated = not dated and not ours.keys() & {"created", "source_date", "valid_from"}
    began = first_days.of(workspace, path, revision(data)) if is_undated else None
    guessed = {
        "title": naming.shorten(heading or name, 400),
        "created": dates.parse_time(dated) if dated else began or modified,
        "updated": modified,
    }
    tags = list(dict.fromkeys([*ours.get("tags", []), *naming.body_tags(open_content)]))
    known: dict[str, Any] = guessed | ours | {"tags": tags, "properties": theirs, "content": content}
    known["private"] = privacy_line.says_private(text, head, ours.get("private"))
    if has_spans:
        known["title"] = _open_title(known["title"], content, open_content)
    is_named_after_span = has_spans and _is_named_after_a_span(name, ours.get("id"), text)
    known["private"] |= is_named_after_span
    note = note_of(
        known, note_id or ours.get("id") or id_from_path(workspace, path), workspace.name, file, revision(data)
    )
    problems = [Problem(file, line, message) for line, message in _problems(text, head, typed_secrets)]
    if is_named_after_span:
        message = Notice(Code.NAME_HAS_PRIVATE_TEXT)
        problems.append(Problem(file, None, message))
    return NoteFile(
        path=path,
        data=data,
        note=note,
        header=head,
        body=body,
        holds_secret=bool(typed_secrets),
        allows_secrets=allows_secrets,
        problems=problems,
        has_spans=has_spans,
        is_named_after_span=is_named_after_span,
        has_id="id" in ours,
        is_undated=is_undated,
    )


def note_of(known: Mapping[str, Any], note_id: str, workspace: str, path: str, revision: str) -> Note:
    """`known` has at least `title`, `created` and `updated`."""
    return Note(
        id=note_id,
        title=known["title"],
        type=known.get("type", vocab.TYPE_OF_UNTYPED_FILE),
        tags=known.get("tags", []),
        status=known.get("status", "active"),
        relevance=known.get("relevance", "medium"),
        confidence=known.get("confidence", "unknown"),
        private=known.get("private", False),
        parent=known.get("parent"),
        source=known.get("source"),
        created=known["created"],
        updated=known["updated"],
        source_date=known.get("source_date"),
        valid_from=known.get("valid_from"),
        valid_until=known.get("valid_until"),
        temporal_confidence=known.get("temporal_confidence"),
        derived=known.get("derived", False),
        source_ids=known.get("source_ids", []),
        as_of=known.get("as_of"),
        conflict_of=known.get("conflict_of"),
        date=known.get("source_date") or known.get("valid_from") or _day_of(known["created"]),
        workspace=workspace,
        path=path,
        revision=revision,
        properties=known.get("properties", {}),
        content=known.get("content", ""),
    )


def without_spans(note: Note) -> Note:
    """Its title, tags and source never have any."""
    return replace(note, content=without_private(note.content), properties=values_without_private(note.properties))


def revision(data: bytes) -> str:
    """The start of git's name for these bytes, so that it can be compared with any commit."""
    return repository.object_name(data)[:16]


def digest(title: str, content: str) -> str:
    """Equal for an exact repeat."""
    return hashlib.sha256(unicodedata.normalize("NFC", f"{title}\0{content.strip()}").encode()).hexdigest()[:24]


def random_id(type_name: str) -> str:
    return f"{vocab.id_prefix(type_name)}-{_base32(os.urandom(5), 6)}"


def id_from_path(workspace: Workspace, path: str) -> str:
    """A new file in the place of a forgotten one gets another id, or the tombstone would erase it too."""
    return next(each for each in ids_from_path(workspace, path) if not workspace.has_forgotten(each))


def ids_from_path(workspace: Workspace, path: str) -> Iterator[str]:
    name = unicodedata.normalize("NFC", path.removeprefix(VAULT))
    return (stable_id("note", workspace.id, name, *[""] * attempt) for attempt in itertools.count())


def stable_id(prefix: str, *parts: str) -> str:
    """The same on every machine. Longer than a random id, because it cannot be drawn again when two are equal."""
    return f"{prefix}-{_base32(hashlib.sha256(chr(0).join(parts).encode()).digest(), 10)}"


def _day_of(created: str) -> str:
    # Imports have written a plain day as its midnight in UTC.
    return created[:10] if created.endswith("T00:00:00Z") else day_of(created)


def _open_title(title: str, content: str, open_content: str) -> str:
    """A title may have been taken from the text before that was put in <private> tags."""
    words, whole, shown = (f" {' '.join(word_overlap.sequence(each))} " for each in (title, content, open_content))
    return naming.default_title(open_content) if words in whole and words not in shown else title.strip()


def _is_named_after_a_span(name: str, note_id: str | None, text: str) -> bool:
    """For a name that we made of the note's first words. The path would give them away."""
    if not name.startswith(f"{note_id}-"):
        return False
    words = name.removeprefix(f"{note_id}-").replace("-", " ")
    without_title = re.sub(r"(?m)^title:.*", "", text, count=1)
    # If the words stand below the title too, the title may have been taken from them, and proves nothing.
    source = without_title if words in naming.plain_words(without_title) else text
    is_shown = words in naming.plain_words(without_private(source))
    return not is_shown and words in naming.plain_words(text)


def _base32(data: bytes, length: int) -> str:
    return base64.b32encode(data).decode().lower()[:length]


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {encoding.clean(name): _cleaned(inner) for name, inner in value.items()}
    return [*map(_cleaned, value)] if isinstance(value, list) else encoding.clean(value)


def _problems(text: str, head: header.Header, found: list[secrets.Secret]) -> Iterator[tuple[int, Notice]]:
    def line_of(position: int) -> int:
        return encoding.clean(text[:position]).count("\n") + 1

    if head.broken:
        problem = head.broken.problem
        yield head.broken.line, Notice(Code.HEADER_BROKEN, fault=problem[0].upper() + problem[1:])
    elif not head.body and _MEANT_AS_HEADER.match(text):
        yield 1, Notice(Code.HEADER_MISPLACED)
    for secret in found[:10]:
        yield (
            line_of(secret.start),
            Notice(Code.HOLDS_SECRET, kind=secret.kind),
        )
    for key in ("source_date", "valid_from", "valid_until"):
        try:
            if isinstance(value := head.values.get(key), str) and value and f"cm_{key}" not in head.values:
                dates.parse(encoding.clean(value))
        except BadInput as error:
            place = re.search(rf"(?m)^\W*{key}", text)
            yield (
                line_of(place.start() if place else 0),
                Notice(Code.KEY_IGNORED, key=key, error=secrets.mask(str(error))[0]),
            )
