"""Lists the files of a workspace that Context Memory looks after: the notes, and our own files beside them.

A file's *stamp* is a text made from `stat`. It changes whenever the file does, so it tells which files to read again.
"""

import os
import re
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cm_core.config import spellings
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.problem import Problem
from cm_core.store import files
from cm_core.store.workspace import SETTINGS, TOMBSTONES, VAULT, Workspace
from cm_core.text import encoding

IGNORE_FILE = ".cmignore"
_OWN_FILES = (SETTINGS, IGNORE_FILE, ".gitignore")
_OWN_FOLDERS = ("relations/", "forgotten/", "eval/")
ANSWERS = "answers/"
# A person may have a folder of that name too, and their files in it are not ours.
_ANSWER = r"answers/[a-z]+-[a-z2-7]{10}\.(?:accepted|reversed|dismissed)\.[0-9a-f]{8}\.json"
ASKED = "answers/asked/"
_ASKED = r"answers/asked/[a-z]+-[a-z2-7]{10}(?:\.[0-9]+\.[0-9]+)?"

# Obsidian's tables and boards.
_VIEW_SUFFIXES = (".base", ".canvas")
_EDITOR_LEFTOVER_SUFFIXES = ("~", ".tmp")


@dataclass
class Listing:
    """What a scan has found."""

    # The stamp of each file, by path.
    stamps: dict[str, str] = field(default_factory=dict)
    # The folders that could not be listed. What was in them is not known to be gone.
    unread: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_answer(path: str) -> bool:
    """Whether the path is that of an answer of `cm review`."""
    return path.startswith(ANSWERS) and re.fullmatch(_ANSWER, path) is not None


def is_hidden(path: str) -> bool:
    """Whether a part of the path starts with a dot. Our own files never count as hidden."""
    has_dotted_part = "/." in f"/{path.removeprefix(VAULT)}"
    return has_dotted_part and path not in _OWN_FILES


def is_needed_everywhere(path: str) -> bool:
    """Whether every clone of the workspace must have this file: the settings, the ignore files and the tombstones."""
    return path in _OWN_FILES or path.startswith(TOMBSTONES)


def is_managed(path: str) -> bool:
    """Whether a file of this name is one that we catalog and commit. `.cmignore` is not consulted."""
    if is_hidden(path):
        return False
    if is_note(path) or path in _OWN_FILES or is_answer(path):
        return True
    if path.startswith(ASKED):
        return re.fullmatch(_ASKED, path) is not None
    if path.endswith(_VIEW_SUFFIXES) and not path.startswith(VAULT):
        return True
    return path.startswith(_OWN_FOLDERS) and not path.endswith(_EDITOR_LEFTOVER_SUFFIXES)


def stamp(status: os.stat_result) -> str:
    return f"{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_size}:{status.st_ino}"


def modified_at(file_stamp: str) -> float:
    """When the file with this stamp was last modified, in seconds since 1970."""
    nanoseconds, _, _ = file_stamp.partition(":")
    return int(nanoseconds) / 1e9


def everything(workspace: Workspace) -> Listing:
    """List every managed file that is not ignored. Symbolic links are never followed."""
    listing = Listing()
    is_ignored = ignore_rule(workspace)
    folders = [(str(root), prefix) for prefix, root in workspace.roots().items()]
    while folders:
        folder, prefix = folders.pop()
        try:
            entries = list(os.scandir(folder))
        except FileNotFoundError:
            continue
        except OSError as error:
            listing.unread.append(prefix)
            listing.problems.append(Problem(folder, None, Notice(Code.FOLDER_UNREADABLE, reason=error.strerror)))
            continue
        for entry in entries:
            path = prefix + spellings.preferred(folder, entry.name)
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_hidden(path) or is_ignored(path + "/" if is_folder else path):
                continue
            if notice := _problem_with(workspace, entry):
                listing.problems.append(Problem(encoding.clean(entry.path), None, notice))
            elif is_folder:
                folders.append((entry.path, path + "/"))
            elif is_managed(path):
                file_stamp = stamp_of(entry.path)
                if file_stamp:
                    listing.stamps[path] = file_stamp
    return listing


