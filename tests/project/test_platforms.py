import platform
import shutil
import sys

import pytest
from support import write

from devtools import wheels
from scripts import _environment


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")
@pytest.mark.parametrize("target", wheels.PLATFORMS)
def test_every_dependency_has_a_wheel(target):
    assert not list(wheels.wheel_problems(target))


@pytest.mark.parametrize(
    ("macos", "processor", "chosen"),
    [("15.1", "x86_64", "3.13"), ("13.6", "arm64", "3.13"), ("14.0", "arm64", "3.14"), ("", "", "3.14")],
)
def test_an_older_mac_gets_a_python_for_which_there_are_wheels(place, monkeypatch, macos, processor, chosen):
    for minor in (13, 14):
        write(place.folder / f"python3.{minor}", f"#!/bin/sh\necho 3 {minor}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(place.folder))
    monkeypatch.setattr(sys, "executable", str(place.folder / "python3.14"))
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, ("", "", ""), processor))
    assert _environment._find_python(_environment._is_older_mac()) == str(place.folder / f"python{chosen}")
