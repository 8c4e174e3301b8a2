"""Records what the background model must not be asked again: an empty file, `answers/asked/<item>`, for each thing.

The file outlives the answer, so what a person has undone is not done again, on any machine. Its name is a hash, and
two machines that write it write the same file.
"""

import os
from typing import TYPE_CHECKING

from cm_core.store import scan
from cm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from cm_core.store.change import Change


def items(workspace: Workspace) -> set[str]:
    """The ids, as `answers.item_id` makes them, of all that has been recorded."""
    try:
        return set(os.listdir(workspace.location(scan.ASKED.rstrip("/"))))
    except (FileNotFoundError, NotADirectoryError):
        return set()


def record(change: "Change", item: str) -> None:
    path = scan.ASKED + item
    change.write(path, b"", change.read(path))
