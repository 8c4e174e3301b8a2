"""A hook that fails exits 0 and leaves a trace."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import COMMAND, ROOT, cm, eventually, folder_of, run, write
from support.claude_code import Conversation

from cm_core.config.home import Home
from cm_core.store import dialogue
from cm_core.store.local import hook_state
from cm_core.store.workspace import Workspace


@pytest.fixture
def conversation(memory, place, monkeypatch):
    monkeypatch.setenv("CM_WORKSPACE", "project")
    memory.log("Hello", conversation="earlier")
    return Conversation(place.folder, place.folder)


def logged():
    log = hook_state.failures_log(Home.find())
    return log.read_text() if log.exists() else ""


def warnings_about_hooks():
    checks = cm("doctor", env={"CM_CACHE": str(Home.find().path.parent / "no downloads")})["checks"]
    return [check["detail"] for check in checks if (check["name"], check["state"]) == ("Hooks", "warning")]


def test_hooks_that_work_and_events_that_are_not_ours_leave_no_trace(conversation):
    conversation.answer("Fine")
    conversation.hook("Notification")
    conversation.end()
    assert logged() == ""


def test_a_failure_is_logged_without_any_text_and_the_doctor_shows_it(conversation, memory):
    folder = folder_of(memory)
    settings = (folder / "memory.toml").read_text()
    write(folder / "memory.toml", 'format = "quokka"')
    conversation.start()
    conversation.prompt("Where does the quokka live?")
    conversation.answer("The quokka lives on Rottnest.")
    assert [line.split()[1:3] for line in logged().splitlines()] == [
        [f"{event}:", "StoreError"] for event in ("SessionStart", "UserPromptSubmit", "Stop")
    ]
    assert "quokka" not in logged()
    write(folder / "memory.toml", settings)
    (warning,) = warnings_about_hooks()
    assert "days: 3." in warning
    assert "Stop: StoreError at " in warning


def test_the_log_is_bounded_and_old_failures_are_no_warning(place):
    log = write(place.state / "hooks.log", "2020-01-01T00:00:00Z Stop: KeyError\n" * 5000)
    assert warnings_about_hooks() == []
    assert run("hook", stdin="A quokka").returncode == 0
    assert log.stat().st_size < 64_000
    assert "Reading the event: JSONDecodeError" in logged()


def test_a_hook_that_waits_inside_sqlite_still_ends_in_time(conversation, place, monkeypatch):
    """The lock is never released. Had the hook waited until SQLite gave up, it would log SQLite's error."""
    monkeypatch.setenv("CM_TIME_FACTOR", "1")
    (catalog,) = place.state.glob("catalogs/*.sqlite")
    with closing(sqlite3.connect(catalog, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")
        conversation.answer("Waiting")
    assert "Stop: OutOfTime" in logged()


def test_a_hook_that_claude_code_ends_is_logged(conversation):
    conversation.turn("user", "Waiting")
    event = {"hook_event_name": "Stop", "session_id": "a", "transcript_path": str(conversation.transcript)}
    with dialogue.lock(Workspace.open(Home.find(), "project")):
        with subprocess.Popen([*COMMAND, "hook"], stdin=subprocess.PIPE) as hook:
            hook.stdin.write(json.dumps(event).encode())
            hook.stdin.close()
            eventually(lambda: hook_state.beginning(Home.find(), "a"))
            hook.terminate()
        assert hook.returncode == 0
    assert "Stop: OutOfTime" in logged()


@pytest.mark.parametrize("fault", ["code", "constraints", "python"])
def test_the_launcher_logs_a_hook_that_cannot_start(place, monkeypatch, fault):
    checkout = place.folder / "plugin"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    write(checkout / "pyproject.toml", "")
    write(checkout / "constraints.txt", "")
    write(checkout / "cm_core/__init__.py", "<<<<<<< HEAD")
    monkeypatch.setenv("CM_CACHE", str(place.folder / "cache"))
    environment = place.folder / "cache/environments/00000000"
    write(environment / ".complete", "")
    python = write(environment / "bin/python", f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    python.chmod(0o644 if fault == "python" else 0o755)
    if fault == "constraints":
        (checkout / "constraints.txt").unlink()
    done = subprocess.run([sys.executable, checkout / "scripts/cm", "hook"], input=b"{}", capture_output=True)
    assert done.returncode == 0
    assert done.stdout == b""
    assert done.stderr == b""
    kind = {"code": "SyntaxError", "constraints": "FileNotFoundError", "python": "PermissionError"}[fault]
    assert [line[21:] for line in hook_state.recent_failures(Home.find())] == [f"Starting the hook: {kind}"]
