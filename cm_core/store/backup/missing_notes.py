"""Finds the notes that a backup lacks, because their present text is in no commit."""

import os
from collections.abc import Collection, Iterator

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store import files, scan
from cm_core.store.git import hand_edits, repository
from cm_core.store.workspace import Workspace
from cm_core.text import encoding

_NAMED = 20
_UNCOMMITTED = "what is not committed (see cm status)"
_HIDDEN = f"what {scan.IGNORE_FILE} hides"
_UNREADABLE = "what cannot be read"


def find(workspace: Workspace, uncommitted: Collection[str]) -> dict[str, list[str]]:
    """The paths, by the reason."""
    gaps = {_UNCOMMITTED: list(uncommitted), _HIDDEN: [], _UNREADABLE: []}
    packed = hand_edits.committed(workspace)
    listing = scan.everything(workspace)
    is_hidden = scan.ignore_rule(workspace)
    gaps[_UNREADABLE] += listing.unread
    for path in sorted(set(_notes_on_disk(workspace)).difference(uncommitted)):
        if path in listing.stamps:
            continue
        if path not in packed or not _is_unchanged(workspace, path, packed[path]):
            folders = [path[: end + 1] for end, character in enumerate(path) if character == "/"]
            gaps[_HIDDEN if any(map(is_hidden, [path, *folders])) else _UNREADABLE].append(path)
    return {why: paths for why, paths in gaps.items() if paths}


def warnings(workspace: Workspace, gaps: dict[str, list[str]]) -> list[Notice]:
    said = []
    for why, paths in gaps.items():
        named = ", ".join(encoding.clean(str(workspace.locate(path))) for path in paths[:_NAMED])
        more = f", and {len(paths) - _NAMED:,} more" if len(paths) > _NAMED else ""
        said.append(Notice(Code.BACKUP_LACKS_FILES, what=why, paths=named, more=more))
    return said


def _notes_on_disk(workspace: Workspace) -> Iterator[str]:
    for prefix, root in workspace.roots().items():
        for folder, inner, names in os.walk(root):
            inner[:] = [name for name in inner if not name.startswith(".")]
            below = f"{folder}/".removeprefix(f"{root}/")
            for name in names:
                if scan.is_note(name) and not name.startswith(".") and scan.stamp_of(f"{folder}/{name}"):
                    yield prefix + below + name


def _is_unchanged(workspace: Workspace, path: str, committed: str) -> bool:
    try:
        return repository.object_name(files.read(workspace.locate(path))) == committed
    except OSError:
        return False
