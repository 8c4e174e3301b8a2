"""The tests of search and of the index again, against a server over TCP, with a password and no superuser."""

import json
import os
import subprocess
import sys

import pytest
from support import eventually, folder_of, holders_of, ids, temporary_place, write

from cm_core import Memory
from tests.ops.search.test_search import *  # noqa: F403
from tests.store.test_hand_edits import (  # noqa: F401
    test_a_renamed_folder_is_not_embedded_again,
    test_of_two_files_with_one_id_the_older_keeps_it,
    test_saving_by_rename_updates_one_note,
)


@pytest.fixture(scope="module")
def running(postgres):
    with temporary_place() as shared:
        shared.variables["CM_DATABASE_URL"] = postgres.url()
        shared.configure("[daemon]\ncommit_after_seconds = 0.5\n")
        yield shared
        assert not (shared.state / "postgres").exists()


@pytest.mark.small_models
def test_a_missing_extension_or_a_wrong_password_is_named(postgres, place, monkeypatch):
    note = Memory().add("The cache holds 2 GB.")
    for url, why in (
        (postgres.url("bare"), "CREATE EXTENSION vector"),
        (postgres.url(password="wrong-horse"), "password"),
    ):
        monkeypatch.setenv("CM_DATABASE_URL", url)
        results = Memory().search("cache")
        assert ids(results) == [note.id]
        assert why in results.warnings[0]
        assert "horse" not in results.warnings[0]
    assert not Memory().doctor().ok
    assert not holders_of("horse", place.state)


@pytest.mark.small_models
def test_two_homes_do_not_harm_each_other_and_survive_a_restart(live, postgres, place, monkeypatch):
    ours = live.add("The cache of this home")
    place.enter(monkeypatch)
    other = Memory()
    theirs = other.add("The cache of the other home")
    gone = other.add("The quokka plan")
    other.index(rebuild=True)
    assert gone.id in ids(other.search("quokka"))
    other.forget(gone.id, yes=True)
    assert gone.id not in ids(other.search("quokka"))
    assert not postgres.administer("memory", "SELECT FROM context_memory.chunks WHERE text ~ 'quokka'")
    postgres.control("stop")
    meanwhile = live.add("The cache that was saved meanwhile")
    results = live.search("cache")
    assert len(results) == 2
    assert results.warnings
    postgres.control("start")
    for memory, expected in ((live, {ours.id, meanwhile.id}), (other, {theirs.id})):
        eventually(lambda: not memory.search("cache").warnings)  # noqa: B023
        assert set(ids(memory.search("cache"))) == expected


@pytest.mark.small_models
def test_with_no_inotify_watches_left_edits_are_found_by_a_scan(postgres, memory, place):
    if subprocess.run(["unshare", "--user", "--map-root-user", "true"], capture_output=True).returncode:
        pytest.skip("There are no user namespaces here")
    folder = folder_of(memory)
    # The limit holds only inside the namespace, and so only for this daemon.
    start = f"echo 0 > /proc/sys/user/max_inotify_watches && {sys.executable} -m cm_core daemon start --json -w project"
    env = {"CM_DATABASE_URL": postgres.url()}
    started = subprocess.run(
        ["unshare", "--user", "--map-root-user", "sh", "-c", start], env=os.environ | env, capture_output=True
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CM_DATABASE_URL", postgres.url())
        Memory("project").index()
        write(folder / "typed.md", "The zeppelin has landed.")
        eventually(lambda: Memory("project").search("zeppelin").hits)
        assert Memory("project").status().daemon.pid == json.loads(started.stdout)["pid"]
    assert "scanned instead" in (place.state / "daemon.log").read_text()
