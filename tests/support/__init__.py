"""A temporary home, and ways to drive the product in it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from cm_core import Memory
from cm_core.client.daemon import Daemon
from cm_core.config.home import Home, make_folder

ROOT = Path(__file__).parents[2]
CACHE = Path(os.environ.get("CM_TEST_CACHE") or f"/var/tmp/context-memory-tests-{os.geteuid()}")
DATA = Path(os.environ.get("CM_TEST_DATA") or ROOT.parent / "shared" / "data")
COMMAND = [sys.executable, "-P", "-m", "cm_core"]
# Only so that a test which is broken ends. No test that works comes near it, however busy the machine is.
PATIENCE_SECONDS = 600
# Built at run time, so that no scanner takes this file for a leak.
KEY = "sk-" + "proj-Zx81" * 2 + "Qw7Lm2Np4Rs6Tv8Xy0Ab"


class Place:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.state = folder / "state"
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
            "PYTHONPYCACHEPREFIX": str(CACHE / "bytecode"),
        }

    def enter(self, monkeypatch):
        for name, value in self.variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(self.folder)
        return self

    def configure(self, text):
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(text)

    def stop(self):
        Daemon(Home(self.home, self.state, CACHE, None, None), print).stop()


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


def run(*arguments, stdin=None, env=None, cwd=None):
    data = stdin.encode() if isinstance(stdin, str) else stdin or b""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=data, capture_output=True, env=os.environ | (env or {}), cwd=cwd
    )
    return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), done.stderr.decode())


def cm(verb, *arguments, status=0, **options):
    done = run(verb, "--json", *arguments, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return json.loads(done.stdout)


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(
        ["git", *identity, *map(str, arguments)], cwd=folder, check=True, capture_output=True
    ).stdout.decode()


def folder_of(memory: Memory):
    return Path(memory.init().path)


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    return file


def ids(hits):
    return [hit.id for hit in hits]


def titles(hits):
    return [hit.title for hit in hits]


def eventually(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It did not happen in time"
        time.sleep(0.05)
    return result


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def postgres_pid(place):
    return int((place.state / "postgres/data/postmaster.pid").read_text().split()[0])


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def holders_of(text, *folders):
    """The files that hold this text as bytes, and the git repositories that hold it in any object."""
    found = []
    for folder in folders:
        for file in folder.rglob("*"):
            try:
                if file.is_file() and (text.encode() in file.read_bytes() or text.lower() in file.name.lower()):
                    found.append(file)
            except FileNotFoundError:
                continue
            if file.name == "objects" and (file.parent / "HEAD").exists():
                command = ["git", "--git-dir", file.parent, "cat-file", "--batch-all-objects", "--batch"]
                found += [file] * (text.encode() in subprocess.run(command, check=True, capture_output=True).stdout)
    return found


def data(name):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not in CM_TEST_DATA")
    return DATA / name
