"""Reads the package's modules, and formats generated Python as the linters want it."""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).parent.parent


def import_all_modules(package: ModuleType) -> None:
    """Importing a module runs its decorators, and so declares what it has."""
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)


def formatted(file: Path, code: str) -> str:
    code = _ruff(file, code, "check", "--fix-only", "--select", "I,F401,RUF022")
    return _ruff(file, code, "format")


def _ruff(file: Path, code: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename", str(file), "-"]
    return subprocess.check_output(command, input=code, encoding="utf-8", cwd=ROOT)
