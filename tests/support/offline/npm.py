"""Installs programs from npm into the tests' cache."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.locations import CACHE

# Read now, since each test gets another HOME.
_NPM_SETTINGS = Path.home() / ".npmrc"


def from_npm(package, program):
    """The path of a program of this package, which is given with its version. Skips the test if it cannot be had."""
    folder = CACHE / "npm" / package.replace("/", "-")
    folder.mkdir(parents=True, exist_ok=True)
    finished = folder / "installed"
    with open(folder / "lock", "w") as lock:
        # Another worker may be installing it.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists():
            _install(package, folder)
            finished.touch()
    return folder / "node_modules/.bin" / program


def _install(package, folder):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    options = ["--prefix", folder, "--cache", CACHE / "npm/cache", "--userconfig", _NPM_SETTINGS]
    done = subprocess.run(["npm", "install", *options, "--no-audit", "--no-fund", package], capture_output=True)
    if done.returncode:
        # A skipped test would let CI pass without it.
        assert not os.environ.get("CI"), done.stderr.decode()
        pytest.skip(f"{package} does not install here")
