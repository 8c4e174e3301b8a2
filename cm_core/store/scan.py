"""Finds the files of a workspace that count: the notes, and our own files beside them."""

import json
import os
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.health import Problem
from cm_core.store import files
from cm_core.store.workspace import SETTINGS, TOMBSTONES, VAULT, Workspace
from cm_core.text import encoding

IGNORE_FILE = ".cmignore"
_OWN_FILES = (SETTINGS, IGNORE_FILE, ".gitignore")
_OWN_FOLDERS = ("relations/", "forgotten/", "eval/")


@dataclass
class Listing:
    """`unread` are folders that could not be listed. What was in them is not known to be gone."""

    stamps: dict[str, str] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def is_note(path: str) -> bool:
    return path[-3:].lower() == ".md"


def is_hidden(path: str) -> bool:
    return "/." in "/" + path.removeprefix(VAULT) and path not in _OWN_FILES


def is_needed_everywhere(path: str) -> bool:
    return path in _OWN_FILES or path.startswith(TOMBSTONES)


def is_managed(path: str) -> bool:
    if is_hidden(path):
        return False
    if is_note(path):
        return True
    is_view = path.endswith((".base", ".canvas")) and not path.startswith(VAULT)
    return is_view or path in _OWN_FILES or (path.startswith(_OWN_FOLDERS) and not path.endswith(("~", ".tmp")))


def stamp(found: os.stat_result) -> str:
    return f"{found.st_mtime_ns}:{found.st_ctime_ns}:{found.st_size}:{found.st_ino}"


def everything(workspace: Workspace) -> Listing:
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
            path = prefix + entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_hidden(path) or is_ignored(path + "/" if is_folder else path):
                continue
            if problem := _obstacle(workspace, entry):
                listing.problems.append(Problem(encoding.clean(entry.path), None, problem))
            elif is_folder:
                folders.append((entry.path, path + "/"))
            elif is_managed(path) and (found := stamp_of(entry.path)):
                listing.stamps[path] = found
    return listing


def only(workspace: Workspace, paths: Iterable[str]) -> Listing:
    """Those of the paths that `everything` would find."""
    is_ignored = ignore_rule(workspace)
    candidates = (path for path in paths if is_managed(path) and not is_ignored(path) and is_direct(workspace, path))
    return Listing({path: found for path in candidates if (found := stamp_of(workspace.locate(path)))})


def stamp_of(file: Path | str) -> str | None:
    """None unless it is a plain file."""
    try:
        found = os.lstat(file)
    except OSError:
        return None
    return stamp(found) if stat.S_ISREG(found.st_mode) else None


def is_direct(workspace: Workspace, path: str) -> bool:
    """Whether the path stays inside the workspace, with no symbolic link on the way."""
    root = workspace.roots().get(VAULT if path.startswith(VAULT) else "")
    if root is None or encoding.clean(path) != path:
        return False
    return os.path.realpath(workspace.locate(path)) == f"{os.path.realpath(root)}/{path.removeprefix(VAULT)}"


def template_folders(workspace: Workspace) -> tuple[str, ...]:
    """Obsidian's template folder, the Templater plugin's, and Obsidian's excluded files, as absolute prefixes."""
    folders = []
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        excluded = json.loads((workspace.notes_path / ".obsidian" / "app.json").read_bytes())["userIgnoreFilters"]
        # One between slashes is a pattern.
        folders += [f"{workspace.notes_path}/{each}" for each in excluded if each and not each.startswith("/")]
    for name, key in (("templates.json", "folder"), ("plugins/templater-obsidian/data.json", "templates_folder")):
        try:
            if folder := json.loads((workspace.notes_path / ".obsidian" / name).read_bytes())[key].strip("/"):
                folders.append(f"{workspace.notes_path}/{folder}/")
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            continue
    return tuple(folders)


def ignore_rule(workspace: Workspace) -> Callable[[str], bool]:
    """An attached vault follows the `.cmignore` in it, and the one among our own files."""
    sources = [files.read(root / IGNORE_FILE) for root in workspace.roots().values() if stamp_of(root / IGNORE_FILE)]
    if not any(sources):
        return lambda path: False
    from cm_core.text import gitignore

    spec = gitignore.spec("\n".join(encoding.text_of(data or b"") for data in sources))
    return lambda path: (is_note(path) or path[-1] == "/") and spec.match_file(path.removeprefix(VAULT))


def _obstacle(workspace: Workspace, entry: os.DirEntry[str]) -> Notice | None:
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
