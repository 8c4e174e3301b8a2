"""Finds the files that an ingest is to read."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from cm_core.formats import folders, vaults
from cm_core.model.errors import BadInput
from cm_core.ops.caller import Caller
from cm_core.ops.exchange.generated_notes import Run
from cm_core.store.workspace import Workspace, is_memory_file

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def locate_all(caller: Caller, paths: Paths) -> list[Path]:
    """The absolute paths. At least one of them must exist."""
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    located = [caller.locate(path) for path in paths]
    if not located:
        raise BadInput("Name a file or a folder.")
    if not any(os.path.exists(path) for path in located):
        raise BadInput(f"{located[0]} does not exist.")
    return located


def files_to_read(caller: Caller, run: Run, paths: Sequence[Path]) -> list[Path]:
    """The named files and the files in the named folders, each once. Those that are refused are listed as skipped."""
    files = []
    for path in paths:
        candidates = folders.walk(path) if path.is_dir() else [(path, None)]
        for file, refusal_by_walk in candidates:
            refusal = _refusal(file, refusal_by_walk, run.workspace)
            if not refusal and file != path:
                refusal = vaults.reason_to_leave_out(file, path)
            if refusal:
                run.skip(file, refusal)
            else:
                files.append(file)
    return list(dict.fromkeys(files))


def _refusal(file: Path, refusal_by_walk: str | None, workspace: Workspace) -> str | None:
    """Why the file is not read, or None if it is."""
    if file.suffix == ".md" and (is_memory_file(workspace.home, file) or file.is_relative_to(workspace.notes_path)):
        return "It is a note of this memory already."
    if refusal_by_walk:
        return refusal_by_walk
    if not file.is_file():
        return "It is no regular file." if os.path.lexists(file) else "It does not exist."
    if folders.holds_keys(file):
        return folders.HOLDS_KEYS
    return None
