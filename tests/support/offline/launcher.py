"""Writes the script that starts a real client with no network but the scripted model."""

import os
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from support.locations import ROOT

# Each run has a network of its own, so any port is free.
PORT = 8471
# It has the settings of pip and uv. Read now, since each test gets another HOME.
_DEVELOPERS_HOME = str(Path.home())


@cache
def build_environment_of_hooks():
    """A checkout's hooks run in an environment of their own. They would build it on first use, but have no network."""
    variables = os.environ | {"HOME": _DEVELOPERS_HOME, "CM_STANDBY": "off"}
    done = subprocess.run([ROOT / "scripts/cm", "--version"], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def write_launcher(file, program, model_socket):
    """Writes a script that starts the program with no network but the model."""
    start = Path(__file__).with_name("start.py")
    command = [*_without_network(), sys.executable, "-I", "-S", start, model_socket, PORT, program]
    file.parent.mkdir(exist_ok=True)
    file.write_text(f'#!/bin/sh\nexec {shlex.join(str(word) for word in command)} "$@"\n')
    file.chmod(0o755)
    return file


def _without_network():
    """The start of a command that runs in a new network namespace. Skips the test where none can be made."""
    unshare = shutil.which("unshare")
    if not unshare:
        pytest.skip("unshare is not installed")
    command = [unshare, "--net"]
    if os.geteuid() != 0:
        command += ["--user", "--map-current-user", "--keep-caps"]
    if subprocess.run([*command, "true"], capture_output=True).returncode:
        pytest.skip("This user cannot make a network namespace")
    return command
