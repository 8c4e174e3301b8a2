"""The fixtures that any test can ask for. What they are made of is in `support`."""

import gc
import os

import pytest
from hypothesis import settings

# Before the import, so that a failed `assert` in there shows its values too.
pytest.register_assert_rewrite("support")

from support import temporary_place  # noqa: E402
from support.machines import join_two_machines, two_machines  # noqa: E402
from support.places import clear_users_variables  # noqa: E402
from support.real_claude import real_claude  # noqa: E402
from support.real_codex import real_codex  # noqa: E402

from cm_core import Memory  # noqa: E402

# The same examples in every run, and no limit on their time.
settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("quick")


def pytest_collection_finish():
    # What has been imported by now stays to the end, so the garbage collector need not look at it again and again.
    gc.freeze()


@pytest.fixture(autouse=True)
def place(monkeypatch, request):
    """Every test has a home of its own, whether it asks for one or not."""
    clear_users_variables(monkeypatch)
    with temporary_place() as own_place:
        if request.node.get_closest_marker("small_models"):
            own_place.use_small_models()
        yield own_place.enter(monkeypatch)


@pytest.fixture
def memory(place):
    """The workspace `project` in the test's own home. No daemon runs there until the test needs one."""
    return Memory("project")


@pytest.fixture(scope="session")
def running():
    """The home whose daemon many tests share. It has the default models."""
    with temporary_place() as shared_place:
        # The NLI model would be loaded for every test that saves an insight. Its own tests have a daemon of their own.
        shared_place.configure("[daemon]\ncommit_after_seconds = 0.5\n[fidelity]\nuse_model = false\n")
        yield shared_place


@pytest.fixture
def live(place, running, monkeypatch):
    """A new workspace in the shared home, with its daemon ready. Tests leave that home's `global` empty."""
    running.enter(monkeypatch)
    name = f"w{os.urandom(4).hex()}"
    monkeypatch.setenv("CM_WORKSPACE", name)
    memory = Memory()
    started = memory.start_daemon()
    assert started.postgres == "ready"
    assert started.embedder == "ready"
    yield memory
    # Otherwise the daemon would go on watching it and working out its topics, at the cost of later tests.
    if (running.home / name).exists():
        (running.home / name).rename(running.folder / f"finished-{name}")


@pytest.fixture(scope="session")
def joined_machines():
    """The original of which each test gets a copy as `machines`."""
    with temporary_place() as original:
        with pytest.MonkeyPatch.context() as patch:
            clear_users_variables(patch)
            join_two_machines(original.enter(patch), patch)
        yield original


@pytest.fixture
def machines(joined_machines, place, monkeypatch):
    """Two homes whose workspaces `project` sync through one remote."""
    with two_machines(joined_machines, place, monkeypatch) as pair:
        yield pair


@pytest.fixture
def claude(place, monkeypatch):
    """The real Claude Code, with a scripted model and no other network. Nothing of ours is installed in it yet."""
    with real_claude(place, monkeypatch) as client:
        yield client


@pytest.fixture
def codex(place):
    """The real Codex, with a scripted model and no other network. Nothing of ours is installed in it yet."""
    with real_codex(place) as client:
        yield client
