"""Decides what a change in the file system means for one mirror."""

import time

from cm_core.config import spellings
from cm_core.daemon.indexer.mirror import Mirror
from cm_core.store import dialogue, scan


def is_own_log(path: str) -> bool:
    """Whether it is one of the logs to which every search appends. They concern no mirror."""
    folder, _, name = path.rpartition("/")
    return folder.endswith("/.cm") and name.endswith(".jsonl")


def pass_to(mirror: Mirror, path: str, is_folder: bool) -> None:
    """`path` is absolute. For a folder, anything below it may have changed."""
    if mirror.has_messages:
        _pass_to_messages(mirror, path, is_folder)
        return
    for prefix, root in mirror.workspace.roots().items():
        _pass_to_notes(mirror, prefix, str(root), path, is_folder)


def _pass_to_notes(mirror: Mirror, prefix: str, root: str, path: str, is_folder: bool) -> None:
    if is_folder and spellings.below(path, f"{root}/") is not None:
        mirror.reconcile(None)
        return
    # A Mac reports a folder as the disk spells it, which may not be how the user has typed it.
    below_root = spellings.below(root, path)
    if below_root is None:
        return
    inner_path = prefix + below_root
    if scan.is_hidden(inner_path):
        if below_root == scan.IGNORE_FILE:
            mirror.reconcile(None)
        return
    may_hold_notes = is_folder and not inner_path.startswith(dialogue.FOLDER)
    if may_hold_notes or scan.is_managed(inner_path):
        mirror.edited_at = time.monotonic()
        affects_other_files = is_folder or inner_path == scan.IGNORE_FILE
        mirror.reconcile(None if affects_other_files else [inner_path])


def _pass_to_messages(mirror: Mirror, path: str, is_folder: bool) -> None:
    root = f"{dialogue.root(mirror.workspace)}/"
    inner_path = path.removeprefix(root)
    # Messages and steps lie in folders that are named for their year.
    is_in_a_year = path.startswith(root) and inner_path.removeprefix(f"{dialogue.STEPS}/")[:1].isdigit()
    if is_folder and (is_in_a_year or inner_path == dialogue.STEPS or root.startswith(f"{path}/")):
        mirror.edited_at = time.monotonic()
        mirror.reconcile(None)
    elif is_in_a_year and path.endswith(".jsonl"):
        file_name = inner_path.rpartition("/")[2]
        conversation_stem = file_name.partition(".")[0]
        mirror.edited_at = time.monotonic()
        mirror.reconcile([conversation_stem])
