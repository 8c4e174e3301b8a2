"""The hashes of forgotten sentences go after a day."""

import json
import shutil
import subprocess

import pytest
from support import COMMAND, eventually, folder_of, write
from support.claude_code import Conversation

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.store.local import forgotten_sentences
from cm_core.store.workspace import Workspace


def forget_a_sentence(memory, text="The quokka is on leave until March."):
    memory.forget(memory.add(text).id, yes=True)
    return folder_of(memory) / ".cm/unsaid.json"


def age(file):
    write(file, json.dumps([["2020-01-01T00:00:00Z", *rest] for _, *rest in json.loads(file.read_text())]))
    return file


@pytest.mark.skipif(not shutil.which("faketime"), reason="faketime is not installed")
def test_two_days_later_capture_removes_them_with_no_daemon(memory):
    file = forget_a_sentence(memory)
    event = json.dumps({"hook_event_name": "Stop", "session_id": "a"}).encode()
    for later, is_kept in (("+20h", True), ("+2d", False)):
        subprocess.run(["faketime", "-f", later, *COMMAND, "hook", "-w", "project"], input=event, check=True)
        assert file.exists() == is_kept


@pytest.mark.small_models
def test_a_session_start_removes_them_in_every_workspace(memory, place):
    files = [age(forget_a_sentence(owner)) for owner in (memory, Memory("global"))]
    Conversation(place.folder, place.folder).start()
    assert [file for file in files if file.exists()] == []


@pytest.mark.small_models
def test_the_daemon_removes_them(memory):
    file = age(forget_a_sentence(memory))
    memory.start_daemon()
    eventually(lambda: not file.exists())


def test_the_next_forget_keeps_only_those_that_are_due(memory):
    old = json.loads(age(forget_a_sentence(memory)).read_text())
    file = forget_a_sentence(memory, "The platypus moves to Bonn in May.")
    assert len(json.loads(file.read_text())) == 1
    assert old[0][2] not in file.read_text()


@pytest.mark.parametrize("damaged", ["[[", '{"a": 1}', "[[1, 2, 3]]", "7"])
def test_a_damaged_file_is_removed(memory, damaged):
    file = write(folder_of(memory) / ".cm/unsaid.json", damaged)
    forgotten_sentences.expire(Workspace.open(Home.find(), "project"))
    assert not file.exists()
