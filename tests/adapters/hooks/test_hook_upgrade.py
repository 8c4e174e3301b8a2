"""An installation that the first release has set up gets the hook events that are new."""

import json
from pathlib import Path

import pytest
from support import cm, first_release, write

from cm_core.adapters.hooks.events import EVENTS

THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit"}]}


@pytest.fixture
def settings(place):
    """The file as the first release leaves it, with a hook of the user's own."""
    file = write(Path.home() / ".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [THEIRS]}}))
    cm("setup", "claude-code", env=first_release.installed())
    assert hooks_in(file)["PreToolUse"] == [THEIRS]
    return file


def hooks_in(file):
    return json.loads(file.read_text())["hooks"]


def test_the_next_session_adds_the_event_once_and_says_so(settings, new_session, no_daemon):
    before = hooks_in(settings)
    assert "has added its new hook for PreToolUse" in new_session().start()
    after = hooks_in(settings)
    theirs, ours = after.pop("PreToolUse")
    assert theirs == THEIRS
    assert ours["hooks"][0]["command"] == before["Stop"][0]["hooks"][0]["command"]
    assert {"Bash", "Edit", "Write", "Read"} <= set(ours["matcher"].split("|"))
    assert "Grep" not in ours["matcher"]
    assert {event: after[event] for event in before if event in after} | {"PreToolUse": [THEIRS]} == before
    assert {"PreToolUse", *after} == set(EVENTS)
    assert "PreToolUse" not in new_session().start()

    write(settings, json.dumps({"hooks": before}))
    assert "lacks our hook for PreToolUse" in new_session().start()
    assert "PreToolUse" not in new_session().start()
    assert hooks_in(settings) == before


@pytest.mark.parametrize("is_customised", [False, True])
def test_a_matcher_gets_the_new_tools_unless_the_user_has_changed_it(shop, place, no_daemon, is_customised):
    file = Path.home() / ".claude/settings.json"
    cm("setup", "claude-code")
    current = hooks_in(file)
    # This is what the setup of an earlier version has left, and the user has put a hook beside ours.
    events = ["SessionStart", "UserPromptSubmit", "PreToolUse", "Stop", "PostCompact", "SessionEnd"]
    write(place.home / ".hook-events", "\n".join(events))
    matcher = "Bash" if is_customised else "Bash|PowerShell|Monitor|Edit|MultiEdit|Write|NotebookEdit"
    shared_group = {"matcher": matcher, "hooks": current["PreToolUse"][0]["hooks"] + THEIRS["hooks"]}
    earlier = {event: current[event] for event in events} | {"PreToolUse": [shared_group]}
    write(file, json.dumps({"hooks": earlier}))

    _, for_user = shop._briefing("first", is_new=True)
    assert "SubagentStart" in for_user
    assert ("PreToolUse (Read" in for_user) == (not is_customised)
    groups = [shared_group] if is_customised else [*current["PreToolUse"], THEIRS | {"matcher": matcher}]
    assert hooks_in(file) == current | {"PreToolUse": groups}

    # What the user takes out again stays out.
    write(file, json.dumps({"hooks": earlier}))
    assert "hook" not in shop._briefing("second", is_new=True)[1]
    assert hooks_in(file) == earlier


def test_each_notice_for_the_user_has_a_line_of_its_own(settings, shop, no_daemon):
    _, for_user = shop._briefing("first", is_new=True)
    capture, upgrade = for_user.splitlines()
    assert capture.endswith("cm capture off")
    assert "PreToolUse" in upgrade


def test_setup_adds_just_what_is_missing_and_the_doctor_asks_for_it(settings, place):
    content = json.loads(settings.read_text())
    content["hooks"]["Stop"][0]["hooks"][0]["timeout"] = 60
    # The first release ran from a copy here, so its command is brought in line with an upgrade in place.
    old_command = content["hooks"]["Stop"][0]["hooks"][0]["command"]
    (planned, *_) = cm("setup", "claude-code", "--dry-run")["changes"]
    new_command = planned["change"].partition(": ")[2] + " # context-memory"
    write(settings, json.dumps(content).replace(json.dumps(old_command), json.dumps(new_command)))
    checks = cm("doctor", env={"CM_CACHE": str(place.folder / "no downloads")})["checks"]
    (check,) = [check for check in checks if check["name"] == "Hooks"]
    assert (check["state"], check["remedy"]) == ("warning", "Run cm setup claude-code.")
    assert cm("setup", "claude-code")["changes"][0]["change"].startswith("add a hook for PreToolUse, ")
    assert hooks_in(settings)["Stop"][0]["hooks"][0]["timeout"] == 60
    cm("setup", "claude-code", "--undo")
    assert hooks_in(settings) == {"PreToolUse": [THEIRS]}


@pytest.mark.parametrize("obstacle", ["read-only", "a hook taken out", "another home"])
def test_settings_are_left_alone_where_the_users_wish_is_not_plain(settings, new_session, no_daemon, place, obstacle):
    content = json.loads(settings.read_text())
    if obstacle == "read-only":
        settings.chmod(0o444)
    elif obstacle == "a hook taken out":
        del content["hooks"]["Stop"]
        write(settings, json.dumps(content))
    else:
        write(settings, json.dumps(content).replace(f"CM_HOME={place.home}", "CM_HOME=/elsewhere"))
    before = settings.read_text()
    briefing = new_session().start()
    assert settings.read_text() == before
    assert ("cm setup claude-code" in briefing) == (obstacle != "another home")
