"""Walks a folder of the user's as git would, and keeps away from files that hold keys."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from pathspec import GitIgnoreSpec

from cm_core.text import encoding, gitignore

HOLDS_KEYS = "Files of this name hold keys or passwords, and are never read."
_KEY_FILE = re.compile(
    r"(?i)\.env(?:[.-].*|rc)?|.*\.(?:env|pem|key|p12|pfx|p8|jks|keystore|kdbx|ppk|tfvars|tfstate)"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)\w*|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)"
    r"|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini))?"
)
_PACKAGE_FOLDERS = ("node_modules", "__pycache__", "site-packages")

# The patterns of each .gitignore with the folder that it is in, from the outermost to the innermost.
Rules = list[tuple[Path, GitIgnoreSpec]]


def holds_keys(file: PurePath) -> bool:
    return bool(_KEY_FILE.fullmatch(file.name))


def walk(root: Path, *, hidden: bool = False, gitignore: bool = True) -> Iterator[tuple[Path, str | None]]:
    """Yields each file in order with None, and each file or folder that is left out with the reason."""
    rules = _rules_above(root)
    if _is_ignored(root, rules):
        # Whoever names an ignored folder wants it read.
        rules = []
    stack = [(root, rules)]
    while stack:
        folder, outer_rules = stack.pop()
        rules = outer_rules + _rules_in(folder) if gitignore else []
        try:
            entries = sorted(folder / name for name in os.listdir(folder) if name != ".git")
        except OSError as error:
            yield folder, f"This folder cannot be read: {error.strerror}."
            continue
        subfolders = []
        for entry in entries:
            why_left_out = _reason_to_leave_out(entry, rules, hidden)
            if why_left_out or not entry.is_dir():
                yield entry, why_left_out
            else:
                subfolders.append((entry, rules))
        stack.extend(reversed(subfolders))


def _reason_to_leave_out(entry: Path, rules: Rules, includes_hidden: bool) -> str | None:
    if entry.is_symlink():
        return "This symbolic link is not followed."
    if not entry.is_dir() and holds_keys(entry):
        return HOLDS_KEYS
    is_office_lock_file = entry.name.startswith("~$")
    if is_office_lock_file or (entry.name.startswith(".") and not includes_hidden):
        return "It is hidden."
    if entry.name in _PACKAGE_FOLDERS or os.path.exists(entry / "pyvenv.cfg"):
        return "It holds installed packages."
    if _is_ignored(entry, rules):
        return ".gitignore leaves it out."
    if not entry.is_dir() and not entry.is_file():
        return "It is no regular file."
    return None


def _is_ignored(entry: Path, rules: Rules) -> bool:
    """The innermost .gitignore that has a pattern for the entry decides."""
    for folder, spec in reversed(rules):
        path = entry.relative_to(folder).as_posix()
        if entry.is_dir():
            path += "/"
        is_matched = spec.check_file(path).include
        if is_matched is not None:
            return is_matched
    return False


def _rules_above(root: Path) -> Rules:
    """The rules of the folders above this one, up to the top of its repository. Outside a repository there are none."""
    folders = [root, *root.parents]
    for levels_up, top in enumerate(folders):
        if (top / ".git").exists():
            rules = []
            for folder in reversed(folders[1 : levels_up + 1]):
                rules += _rules_in(folder)
            return rules
    return []


def _rules_in(folder: Path) -> Rules:
    files = [file for file in (folder / ".git/info/exclude", folder / ".gitignore") if os.path.isfile(file)]
    text = "\n".join(encoding.text_of(file.read_bytes()) for file in files)
    return [(folder, gitignore.spec(text))] if text else []
