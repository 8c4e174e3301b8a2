"""A git that keeps its refs in a reftable, and a remote that does not answer."""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import PATIENCE_SECONDS, folder_of, git, holders_of, write

from cm_core import Memory, Unavailable
from cm_core.store.git import remote

# A folder with git 2.45 or later, where the system's is older.
NEWER_GIT = os.environ.get("CM_TEST_GIT")


@pytest.fixture
def reftable(place, monkeypatch):
    if NEWER_GIT:
        monkeypatch.setenv("PATH", f"{NEWER_GIT}:{os.environ['PATH']}")
    if subprocess.run(["git", "init", "--ref-format=reftable", "probe"], capture_output=True).returncode:
        pytest.skip("This git has no reftable format. Set CM_TEST_GIT.")
    write(Path.home() / ".gitconfig", "[init]\ndefaultRefFormat = reftable\ndefaultBranch = main\n")


@pytest.mark.parametrize("is_cloned", [False, True])
def test_with_reftables_as_the_default_everything_is_committed(reftable, place, is_cloned):
    git(place.folder, "init", "--bare", "remote.git")
    memory = Memory("first")
    memory.add("Stays")
    memory.sync(remote="remote.git")
    if is_cloned:
        git(place.home, "clone", place.folder / "remote.git", "clone")
        assert (place.home / "clone/.git/reftable").is_dir()
        memory = Memory("clone")
    note = memory.add("The quokka sleeps under the stairs.")
    assert note.id in git(folder_of(memory), "log", "-1", "--format=%s")
    assert memory.sync().pushed
    assert memory.status().uncommitted == 0
    memory.forget(note.id, yes=True)
    assert memory.sync(yes=True).pushed
    assert holders_of("quokka", place.folder) == []
    assert Memory("again").restore_backup(memory.backup().path).nodes == 1


@pytest.mark.parametrize("scheme", ["git", "http"])
def test_a_remote_that_never_answers_is_given_up_and_saves_go_on(memory, monkeypatch, scheme):
    monkeypatch.setattr(remote, "SILENCE_SECONDS", PATIENCE_SECONDS)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    memory.add("Before")
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.settimeout(PATIENCE_SECONDS)
        syncing = pool.submit(memory.sync, remote=f"{scheme}://127.0.0.1:{server.getsockname()[1]}/notes.git")
        with server.accept()[0]:
            assert memory.add("Meanwhile").id in git(folder_of(memory), "log", "-1", "--format=%s")
            monkeypatch.setattr(remote, "SILENCE_SECONDS", 0.5)
            with pytest.raises(Unavailable, match=r"has not answered for 0\.5 seconds"):
                syncing.result()
    assert memory.backup().path
