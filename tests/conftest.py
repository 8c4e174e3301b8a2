import os

import pytest
from hypothesis import settings
from support import temporary_place
from support.machines import two_machines

from cm_core import Memory

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def place(monkeypatch):
    """Every test has a home of its own, whether it asks for one or not."""
    for name in list(os.environ):
        if name.startswith(("CM_", "GIT_", "XDG_", "CLAUDE_")):
            monkeypatch.delenv(name)
    with temporary_place() as own:
        yield own.enter(monkeypatch)


@pytest.fixture
def memory(place):
    return Memory("project")


@pytest.fixture(scope="session")
def running():
    with temporary_place() as shared:
        shared.configure("[daemon]\ncommit_after_seconds = 0.5\n")
        yield shared


@pytest.fixture
def live(place, running, monkeypatch):
    """A new workspace in a home whose daemon many tests share. They leave its `global` empty."""
    running.enter(monkeypatch)
    monkeypatch.setenv("CM_WORKSPACE", f"w{os.urandom(4).hex()}")
    memory = Memory()
    started = memory.start_daemon()
    assert started.postgres == "ready"
    assert started.embedder == "ready"
    return memory


@pytest.fixture
def machines(place, monkeypatch):
    with two_machines(place, monkeypatch) as pair:
        yield pair
