"""Makes the ids of notes: at random, or from something that every machine knows."""

import base64
import hashlib
import os
import unicodedata
from collections.abc import Iterator

from cm_core.model import vocab
from cm_core.store.workspace import VAULT, Workspace

# Lengths in characters. Stored ids depend on them.
_RANDOM_ID_LENGTH = 6
_STABLE_ID_LENGTH = 10
_RANDOM_ID_BYTES = 5


def random_id(type_name: str) -> str:
    """An id for a new note, such as `dec-7k3m9q`. The caller checks that it is free."""
    letters = _base32(os.urandom(_RANDOM_ID_BYTES), _RANDOM_ID_LENGTH)
    return f"{vocab.id_prefix(type_name)}-{letters}"


def stable_id(prefix: str, *parts: str) -> str:
    """An id that is the same on every machine.

    It is longer than a random id, because it cannot be drawn again when two are equal.
    """
    hashed = hashlib.sha256("\0".join(parts).encode()).digest()
    return f"{prefix}-{_base32(hashed, _STABLE_ID_LENGTH)}"


def id_from_path(workspace: Workspace, path: str) -> str:
    """The id of a file whose header has none.

    A new file in the place of a forgotten one gets another id, or the tombstone would erase it too.
    """
    return next(note_id for note_id in ids_from_path(workspace, path) if not workspace.has_forgotten(note_id))


def ids_from_path(workspace: Workspace, path: str) -> Iterator[str]:
    """The ids that files at this path get, one after the other, without end."""
    parts = [workspace.id, unicodedata.normalize("NFC", path.removeprefix(VAULT))]
    while True:
        yield stable_id("note", *parts)
        parts.append("")


def _base32(data: bytes, length: int) -> str:
    return base64.b32encode(data).decode().lower()[:length]
