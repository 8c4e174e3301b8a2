"""Makes the bytes of a note's file: for a new note, or for an edit. `change.py` puts them on disk."""

from collections.abc import Mapping
from contextlib import suppress

from cm_core.model.errors import StoreError
from cm_core.store import fields
from cm_core.store.notefile import NoteFile
from cm_core.text import encoding
from cm_core.text.markdown import header
from cm_core.text.privacy import secrets


def render(values: Mapping[str, header.Value], body: str) -> bytes:
    """The bytes of a new note."""
    # Reading takes exactly this one line end off again.
    return (header.render(values) + body + "\n").encode()


def edit(file: NoteFile, changes: Mapping[str, header.Value], *, body: str | None = None, append: str = "") -> bytes:
    """The file's bytes with these changes, in its own encoding and line ends. All other bytes stay as they are.

    `changes` sets header fields, and None removes one. `body` replaces the text, and `append` adds a paragraph to it.
    """
    text, stored_as = encoding.decode(file.data)
    newline = encoding.line_end(text)
    # Both parts are taken from the bytes, so that those which are not valid in the file's encoding stay as they are.
    head = stored_as.with_invalid_bytes(_edited_header(file, text, changes), file.data)
    rest = stored_as.exactly(file.data)[file.header.body :]

    lacks_line_end = head != "" and not head.endswith(("\n", "\r"))
    if lacks_line_end and (body or append):
        head += newline
    if body == "":
        rest = ""
    elif body is not None:
        rest = (body + "\n").replace("\n", newline)
    if append:
        rest = _with_paragraph(rest, append, newline)
    return stored_as.encode(head + rest)


def made_private(file: NoteFile) -> bytes:
    """The file's bytes with `private: true`. A header that is too broken to edit gets that as its first line."""
    with suppress(StoreError):
        return edit(file, {"private": True})
    _, stored_as = encoding.decode(file.data)
    text = stored_as.exactly(file.data)
    line = f"private: true{encoding.line_end(text)}"
    start = file.header.start
    return stored_as.encode(text[:start] + line + text[start:])


def without_secrets(file: NoteFile) -> bytes:
    """The file's bytes with its secrets masked, unless its header allows them."""
    if not file.holds_secret:
        return file.data
    text, stored_as = encoding.decode(file.data)
    masked, _ = secrets.mask(text)
    return stored_as.encode(masked)


def _edited_header(file: NoteFile, text: str, changes: Mapping[str, header.Value]) -> str:
    """The part of the file's text before its body, with these changes."""
    if changes_by_key := _by_header_key(file, changes):
        try:
            text = header.splice(text, changes_by_key)
        except header.BrokenHeader as broken:
            raise StoreError(f"{file.note.path}, {broken}. Mend the header, then try again.") from broken
    return text[: header.read(text).body]


def _by_header_key(file: NoteFile, changes: Mapping[str, header.Value]) -> dict[str, header.Value]:
    """The changes under the keys that this header has for our fields, less the removals of keys that it lacks."""
    present = file.header.values
    by_key = {fields.key_for(present, name): value for name, value in changes.items()}
    new_type = by_key.get("type")
    if new_type and not fields.is_own_type(str(new_type), file.note.id):
        # Under the plain key, it would be read as the person's own use of that word.
        by_key["cm_type"] = by_key.pop("type")
    return {key: value for key, value in by_key.items() if value is not None or key in present}


def _with_paragraph(body: str, paragraph: str, newline: str) -> str:
    """The body with a paragraph added after a blank line. A body that is only white space is replaced."""
    addition = (paragraph + "\n").replace("\n", newline)
    if not body.strip():
        return addition
    ending = body[len(body.rstrip("\r\n")) :]
    line_ends = encoding.clean(ending).count("\n")
    # It takes two line ends to make a blank line.
    missing_line_ends = max(0, 2 - line_ends)
    return body + newline * missing_line_ends + addition
