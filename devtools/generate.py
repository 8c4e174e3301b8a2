"""Writes every file that follows from the declared operations and commands. `scripts/generate` runs it."""

import importlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import cm_core
from devtools import command_files, memory_files
from devtools.source import ROOT

Generator = Callable[[], dict[Path, str]]


def main() -> None:
    try:
        for generator in generators():
            _write(generator())
    except ValueError as error:
        sys.exit(str(error))
    for script in command_files.orphaned_scripts():
        script.unlink()
        print("Removed", script.relative_to(ROOT))


def generators() -> Iterator[Generator]:
    """In an order in which each needs only the files of those before it."""
    yield memory_files.files
    yield command_files.files

    # These need `Memory` and the command line as they have just been written.
    importlib.reload(cm_core)
    from devtools import references, surface

    yield references.files
    yield surface.files


def _write(files: dict[Path, str]) -> None:
    for file, text in files.items():
        if file.exists() and file.read_text(encoding="utf-8") == text:
            continue
        file.write_text(text, encoding="utf-8")
        if text.startswith("#!"):
            file.chmod(0o755)
        print("Wrote", file.relative_to(ROOT))


if __name__ == "__main__":
    main()
