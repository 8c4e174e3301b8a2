"""Says which notes repeat a text that a coding agent has loaded by itself, so that no hook injects them.

Such notes are made from instruction files, such as CLAUDE.md, and from Claude Code's auto memory.
`ops/agent/loadable_notes.py` lists them. This module imports nothing that takes time, since tool hooks use it.
"""

import marshal
import os

from cm_core.config.quick_paths import short_hash
from cm_core.model.hook_names import GLOBAL
from cm_core.store import quick_files


def loaded_ids(state: str, workspace: str, client: str, transcript: str = "", subagent: str = "") -> set[str]:
    """Returns the ids of the notes, of this workspace and of `global`, whose text the client has in its context.

    `transcript` is the session's, even in a hook for a subagent, which has not seen the files that were opened there.
    """
    loaded: set[str] = set()
    files_by_id: dict[str, str] = {}
    for name in {workspace, GLOBAL}:
        ids_by_client, topics = _load(state, name)
        loaded.update(ids_by_client.get(client, []))
        files_by_id |= topics
    if files_by_id and not subagent:
        from cm_core.formats.histories import opened_files

        opened = opened_files.among(transcript, list(files_by_id.values()))
        loaded.update(note_id for note_id, file in files_by_id.items() if file in opened)
    return loaded


def save(state: str, workspace: str, ids_by_client: dict[str, list[str]], files_by_id: dict[str, str]) -> None:
    """Records the notes that each client always loads, and those that count once their file has been opened."""
    if _load(state, workspace) == (ids_by_client, files_by_id):
        return
    quick_files.replace(_file(state, workspace), marshal.dumps((ids_by_client, files_by_id)))


def discard(state: str, workspace: str) -> None:
    """Deletes the record, since a file's name can be part of what is to be forgotten."""
    try:
        os.unlink(_file(state, workspace))
    except FileNotFoundError:
        return


def _load(state: str, workspace: str) -> tuple[dict[str, list[str]], dict[str, str]]:
    try:
        ids_by_client, files_by_id = marshal.loads(quick_files.read(_file(state, workspace)))
        return dict(ids_by_client), dict(files_by_id)
    except (EOFError, ValueError, TypeError):
        return {}, {}


def _file(state: str, workspace: str) -> str:
    return f"{state}/loadable/{short_hash(workspace)}"
