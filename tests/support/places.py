"""A temporary folder with everything that the product would otherwise keep in the user's home."""

import os
import shutil
import tempfile
import tomllib
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from cm_core.client.daemon import Daemon
from cm_core.config.home import Home, make_folder
from cm_core.index.postgres import binaries
from support import quick_postgres
from support.commands import cm
from support.locations import BYTECODE, CACHE, ROOT, bytecode_of
from support.waiting import eventually, is_alive

# Real models, for English only. They load in a tenth of the time that the default ones take.
SMALL_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
SMALL_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
# For the tests of what keeps a daemon from leaving when it is idle.
SHORT_IDLE_TIME = "[daemon]\nidle_minutes = 0.1\n"


class Place:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.state = folder / "state"
        self._has_small_models = False
        (folder / "user").mkdir()
        self.variables = {
            "HOME": str(folder / "user"),
            "CM_HOME": str(self.home),
            "CM_STATE": str(self.state),
            "CM_CACHE": str(CACHE),
            # So that none of the product's time limits expires because the machine is busy.
            "CM_TIME_FACTOR": "100",
            "PYTHONPATH": str(ROOT),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": str(BYTECODE),
            # Otherwise each import of numpy starts threads that spin.
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.variables |= quick_postgres.variables()

    def enter(self, monkeypatch):
        """Makes this the home of the test and of its processes."""
        # The place that was entered before may have had it.
        monkeypatch.delenv("CM_POSTGRES_BIN", raising=False)
        for name, value in self.variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(self.folder)
        return self

    def configure(self, text):
        """Replaces `config.toml`."""
        if self._has_small_models:
            text = _with_small_models(text)
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(text)

    def use_small_models(self):
        """For a test that starts a daemon of its own, and is not about how well the default models understand."""
        self._has_small_models = True
        self.configure("")

    def stop(self):
        stop_daemon(self.home, self.state)


@contextmanager
def temporary_place():
    make_folder(CACHE)
    # Not pytest's folder: for root, Postgres runs under another account, which has to get in.
    folder = Path(tempfile.mkdtemp(prefix="cm-test-")).resolve()
    folder.chmod(0o711)
    place = Place(folder)
    try:
        yield place
    finally:
        place.stop()
        shutil.rmtree(folder)
        shutil.rmtree(bytecode_of(folder), ignore_errors=True)


def clear_users_variables(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("CM_", "GIT_", "XDG_", "CLAUDE_", "CODEX_")) and not name.startswith("CM_TEST_"):
            monkeypatch.delenv(name)


def stop_daemon(home, state):
    Daemon(Home(home, state, CACHE, None, None), print).stop()


def go_offline(place, monkeypatch, prepared):
    """Moves to a cache that has only these models, and no hub."""
    place.stop()
    monkeypatch.setenv("CM_POSTGRES_BIN", str(binaries.folder(Home.find(), print)))
    monkeypatch.setenv("CM_CACHE", str(place.folder / "cache"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (place.folder / "cache/models").mkdir(parents=True)
    for model in prepared:
        arrive(place, model)


def arrive(place, model):
    (place.folder / "cache/models" / model.folder.name).symlink_to(model.folder)


def postgres_pid(place):
    return int((place.state / "postgres/data/postmaster.pid").read_text().split()[0])


def _with_small_models(text):
    """These settings, with the small model for each role for which they name no local model."""
    settings = tomllib.loads(text)
    for role, model in (("embedder", SMALL_EMBEDDER), ("reranker", SMALL_RERANKER)):
        table = settings.setdefault(role, {})
        key = "local_model" if "provider" in table else "model"
        table.setdefault(key, model)
    return tomlkit.dumps(settings)


def wait_until_an_unused_daemon_has_left():
    """Starts a daemon in another home and waits for its end. By then the test's older one has been idle for longer."""
    with temporary_place() as other_place:
        other_place.use_small_models()
        other_place.configure(SHORT_IDLE_TIME)
        pid = cm("daemon", "start", env=other_place.variables)["pid"]
        eventually(lambda: not is_alive(pid))
