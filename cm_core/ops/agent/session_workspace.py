"""Finds the workspace of an agent's session: the one that it began in, wherever the agent has gone since."""

import json
import os
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

from cm_core.config.home import Home, absolute
from cm_core.model.errors import ContextMemoryError
from cm_core.store.local import bindings, hook_state
from cm_core.store.local.hook_state import Beginning
from cm_core.store.workspace import Workspace

# A transcript can open with summaries and snapshots, which name no folder.
_OPENING_LINES = 200


def workspace_and_folder(
    home: Home, session: str | None, *, asked: str | None, current: Path, transcript: Path, is_new: bool
) -> tuple[str | None, Path]:
    """The workspace's name, and a folder. With no name the folder decides, and the operation says what is wrong."""
    if session and not is_new and (known := hook_state.beginning(home, session)):
        return asked or known.workspace, current
    folder = _first_folder(transcript, current)
    try:
        workspace = Workspace.open(home, os.environ.get("CM_WORKSPACE") or bindings.for_folder(home, folder))
        # From here on it is opened by its name, which does not say what repository it belongs to.
        bindings.remember(home, workspace.binding)
    except ContextMemoryError:
        return asked, folder
    if session:
        hook_state.begin(home, session, Beginning(workspace.name, time.time()))
    return asked or workspace.name, folder


def _first_folder(transcript: Path, current: Path) -> Path:
    """An event's folder follows the agent's `cd`. The project's does not, but differs if it is resumed elsewhere."""
    recorded = _recorded_folder(transcript)
    if not os.environ.get("CLAUDE_PROJECT_DIR"):
        return recorded or current
    project = absolute(os.environ["CLAUDE_PROJECT_DIR"])
    # A transcript that goes on after a compaction can open where a `cd` had led.
    return recorded if recorded and not recorded.is_relative_to(project) else project


def _recorded_folder(transcript: Path) -> Path | None:
    """The first that the transcript names, if it is still there."""
    if not os.path.isfile(transcript):
        return None
    with suppress(OSError), transcript.open("rb") as lines:
        for line in islice(lines, _OPENING_LINES):
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                folder = json.loads(line)["cwd"]
                if os.path.isabs(folder):
                    return absolute(folder) if os.path.isdir(folder) else None
    return None
