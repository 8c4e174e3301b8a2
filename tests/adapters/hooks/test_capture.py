"""Which workspace a session's hooks use, and what the capture switch keeps out."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from support import cm, eventually, first_release, git, holders_of, run, write
from support.claude_code import Conversation

from cm_core import Memory


@pytest.fixture
def nested(project):
    folder = write(project / "vendor/lib/main.py", "").parent
    git(folder, "init")
    return folder


@pytest.fixture
def conversation(place, project):
    return Conversation(place.folder, project)


@pytest.fixture
def memory(project):
    return Memory(folder=project)


def texts(memory):
    return [message.text for message in memory.messages().messages]


def switch(memory, *, on):
    wait_for_a_later_timestamp()
    memory.capture(on)
    wait_for_a_later_timestamp()


def wait_for_a_later_timestamp():
    """A transcript's times are in whole milliseconds, so it cannot tell apart what happens within one."""
    later = datetime.now(UTC) + timedelta(milliseconds=3)
    eventually(lambda: datetime.now(UTC) > later)


def resumed(conversation, place, cwd):
    again = Conversation(place.folder, cwd)
    write(again.transcript, conversation.transcript.read_text().replace(conversation.id, again.id))
    return again


def lose_state(place):
    shutil.rmtree(place.state / "hooks")


@pytest.mark.small_models
def test_every_event_stays_in_the_workspace_that_the_session_began_in(conversation, memory, nested):
    memory.add("Releases go out on Tuesdays.", relevance="critical")
    conversation.start()
    conversation.cwd = nested
    conversation.answer("One")
    assert "Tuesdays" in conversation.start("compact")
    memory.add("Hotfixes may go out on any day.", relevance="critical")
    assert "Hotfixes" in conversation.start("resume")
    conversation.turn("user", "Two")
    conversation.hook("PostCompact")
    conversation.turn("user", "Three")
    conversation.end()
    assert texts(memory) == ["One", "Two", "Three"]
    assert len(memory.recent(type="session")) == 1
    assert [workspace.workspace for workspace in memory.workspaces().workspaces] == [memory.workspace]


@pytest.mark.small_models
def test_a_prompt_after_cd_is_looked_up_in_the_sessions_workspace(conversation, memory, nested):
    memory.add("We use RabbitMQ as our queue.")
    conversation.turn("user", "Hello")
    conversation.cwd = nested
    conversation.prompt("Which queue do we use?")
    assert memory.status().hook_misses == 1


@pytest.mark.parametrize("clue", ["an earlier event", "the project's folder", "the transcript"])
def test_with_capture_off_a_nested_repository_gets_nothing(conversation, memory, nested, place, monkeypatch, clue):
    switch(memory, on=False)
    if clue == "an earlier event":
        conversation.hook("UserPromptSubmit", prompt="yes")
    elif clue == "the transcript":
        conversation.turn("user", "A quokka")
    else:
        monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(conversation.cwd))
    conversation.cwd = nested
    conversation.answer("Another quokka")
    conversation.end()
    assert holders_of("quokka", place.home, place.state) == []


def test_a_session_that_is_resumed_elsewhere_keeps_its_workspace(conversation, memory, place, monkeypatch):
    conversation.answer("One")
    other = write(place.folder / "other/main.py", "").parent
    git(other, "init")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(other))
    again = resumed(conversation, place, other)
    again.answer("Two")
    assert sorted(texts(memory)) == ["One", "Two"]
    assert texts(Memory(folder=other)) == []


def test_a_link_made_meanwhile_counts_for_the_next_session(conversation, memory, place, project):
    name = memory.workspace
    conversation.answer("One")
    memory.link("other")
    conversation.answer("Two")
    Conversation(place.folder, project).answer("Three")
    assert texts(Memory(name)) == ["One", "Two"]
    assert texts(Memory("other")) == ["Three"]


def test_a_hook_with_a_workspace_of_its_own_does_not_move_the_session(conversation, memory, project):
    conversation.turn("user", "One")
    event = {"hook_event_name": "Stop", "session_id": conversation.id, "transcript_path": str(conversation.transcript)}
    run("hook", "-w", "second", stdin=json.dumps(event), cwd=project)
    conversation.answer("Two")
    assert texts(Memory("second")) == ["One"]
    assert texts(memory) == ["One", "Two"]


