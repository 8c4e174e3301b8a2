"""Remembers which notes the trained head has looked at, and which type it proposes for them.

This is a cache, in `.cm/type-guesses.json`. It has ids, revisions and types, and no text.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cm_core.store import files
from cm_core.store.workspace import Workspace

# The name of the chore that makes the guesses.
CHORE = "thought-types"


class Look(NamedTuple):
    """`proposal` is empty if there is nothing to ask."""

    revision: str
    proposal: str = ""


def load(workspace: Workspace) -> dict[str, Look]:
    """By the note's id. A damaged file counts as empty."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        stored = json.loads(_file(workspace).read_bytes())
        return {note_id: Look(*map(str, look)) for note_id, look in stored.items()}
    return {}


def save(workspace: Workspace, looks: dict[str, Look]) -> None:
    if workspace.exists:
        files.write(_file(workspace), json.dumps(looks).encode())


def _file(workspace: Workspace) -> Path:
    return workspace.local / "type-guesses.json"
