"""Lists the notes whose source a coding agent may load by itself, for `store/local/work/loaded_notes.py`."""

import os
from collections import defaultdict
from contextlib import suppress

from cm_core.model.hook_names import CLAUDE_CODE, CODEX
from cm_core.model.note import Note
from cm_core.ops.reader import Reader
from cm_core.store.local.work import loaded_notes

# Version 0.1.0 quoted these files in the note on a repository's conventions, each under its name.
_CLIENT_BY_HEADING = {"\n## CLAUDE.md\n": CLAUDE_CODE, "\n## AGENTS.md\n": CODEX}


def record(reader: Reader) -> None:
    """Call this whenever notes may have changed, before a hook chooses what to say."""
    files_by_id = {note.id: note.source or "" for note in reader.marked("followed")}
    ids_by_client = defaultdict(list)
    for client, note in reader.marked_as("loaded_by:"):
        # On a machine that lacks the file, the note is all that there is.
        if note.id not in files_by_id or os.path.exists(files_by_id[note.id]):
            ids_by_client[client].append(note.id)
    for client, note in _from_first_release(reader):
        ids_by_client[client].append(note.id)
    with suppress(OSError):
        loaded_notes.save(str(reader.workspace.home.state), reader.workspace.name, dict(ids_by_client), files_by_id)


def _from_first_release(reader: Reader) -> list[tuple[str, Note]]:
    """Finds such notes among those of version 0.1.0, whose headers do not say who loads their source."""
    loadable = []
    conventions = [note for note in reader.marked("type:convention") if "curated" in note.tags]
    for note in reader.read(note for note in conventions if note.title.endswith(": conventions")):
        for heading, client in _CLIENT_BY_HEADING.items():
            if heading in f"\n{note.content}":
                loadable.append((client, note))
    for note in reader.marked("name:memory"):
        if note.path.endswith("/memory/MEMORY.md"):
            loadable.append((CLAUDE_CODE, note))
    return loadable
