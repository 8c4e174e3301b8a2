"""Finds the files that instruct coding agents, and works out which agent loads which by itself."""

import os
import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass

from cm_core.formats.repository.files import Files
from cm_core.model.hook_names import CLAUDE_CODE, CODEX
from cm_core.text.markdown import header, structure

# CLAUDE.local.md is missing on purpose: it is one person's, and notes can be synced to a team.
_FOR_CLAUDE_CODE = re.compile(r"(.*/)?CLAUDE\.md|\.claude/rules/.+\.md")
_FOR_CODEX = re.compile(r"(.*/)?AGENTS\.md")
_FOR_OTHERS = re.compile(
    r"(?i)\.(cursor|windsurf|cline)rules|\.cursor/rules/.+\.mdc?|(\.github/|docs/)?(claude|agents|gemini)\.md"
    r"|\.github/(copilot-instructions|instructions/.+\.instructions)\.md"
)
# Where one of these exists, Claude Code does not fall back on AGENTS.md.
_INSTEAD_OF_AGENTS_FILE = ("CLAUDE.md", ".claude/CLAUDE.md")
_PERSONAL_FILE = "CLAUDE.local.md"
_IMPORT = re.compile(r"(?<!\S)@(\S+?)[.,;:!?)]*(?!\S)")
_PROSE = re.compile(r"(?i).*\.(md|mdc|markdown|rst|txt)|(.*/)?[^./]+|\.\w+rules")
_MOST_IMPORT_HOPS = 5
_MOST_FILES = 30


@dataclass(frozen=True)
class Instructions:
    """One text, which several files may have."""

    paths: list[str]
    text: str
    loaded_by: tuple[str, ...]


def find(files: Files) -> list[Instructions]:
    clients_by_path = _clients_by_path(files)
    paths_by_text = defaultdict(list)
    for path in list(clients_by_path)[:_MOST_FILES]:
        paths_by_text[_text_of(files, path)].append(path)
    all_instructions = []
    for text, paths in paths_by_text.items():
        clients = set().union(*(clients_by_path[path] for path in paths))
        if _says_something(text):
            all_instructions.append(Instructions(paths, text, tuple(sorted(clients))))
    return all_instructions


def _clients_by_path(files: Files) -> dict[str, set[str]]:
    """Each instruction file, and each file that one of Claude Code's imports, with the agents that load it."""
    clients_by_path: dict[str, set[str]] = defaultdict(set)
    for path in [*files.paths, *files.links]:
        clients = _clients_of(files, path)
        target = _real_path(files, path) if clients is not None else None
        if target and clients is not None:
            clients_by_path[target] |= clients
    importing = [path for path, clients in clients_by_path.items() if CLAUDE_CODE in clients]
    if (files.root / _PERSONAL_FILE).is_file():
        importing.append(_PERSONAL_FILE)
    for _ in range(_MOST_IMPORT_HOPS):
        imported = []
        for path in importing:
            imported += [other for other in _imports_in(files, path) if CLAUDE_CODE not in clients_by_path[other]]
        for path in imported:
            clients_by_path[path].add(CLAUDE_CODE)
        importing = sorted(set(imported))
    return clients_by_path


def _clients_of(files: Files, path: str) -> set[str] | None:
    """Returns None if this is no instruction file."""
    if _FOR_CLAUDE_CODE.fullmatch(path):
        return {CLAUDE_CODE}
    if _FOR_CODEX.fullmatch(path):
        folders = [files.root, (files.root / path).parent]
        for folder in folders:
            if any((folder / name).exists() for name in _INSTEAD_OF_AGENTS_FILE):
                return {CODEX}
        return {CODEX, CLAUDE_CODE}
    return set() if _FOR_OTHERS.fullmatch(path) else None


def _imports_in(files: Files, path: str) -> list[str]:
    """The texts within the repository that a file imports with `@path`. Within code, that imports nothing."""
    imported = []
    for name in _IMPORT.findall(structure.prose_only(files.read(path))):
        target = _real_path(files, posixpath.join(posixpath.dirname(path), name))
        if target and _PROSE.fullmatch(target) and target != _PERSONAL_FILE:
            imported.append(target)
    return imported


def _real_path(files: Files, path: str) -> str | None:
    """Follows symbolic links. Returns None unless they end at one of the repository's files that may be read."""
    target = os.path.relpath(os.path.realpath(files.root / path), files.root)
    return target if target in files.readable_paths else None


def _text_of(files: Files, path: str) -> str:
    """The file's text. A header that limits it to some paths becomes a sentence."""
    text = files.read(path)
    head = header.read(text)
    body = text[head.body :].strip()
    scope = head.values.get("paths") or head.values.get("globs") or head.values.get("applyTo")
    if isinstance(scope, list):
        scope = ", ".join(str(pattern) for pattern in scope)
    return f"For `{scope}`:\n\n{body}" if scope and body else body


def _says_something(text: str) -> bool:
    """Many a CLAUDE.md only imports AGENTS.md."""
    return any(not re.fullmatch(r"\s*(#.*|@\S+)?\s*", line) for line in text.splitlines())
