"""Finds the workspace of an agent's session: the one that it began in, wherever the agent has gone since."""

import json
import os
import time
from contextlib import suppress
from itertools import islice
from pathlib import Path

from cm_core.config.home import Home, absolute
from cm_core.model.errors import ContextMemoryError
from cm_core.store.local import bindings, hook_state, known_sessions
from cm_core.store.local.hook_state import Beginning
from cm_core.store.workspace import Workspace

# A transcript can open with summaries and snapshots, which name no folder.
_OPENING_LINES = 200


def workspace_and_folder(
    home: Home, session: str | None, *, asked: str | None, current: Path, transcript: Path, is_new: bool
) -> tuple[str | None, Path]:
    """Returns the workspace's name and the folder with which a hook opens the memory.

    `asked` is a workspace that the user has named, which always wins. `current` is the agent's folder right now.
    The name is None if no workspace could be opened. The operation then tries the folder, and reports what is wrong.
    """
    if session and not is_new:
        beginning = hook_state.beginning(home, session)
        if beginning:
            return asked or beginning.workspace, current
    folder = _starting_folder(transcript, current)
    try:
        workspace = Workspace.open(home, os.environ.get("CM_WORKSPACE") or bindings.for_folder(home, folder))
        # From here on it is opened by its name, which does not say what repository it belongs to.
        bindings.remember(home, workspace.binding)
    except ContextMemoryError:
        return asked, folder
    if session:
        hook_state.begin(home, session, Beginning(workspace.name, time.time()))
    if not os.environ.get("CM_WORKSPACE"):
        known_sessions.remember_folder(str(home.state), str(folder), workspace.name, f"{home.path}/.bindings.json")
    return asked or workspace.name, folder


def _starting_folder(transcript: Path, current: Path) -> Path:
    """Returns the folder in which the session began.

    The current folder follows the agent's `cd`. CLAUDE_PROJECT_DIR does not, but changes if the session is resumed
    somewhere else. So the transcript is asked first.
    """
    recorded = _first_folder_in(transcript)
    project_variable = os.environ.get("CLAUDE_PROJECT_DIR")
    if not project_variable:
        return recorded or current
    project = absolute(project_variable)
    # After a compaction, a transcript can begin in a folder within the project, to which a `cd` had led.
    if recorded is None or recorded.is_relative_to(project):
        return project
    return recorded


def _first_folder_in(transcript: Path) -> Path | None:
    """Returns the first folder that the transcript names, if that folder still exists."""
    if not os.path.isfile(transcript):
        return None
    with suppress(OSError), transcript.open("rb") as lines:
        for line in islice(lines, _OPENING_LINES):
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                record = json.loads(line)
                # Codex has its fields one level down.
                folder = record["payload"]["cwd"] if "payload" in record else record["cwd"]
                if os.path.isabs(folder):
                    return absolute(folder) if os.path.isdir(folder) else None
    return None
