"""Both ways of installing work in the real Claude Code."""

import json

import pytest
from support import eventually, write
from support.real_claude import ClaudeCode, tool

from cm_core import Memory
from cm_core.config.home import Home


@pytest.mark.parametrize("install", [ClaudeCode.set_up, ClaudeCode.install_plugin])
def test_the_briefing_arrives_and_the_conversation_is_kept(live, claude, install):
    live.add("Never release on a Friday.", relevance="critical")
    install(claude)

    session = claude.say("Is the zeppelin ready?", tool("Bash", command="echo moored"), "It has landed.")

    assert "Never release on a Friday." in session.received
    assert session.requests[-1].tool_results[0]["content"] == "moored"
    assert session.result["result"] == "It has landed."
    assert eventually(lambda: live.search("zeppelin", kind="message").hits)[0].id.startswith(session.id)


@pytest.mark.parametrize("install", [ClaudeCode.set_up, ClaudeCode.install_plugin])
@pytest.mark.thorough
def test_a_reminder_comes_with_the_result_and_a_guard_stops_the_call(live, claude, install, monkeypatch):
    claude.enter(monkeypatch)
    live.add("We use uv here, never pip.", type="convention")
    guarded = live.add("Never edit files in migrations/.", type="convention")
    write(claude.launcher.parent / "pip", "#!/bin/sh\necho pretended\n").chmod(0o755)
    install(claude)
    assert live.guard(guarded.id).warnings == []
    migration = claude.project / "migrations/0001.sql"

    session = claude.say(
        "Go ahead.",
        tool("Bash", command="echo moored"),
        tool("Bash", command="pip install httpx"),
        tool("Write", file_path=str(migration), content="SELECT 1;"),
        tool("Bash", command="touch unasked"),
        "Done.",
        flags=["--allowedTools", "Bash(echo *)", "Bash(pip *)", "Write"],
    )

    reminders = [request.text.count("may concern this call") for request in session.requests if request.tools]
    assert reminders == [0, 0, 1, 1, 1]
    _, installed, refused, _ = session.requests[-1].tool_results
    assert "pretended" in str(installed["content"])
    assert "Never edit files in migrations/." in str(refused["content"])
    assert f"cm guard {guarded.id} --off" in str(refused["content"])
    assert not migration.exists()
    # The hook has allowed nothing that the user had not.
    assert not (claude.project / "unasked").exists()
    (match,) = Memory(folder=claude.project).guard(dry_run=True).guards[0].matches
    assert match.text == str(migration)


@pytest.mark.thorough
def test_an_installation_without_the_hook_gets_it_and_its_guards_work(live, claude, monkeypatch):
    claude.enter(monkeypatch).set_up()
    file = claude.home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["PreToolUse"]
    write(file, json.dumps(settings))
    (Home.find().path / ".hook-events").unlink()
    assert live.guard(live.add("Never use touch.", type="convention").id, commands=["touch"]).warnings

    assert "has added its new hook" in claude.say("Hello.").received
    session = claude.say("Go ahead.", tool("Bash", command="touch file"), "Done.", flags=["--allowedTools", "Bash"])

    assert len(session.result["permission_denials"]) == 1
    assert not (claude.project / "file").exists()
