"""The daemon starts, leaves, is replaced, and does without what is missing."""

import json
import os
import signal
import subprocess

import pytest
from support import COMMAND, cm, eventually, ids, is_alive, postgres_pid
from support.disk import copy_code
from support.places import SHORT_IDLE_TIME
from support.waiting import attending

from cm_core import Memory, Unavailable
from cm_core.client.daemon import Daemon
from cm_core.config.home import Home

QUERIES = ("Welche Datenbank nutzen wir?", "release day", "cache")


@pytest.fixture
def filled(memory):
    for text in ("We chose Postgres as our database.", "Releases go out on Tuesdays.", "The cache holds 2 GB."):
        memory.add(text)
    return memory


def answers(memory):
    return [memory.search(query) for query in QUERIES]


@pytest.mark.small_models
def test_five_clients_share_one_daemon_which_leaves_when_idle(filled, place):
    place.configure(SHORT_IDLE_TIME)
    clients = [subprocess.Popen([*COMMAND, "daemon", "start", "--json"], stdout=subprocess.PIPE) for _ in range(5)]
    eventually(Daemon(Home.find(), print).pid)
    # However late the last client comes, the daemon must not have left by then.
    with attending():
        (pid,) = {json.loads(client.communicate()[0])["pid"] for client in clients}
        postgres = postgres_pid(place)
    eventually(lambda: not is_alive(pid) and not is_alive(postgres))
    assert filled.status().daemon.pid is None


@pytest.mark.small_models
def test_with_the_state_deleted_the_same_searches_give_the_same_hits(filled, place):
    before = answers(filled)
    pid = filled.status().daemon.pid
    postgres = postgres_pid(place)
    # At once, because files that the daemon writes meanwhile could make a plain removal fail.
    place.state.rename(place.folder / "deleted")
    assert answers(filled) == before
    eventually(lambda: not is_alive(pid) and not is_alive(postgres))
    assert filled.index(rebuild=True).embedded == 3
    assert answers(filled) == before


@pytest.mark.small_models
def test_a_killed_daemon_or_postgres_is_replaced_by_the_next_search(filled, place):
    before = answers(filled)
    for victim in (lambda: postgres_pid(place), lambda: filled.status().daemon.pid):
        pid = victim()
        os.kill(pid, signal.SIGKILL)
        eventually(lambda pid=pid: not is_alive(pid))
        assert answers(filled) == before
    postgres = postgres_pid(place)
    filled.stop_daemon()
    assert not is_alive(postgres)


@pytest.mark.small_models
def test_status_notices_a_dead_postgres_although_searches_read_from_memory(filled, place):
    answers(filled)
    killed = postgres_pid(place)
    os.kill(killed, signal.SIGINT)
    eventually(lambda: not is_alive(killed))
    eventually(lambda: filled.status().daemon.postgres == "ready")
    assert is_alive(postgres_pid(place))


@pytest.mark.small_models
def test_a_very_long_note_is_found_by_meaning_right_after_a_small_edit(memory):
    lines = [f"Ada: entry {number}" for number in range(1600)]
    note = memory.add("\n".join(["Ada: The dentist removes wisdom teeth.", *lines]))
    memory.index()
    memory.update(note.id, append="Ada: One more entry.")
    hits = memory.search("oral surgeon")
    assert hits.warnings == []
    assert hits[0].channels == ["vector"]


@pytest.mark.small_models
def test_without_postgres_add_works_and_search_warns(filled, monkeypatch):
    monkeypatch.setenv("CM_POSTGRES_BIN", "/nonexistent")
    memory = Memory("project")
    added = memory.add("The printer is on the third floor.")
    results = memory.search("printers")
    assert ids(results) == [added.id]
    assert "CM_POSTGRES_BIN" in results.warnings[0]
    with pytest.raises(Unavailable, match="CM_POSTGRES_BIN"):
        memory.index()


def test_without_the_model_keywords_work(filled, place):
    place.configure('[embedder]\nmodel = "/nonexistent"\n')
    results = filled.search("cache")
    assert [hit.channels for hit in results] == [["keyword"]]
    assert "/nonexistent" in results.warnings[0]


def test_another_model_replaces_the_daemon_and_the_vectors(filled, place):
    filled.index()
    pid = filled.status().daemon.pid
    place.configure('[embedder]\nmodel = "intfloat/e5-small-v2"\n')
    hit = filled.search("relational SQL server")[0]
    assert "Postgres" in hit.title
    assert hit.channels == ["vector"]
    assert not is_alive(pid)


@pytest.mark.small_models
def test_newer_code_replaces_the_daemon_and_older_code_uses_it(filled, place):
    pid = filled.start_daemon().pid
    newer = copy_code(place.folder / "newer")
    (newer / "cm_core/version.py").write_text('VERSION = "99.0.0"\n')
    successor = cm("daemon", "start", env={"PYTHONPATH": str(newer)})["pid"]
    assert successor != pid
    assert filled.start_daemon().pid == successor


@pytest.mark.small_models
def test_a_long_state_path_still_gets_an_owner_only_socket(filled, place, monkeypatch):
    place.state = place.folder / ("ä long name " * 10).strip()
    monkeypatch.setenv("CM_STATE", str(place.state))
    assert Memory("project").search("cache").warnings == []
    assert (Home.find().sockets / "daemon.sock").stat().st_mode & 0o077 == 0


@pytest.mark.small_models
def test_the_reranker_loads_on_demand_and_unloads_when_it_is_not_needed(filled, place):
    place.configure(SHORT_IDLE_TIME)
    Daemon(Home.find(), print).start()
    with attending():
        assert filled.start_daemon().reranker == "stopped"
        assert filled.search("cache", deep=True).warnings == []
        pid = filled.status().daemon.pid
        eventually(lambda: filled.status().daemon.reranker == "stopped")
        assert filled.status().daemon.pid == pid


@pytest.mark.small_models
def test_a_stop_during_the_first_start_leaves_no_set_up_running(place, monkeypatch):
    monkeypatch.delenv("CM_POSTGRES_BIN", raising=False)
    Daemon(Home.find(), print).start()
    fresh = place.state / "postgres/fresh"
    data = place.state / "postgres/data"
    eventually(lambda: fresh.exists() or data.exists())
    place.stop()
    assert not fresh.exists()
    assert not (data / "postmaster.pid").exists()
