"""Runs version 0.1.0, taken from this repository's history, in the test's home."""

import os
import shutil
import subprocess
import tempfile
from datetime import datetime
from pathlib import Path

import pytest

from support.locations import CACHE, ROOT

COMMIT = "c01a1a68447b1ab5c2edc4fa94512afde1b8214c"
_FAR_FUTURE = datetime(2100, 1, 1).timestamp()


def installed():
    """The variables that make `support.run` use it. Its files are younger than ours, as after a later install."""
    # In the cache, so that it is compiled only once.
    folder = CACHE / f"first-release-{COMMIT}"
    if not folder.exists():
        _unpack(folder)
    return {"PYTHONPATH": str(folder)}


def _unpack(folder):
    command = ["git", "archive", COMMIT, "cm_core", "sql", "store_template", "hooks", "SKILL.md"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("This checkout lacks the history of the first release")
    draft = Path(tempfile.mkdtemp(dir=CACHE))
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=draft, check=True)
    # The newest file dates a copy.
    os.utime(draft / "cm_core/version.py", (_FAR_FUTURE, _FAR_FUTURE))
    try:
        draft.rename(folder)
    except OSError:
        # Another worker was quicker.
        shutil.rmtree(draft)
