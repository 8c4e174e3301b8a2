"""Copies of this checkout's code, which a test can change."""

import shutil

from support.locations import ROOT, bytecode_of


def copy_code(target, names=("cm_core", "sql", "store_template")):
    """Copies these folders with their compiled files, which saves seconds. Python compiles what the test changes."""
    for name in names:
        shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        if bytecode_of(ROOT / name).exists():
            # The names with a number at the end are those that another process is still writing.
            unfinished = shutil.ignore_patterns("*.pyc.*")
            shutil.copytree(bytecode_of(ROOT / name), bytecode_of(target / name), ignore=unfinished)
    return target