def test_a_workspace_that_a_hook_made_follows_its_repository(conversation, place, project):
    conversation.answer("One")
    assert texts(Memory(folder=project.rename(place.folder / "moved"))) == ["One"]


def test_the_switch_stays_off_when_the_repository_gets_a_remote(memory, project):
    switch(memory, on=False)
    git(project, "remote", "add", "origin", "git@example.com:team/shop.git")
    assert memory.capture().capture is False


@pytest.mark.parametrize("has_events", [True, False])
def test_of_several_pauses_none_is_ever_captured_and_the_rest_is(conversation, memory, place, project, has_events):
    say = conversation.answer if has_events else lambda text: conversation.turn("user", text)
    for number in range(3):
        say(f"On {number}")
        switch(memory, on=False)
        say(f"Off {number}")
        switch(memory, on=True)
    conversation.answer("On 3")
    lose_state(place)
    conversation.hook("Stop")
    resumed(conversation, place, project).hook("Stop")
    assert texts(memory) == ["On 0", "On 1", "On 2", "On 3"]


def test_what_was_said_before_a_pause_is_kept_though_the_session_ends_in_it(conversation, memory):
    conversation.hook("UserPromptSubmit", prompt="yes")
    conversation.turn("user", "Before")
    switch(memory, on=False)
    conversation.answer("Meanwhile")
    conversation.end()
    assert texts(memory) == ["Before"]


def test_a_message_whose_time_is_unclear_stays_out_if_a_pause_may_hold_it(conversation, memory):
    switch(memory, on=False)
    conversation.turn("user", "No time", timestamp=None)
    conversation.turn("user", "To the second", timestamp=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    switch(memory, on=True)
    conversation.answer("Exact")
    conversation.hook("Stop")
    conversation.turn("user", "No time, and after a hook", timestamp=None)
    conversation.hook("Stop")
    assert texts(memory) == ["Exact", "No time, and after a hook"]


def test_the_switch_of_the_first_release_keeps_its_meaning(conversation, memory, place):
    def minutes_ago(minutes):
        return f"{datetime.now(UTC) - timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"

    conversation.turn("user", "Before it was switched on", timestamp=minutes_ago(10))
    conversation.turn("user", "After", timestamp=minutes_ago(2))
    name = memory.workspace
    for value, expected in ((False, []), (minutes_ago(5), ["After"])):
        write(place.home / ".bindings.json", json.dumps({"capture": {name: value}}))
        conversation.hook("Stop")
        assert texts(memory) == expected
    switch(memory, on=False)
    switch(memory, on=True)
    lose_state(place)
    conversation.hook("Stop")
    assert texts(memory) == ["After"]


def test_pauses_outlast_the_first_release_and_it_can_add_its_own(conversation, memory, place, project):
    old = first_release.installed()
    conversation.turn("user", "On")
    switch(memory, on=False)
    conversation.turn("user", "Off by us")
    assert cm("capture", cwd=project, env=old)["capture"] is False
    switch(memory, on=True)
    cm("link", "elsewhere", env=old)
    cm("capture", "off", cwd=project, env=old)
    conversation.turn("user", "Off by the first release")
    # That release notes only the second of a switch, so one in the same second as ours would leave no trace.
    next_second = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=1)
    eventually(lambda: datetime.now(UTC) >= next_second)
    cm("capture", "on", cwd=project, env=old)
    conversation.turn("user", "On again", timestamp=(datetime.now(UTC) + timedelta(seconds=2)).isoformat())
    conversation.hook("Stop")
    assert texts(memory) == ["On", "On again"]


@pytest.mark.parametrize("lost", [".bindings.json", ".capture/*"])
def test_a_pause_outlasts_the_loss_of_either_file(conversation, memory, place, lost):
    switch(memory, on=False)
    conversation.turn("user", "Off")
    switch(memory, on=True)
    next(place.home.glob(lost)).unlink()
    conversation.turn("user", "On", timestamp=(datetime.now(UTC) + timedelta(seconds=2)).isoformat())
    conversation.hook("Stop")
    assert texts(memory) == ["On"]
