"""Runs version 0.1.0, taken from this repository's history, in the test's home."""

import subprocess

import pytest

from support import ROOT

COMMIT = "c01a1a68447b1ab5c2edc4fa94512afde1b8214c"


def installed(folder):
    """The variables that make `support.run` use it. Its files are younger than ours, as after a later install."""
    parts = ["cm_core", "sql", "store_template"]
    packed = subprocess.run(["git", "archive", COMMIT, *parts], cwd=ROOT, capture_output=True)
    if packed.returncode:
        pytest.skip("This checkout lacks the history of the first release")
    target = folder / "first-release"
    target.mkdir()
    subprocess.run(["tar", "-xm"], input=packed.stdout, cwd=target, check=True)
    return {"PYTHONPATH": str(target)}
