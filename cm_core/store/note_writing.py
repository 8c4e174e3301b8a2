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
    # Reading takes exactly this one line end off again.
    return (header.render(values) + body + "\n").encode()


def edit(file: NoteFile, changes: Mapping[str, header.Value], *, body: str | None = None, append: str = "") -> bytes:
    """The file's bytes with these changes, in its own encoding and line ends."""
    text, stored_as = encoding.decode(file.data)
    newline = encoding.line_end(text)
    keyed = {fields.key_for(file.header.values, name): value for name, value in changes.items()}
    if keyed.get("type") and not fields.is_own_type(str(keyed["type"]), file.note.id):
        # Under the plain key, it would be read as the person's own use of that word.
        keyed["cm_type"] = keyed.pop("type")
    keyed = {key: value for key, value in keyed.items() if value is not None or key in file.header.values}
    try:
        text = header.splice(text, keyed) if keyed else text
    except header.BrokenHeader as broken:
        raise StoreError(f"{file.note.path}, {broken}. Mend the header, then try again.") from broken
    start = header.read(text).body
    # From the bytes, so that those which are not valid in the file's encoding stay as they are.
    head = stored_as.with_invalid_bytes(text[:start], file.data)
    rest = stored_as.exactly(file.data)[file.header.body :]
    if head and not head.endswith(("\n", "\r")) and (body or append):
        head += newline
    if body is not None:
        rest = (body + "\n").replace("\n", newline) if body else ""
    if append:
        gap = max(0, 2 - encoding.clean(rest[len(rest.rstrip("\r\n")) :]).count("\n")) if rest.strip() else 0
        rest = rest * bool(rest.strip()) + ("\n" * gap + append + "\n").replace("\n", newline)
    return stored_as.encode(head + rest)


def made_private(file: NoteFile) -> bytes:
    """Also where the header is broken, and cannot be edited."""
    with suppress(StoreError):
        return edit(file, {"private": True})
    text, stored_as = encoding.decode(file.data)
    line = f"private: true{encoding.line_end(text)}"
    return stored_as.encode(text[: file.header.start] + line + text[file.header.start :])


def without_secrets(file: NoteFile) -> bytes:
    text, stored_as = encoding.decode(file.data)
    return stored_as.encode(secrets.mask(text)[0]) if file.holds_secret else file.data
