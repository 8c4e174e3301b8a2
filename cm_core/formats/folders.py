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
_MADE_BY_TOOLS = ("node_modules", "__pycache__", "site-packages")

Rules = list[tuple[Path, GitIgnoreSpec]]


def holds_keys(file: PurePath) -> bool:
    return bool(_KEY_FILE.fullmatch(file.name))


def walk(root: Path, *, hidden: bool = False, gitignore: bool = True) -> Iterator[tuple[Path, str | None]]:
    """Each file in order, and each file or folder that is left out, with the reason."""
    above = [root, *root.parents]
    top = next((n for n, folder in enumerate(above) if (folder / ".git").exists()), 0)
    rules = [rule for folder in reversed(above[1 : top + 1]) for rule in _rules(folder)]
    # Whoever names an ignored folder means it.
    stack: list[tuple[Path, Rules]] = [(root, [] if _is_ignored(root, rules) else rules)]
    while stack:
        folder, rules = stack.pop()
        rules = rules + _rules(folder) if gitignore else []
        try:
            entries = sorted(folder / name for name in os.listdir(folder) if name != ".git")
        except OSError as error:
            yield folder, f"This folder cannot be read: {error.strerror}."
            continue
        below = []
        for entry in entries:
            if (why := _objection(entry, rules, hidden)) or not entry.is_dir():
                yield entry, why
            else:
                below.append((entry, rules))
        stack += reversed(below)


def _objection(entry: Path, rules: Rules, hidden: bool) -> str | None:
    if entry.is_symlink():
        return "This symbolic link is not followed."
    if not entry.is_dir() and holds_keys(entry):
        return HOLDS_KEYS
    if (entry.name.startswith(".") and not hidden) or entry.name.startswith("~$"):
        return "It is hidden."
    if entry.name in _MADE_BY_TOOLS or os.path.exists(entry / "pyvenv.cfg"):
        return "It holds installed packages."
    if _is_ignored(entry, rules):
        return ".gitignore leaves it out."
    return None if entry.is_dir() or entry.is_file() else "It is no regular file."


def _is_ignored(entry: Path, rules: Rules) -> bool:
    verdicts = (
        spec.check_file(entry.relative_to(base).as_posix() + "/" * entry.is_dir()) for base, spec in rules[::-1]
    )
    return next((verdict.include for verdict in verdicts if verdict.include is not None), False)


def _rules(folder: Path) -> Rules:
    files = [file for file in (folder / ".git/info/exclude", folder / ".gitignore") if os.path.isfile(file)]
    text = "\n".join(encoding.text_of(file.read_bytes()) for file in files)
    return [(folder, gitignore.spec(text))] if text else []
