"""Finds a session's workspace in a moment, for the hook before a tool call. It imports nothing that takes time.

`ops/agent/session_workspace.py` chooses the workspace. This only reads what that has chosen before: for this session,
or else for one that began in the same folder.
"""

import marshal
import os
import time

from cm_core.config.quick_paths import absolute, short_hash
from cm_core.store import quick_files
from cm_core.store.local import file_stamps, prepared_rules

# The first folder that a transcript names is within so many bytes.
_OPENING_BYTES = 65_536


def workspace_of(state: str, session: str, *, folder: str, transcript: str) -> str | None:
    """Returns None if it is not known. `folder` is the agent's current one."""
    # The same file as in `hook_state.begin`.
    beginning = f"{state}/hooks/{short_hash(session)}.beginning"
    if recorded := quick_files.read(beginning):
        return recorded.decode().partition("\n")[0]
    workspace = os.environ.get("CM_WORKSPACE") or _workspace_of_folder(state, folder, transcript)
    if workspace and session and os.path.isdir(prepared_rules.folder_of(state, workspace)):
        _write(beginning, f"{workspace}\n{time.time()}\n".encode())
    return workspace


def remember_folder(state: str, folder: str, workspace: str, bindings_file: str) -> None:
    """Records a folder's workspace, which holds until a binding changes, or a repository around the folder."""
    deciding_files = [bindings_file]
    ancestor = folder
    while True:
        deciding_files += [f"{ancestor}/.git/description", f"{ancestor}/.git/config", f"{ancestor}/memory.toml"]
        if not os.path.isdir(f"{ancestor}/.git"):
            # In a worktree, this is a file.
            deciding_files.append(f"{ancestor}/.git")
        if ancestor == os.path.dirname(ancestor):
            break
        ancestor = os.path.dirname(ancestor)
    stamps = {file: file_stamps.stamp_of(file) for file in deciding_files}
    _write(_folder_file(state, folder), marshal.dumps((workspace, stamps)))


def _workspace_of_folder(state: str, current: str, transcript: str) -> str | None:
    folder = absolute(os.environ.get("CLAUDE_PROJECT_DIR") or current)
    opening = quick_files.read(transcript, _OPENING_BYTES) if os.path.isfile(transcript) else b""
    _, names_a_folder, rest = opening.partition(b'"cwd":')
    is_unsure = len(opening) == _OPENING_BYTES and not names_a_folder
    if is_unsure or (names_a_folder and not rest.lstrip().startswith(os.fsencode(f'"{folder}"'))):
        # The session may have begun elsewhere.
        return None
    try:
        workspace, stamps = marshal.loads(quick_files.read(_folder_file(state, folder)))
    except (EOFError, ValueError, TypeError):
        return None
    return str(workspace) if file_stamps.are_unchanged(stamps) else None


def _folder_file(state: str, folder: str) -> str:
    return f"{state}/hooks/{short_hash(folder)}.workspace"


def _write(path: str, data: bytes) -> None:
    """Never raises an error, since the workspace can be worked out again."""
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
            stream.write(data)
    except OSError:
        return