def only(workspace: Workspace, paths: Iterable[str]) -> Listing:
    """List those of the paths that `everything` would find."""
    listing = Listing()
    is_ignored = ignore_rule(workspace)
    for path in paths:
        if not is_managed(path) or is_ignored(path) or not is_direct(workspace, path):
            continue
        if workspace.preferred_spelling(path) != path:
            continue
        if file_stamp := stamp_of(workspace.location(path)):
            listing.stamps[path] = file_stamp
    return listing


def stamp_of(file: Path | str) -> str | None:
    """A file's stamp, or None unless it is a plain file."""
    try:
        status = os.lstat(file)
    except OSError:
        return None
    return stamp(status) if stat.S_ISREG(status.st_mode) else None


def is_direct(workspace: Workspace, path: str) -> bool:
    """Whether the path stays inside the workspace, with no symbolic link on the way."""
    root = workspace.vault if path.startswith(VAULT) else workspace.path
    if root is None or encoding.clean(path) != path:
        return False
    location = str(root)
    for name in path.removeprefix(VAULT).split("/"):
        location = f"{location}/{name}"
        if name in ("", ".", "..") or os.path.islink(location):
            return False
    return True


def template_rule(workspace: Workspace) -> Callable[[str], bool]:
    """A function that tells whether an absolute path is that of a template, or of a file that Obsidian excludes."""
    from cm_core.text.markdown import vault_settings

    excluded = vault_settings.excluded(vault_settings.in_folder(workspace.notes_path))
    top = f"{workspace.notes_path}/"
    imported = f"{workspace.locate(imported_templates_folder(workspace))}/"
    return lambda path: path.startswith(imported) or (path.startswith(top) and excluded.has(path.removeprefix(top)))


def imported_templates_folder(workspace: Workspace) -> str:
    """An import leaves a vault's settings behind, and a template's header is often no YAML that could take a mark."""
    return f"{workspace.notes_folder.rstrip('/')}/_excluded/"


def ignore_rule(workspace: Workspace) -> Callable[[str], bool]:
    """A function that tells whether `.cmignore` hides a note, or a folder whose path ends in a slash.

    An attached vault follows both the `.cmignore` in it and the one among our own files.
    """
    contents = []
    for root in workspace.roots().values():
        if stamp_of(root / IGNORE_FILE):
            contents.append(files.read(root / IGNORE_FILE) or b"")
    if not any(contents):
        return lambda path: False
    from cm_core.text import gitignore

    lines = "\n".join(encoding.text_of(data) for data in contents)
    # A person cannot see how a name is spelled, and means to hide it in either spelling.
    patterns = gitignore.spec(spellings.composed(lines))

    def is_ignored(path: str) -> bool:
        can_be_ignored = is_note(path) or path.endswith("/")
        return can_be_ignored and patterns.match_file(spellings.composed(path.removeprefix(VAULT)))

    return is_ignored


def _problem_with(workspace: Workspace, entry: os.DirEntry[str]) -> Notice | None:
    """Why a folder's entry is left out, if a person should hear of it. A link within the workspace loses nothing."""
    if not entry.name.isascii() and encoding.clean(entry.name) != entry.name:
        return Notice(Code.NAME_NOT_UTF8)
    if not entry.is_symlink():
        return None
    try:
        target = Path(os.path.realpath(entry.path, strict=True))
    except OSError:
        return Notice(Code.LINK_BROKEN)
    if Path(entry.path).parent.resolve().is_relative_to(target):
        return Notice(Code.LINK_LOOPS)
    if not any(target.is_relative_to(root.resolve()) for root in workspace.roots().values()):
        return Notice(Code.LINK_LEAVES_WORKSPACE)
    return None
