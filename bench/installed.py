"""This checkout as users have it: installed by pip, with bytecode, in a virtual environment of its own."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bench.checkouts import ROOT


class Run(NamedTuple):
    milliseconds: float
    output: str


@dataclass(frozen=True)
class Installed:
    folder: Path

    @property
    def python(self) -> str:
        return str(self.folder / "bin/python")

    @property
    def cm(self) -> list[str]:
        return [str(self.folder / "bin/cm")]

    @property
    def launcher(self) -> list[str]:
        """`scripts/cm`, as the plugin runs it. It is a start of Python more."""
        (script,) = self.folder.glob("lib/*/site-packages/cm_core/bundled/scripts/cm")
        return [self.python, str(script)]

    def install(self) -> None:
        """Installs the checkout as it is now. The dependencies stay from an earlier run."""
        if not Path(self.python).exists():
            subprocess.run([sys.executable, "-m", "venv", self.folder], check=True)
        # Pip always installs a folder anew.
        command = [self.python, "-m", "pip", "install", "-qq", "-c", "constraints.txt", "."]
        subprocess.run(command, cwd=ROOT, env=variables(), check=True)


def variables() -> dict[str, str]:
    """This process's variables, without those that would make Python use other code or no bytecode."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def timed(command: list[str], *, event: Mapping[str, object] | None = None, env: dict[str, str] | None = None) -> Run:
    """Runs a command as a new process. `event` is a hook's input, and `env` is added to the variables."""
    given = json.dumps(event) if event else ""
    environment = variables() | (env or {})
    began = time.perf_counter()
    done = subprocess.run(command, env=environment, input=given, check=True, capture_output=True, text=True)
    return Run(1000 * (time.perf_counter() - began), done.stdout)
