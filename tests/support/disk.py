"""Writes files, and looks at what is on disk."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support.locations import DATA, ROOT, bytecode_of


def folder_of(memory):
    """The workspace's folder. This creates it if need be, and commits hand edits."""
    return Path(memory.init().path)


def write(file, content):
    """Writes text or bytes exactly as given, and returns the file."""
    if isinstance(content, str):
        content = content.encode()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


def contents(folder):
    """The bytes of every file below the folder, by relative path."""
    by_path = {}
    for path in folder.rglob("*"):
        # The daemon may remove a file at any moment.
        with suppress(FileNotFoundError):
            if path.is_file():
                by_path[path.relative_to(folder)] = path.read_bytes()
    return by_path


def holders_of(text, *folders):
    """The files that have this text in their bytes or name, and the git repositories that have it in any object."""
    holders = []
    for folder in folders:
        for path in folder.rglob("*"):
            if _is_file_with(text, path) or _is_object_store_with(text, path):
                holders.append(path)
    return holders


def data(name):
    """The folder of a data set. Skips the test if that is not there."""
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not in CM_TEST_DATA")
    return DATA / name


def _is_file_with(text, path):
    try:
        return path.is_file() and (text.encode() in path.read_bytes() or text.lower() in path.name.lower())
    except FileNotFoundError:
        # The daemon has just removed it.
        return False


def _is_object_store_with(text, path):
    if path.name != "objects" or not (path.parent / "HEAD").exists():
        return False
    # The work tree that it names may be gone, such as the vault of an earlier test.
    command = ["git", "--work-tree=/", "--git-dir", path.parent, "cat-file", "--batch-all-objects", "--batch"]
    return text.encode() in subprocess.run(command, check=True, capture_output=True).stdout


def copy_code(target, names=("cm_core", "sql", "store_template")):
    """Copies these folders with their compiled files, which saves seconds. Python compiles what the test changes."""
    for name in names:
        shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        if bytecode_of(ROOT / name).exists():
            # The names with a number at the end are those that another process is still writing.
            unfinished = shutil.ignore_patterns("*.pyc.*")
            shutil.copytree(bytecode_of(ROOT / name), bytecode_of(target / name), ignore=unfinished)
    return target
