"""Finds the notes that a backup lacks, because their present text is in no commit."""

import os
from collections.abc import Collection, Iterator

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store import files, scan
from cm_core.store.git import hand_edits, repository
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

_MOST_PATHS_IN_A_WARNING = 20
# The reasons, as they are worded in a warning.
_UNCOMMITTED = "what is not committed (see cm status)"
_HIDDEN = f"what {scan.IGNORE_FILE} hides"
_UNREADABLE = "what cannot be read"


def find(workspace: Workspace, uncommitted: Collection[str]) -> dict[str, list[str]]:
    """The paths that a backup lacks, by the reason. `uncommitted` are those that could not be committed."""
    by_reason = {_UNCOMMITTED: list(uncommitted), _HIDDEN: [], _UNREADABLE: []}
    committed = hand_edits.committed(workspace)
    listing = scan.everything(workspace)
    is_hidden = scan.ignore_rule(workspace)
    by_reason[_UNREADABLE] += listing.unread
    for path in sorted(set(_notes_on_disk(workspace)).difference(uncommitted)):
        if path in listing.stamps:
            continue
        if path in committed and _is_unchanged(workspace, path, committed[path]):
            continue
        if is_hidden(path) or any(is_hidden(folder) for folder in _folders_above(path)):
            by_reason[_HIDDEN].append(path)
        else:
            by_reason[_UNREADABLE].append(path)
    return {reason: paths for reason, paths in by_reason.items() if paths}


def warnings(workspace: Workspace, by_reason: dict[str, list[str]]) -> list[Notice]:
    """A warning for each reason in the result of `find`."""
    notices = []
    for reason, paths in by_reason.items():
        shown = paths[:_MOST_PATHS_IN_A_WARNING]
        names = ", ".join(encoding.clean(str(workspace.locate(path))) for path in shown)
        more = f", and {len(paths) - len(shown):,} more" if len(paths) > len(shown) else ""
        notices.append(Notice(Code.BACKUP_LACKS_FILES, what=reason, paths=names, more=more))
    return notices


def _folders_above(path: str) -> list[str]:
    """For `a/b/c.md`, that is `a/` and `a/b/`."""
    return [path[: position + 1] for position, character in enumerate(path) if character == "/"]


def _notes_on_disk(workspace: Workspace) -> Iterator[str]:
    """The paths of all notes, including those that a scan leaves out."""
    for prefix, root in workspace.roots().items():
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            relative_folder = f"{folder}/".removeprefix(f"{root}/")
            for name in names:
                if scan.is_note(name) and not name.startswith(".") and scan.stamp_of(f"{folder}/{name}"):
                    yield workspace.preferred_spelling(prefix + relative_folder + name)


def _is_unchanged(workspace: Workspace, path: str, committed_blob: str) -> bool:
    try:
        return repository.object_name(files.read(workspace.locate(path))) == committed_blob
    except OSError:
        return False
