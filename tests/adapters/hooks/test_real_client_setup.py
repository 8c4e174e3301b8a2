"""What the real Claude Code makes of our permissions, notices and updates."""

import json
import re
import shutil
import subprocess

import pytest
from support import ROOT, git, write
from support.real_claude import ClaudeCode, tool

pytestmark = pytest.mark.thorough


def once_connected(model, call):
    """The MCP server may connect some seconds after the session has begun."""

    def step(request):
        if any(name.endswith(call.name) for name in request.tools):
            return call
        model.script.insert(0, step)
        return tool("Bash", command="sleep 1")

    return step


@pytest.mark.parametrize("install", [ClaudeCode.set_up, ClaudeCode.install_plugin])
def test_reading_needs_no_approval_once_it_is_allowed_and_saving_still_does(live, claude, install, monkeypatch):
    claude.enter(monkeypatch)
    live.add("The zeppelin is moored in hangar 7.")
    install(claude)

    def search_and_store():
        search = once_connected(claude.model, tool("memory_search", query="zeppelin"))
        session = claude.say("Go ahead.", search, tool("memory_store", content="It has landed."), "Done.")
        denied = [denial["tool_name"].rpartition("__")[2] for denial in session.result["permission_denials"]]
        return denied, session.received

    assert search_and_store()[0] == ["memory_search", "memory_store"]
    live.setup("claude-code", allow_reading=True)
    denied, received = search_and_store()
    assert denied == ["memory_store"]
    assert "hangar 7" in received
    if install is ClaudeCode.install_plugin:
        settings = json.loads((claude.home / ".claude/settings.json").read_text())
        assert "hooks" not in settings
        documented = re.findall(r"mcp__plugin_[\w-]+", (ROOT / "docs/claude-code.md").read_text())
        assert sorted(set(documented)) == sorted(settings["permissions"]["allow"])


def test_the_plugins_notice_runs_as_printed_for_the_user_and_for_the_agent(live, claude):
    claude.install_plugin()

    def command_in(text):
        return re.search(r"To switch it off, run: (.*)", text)[1]

    def follow_the_notice(request):
        return tool("Bash", command=command_in(request.text))

    session = claude.say("Go ahead.", follow_the_notice, "Done.", flags=["--allowedTools", "Bash"])
    assert not live.capture().capture

    live.capture(on=True)
    outputs = [event["stdout"] for event in session.events if event.get("subtype") == "hook_response"]
    shown = json.loads(outputs[0])["systemMessage"]
    python = shutil.which("python3")
    bare = {"PATH": f"{python.rpartition('/')[0]}:/usr/bin:/bin", "CM_WORKSPACE": live.workspace, "CM_STANDBY": "off"}
    subprocess.run(["sh", "-c", command_in(shown)], env=bare, cwd=claude.project, check=True)
    assert not live.capture().capture


def test_an_update_brings_the_latest_commit(place, claude):
    clone = place.folder / "clone"
    shutil.copytree(ROOT / ".claude-plugin", clone / ".claude-plugin")
    git(clone, "init")

    def commit(text):
        write(clone / "README.md", text)
        git(clone, "add", ".")
        git(clone, "commit", "-m", text)

    commit("Before")
    claude.run("plugin", "marketplace", "add", clone)
    claude.run("plugin", "install", "context-memory@context-memory")
    commit("After")
    claude.run("plugin", "marketplace", "update", "context-memory")
    claude.run("plugin", "update", "context-memory@context-memory")

    plugins = json.loads((claude.home / ".claude/plugins/installed_plugins.json").read_text())["plugins"]
    (installed,) = plugins["context-memory@context-memory"]
    assert (place.folder / installed["installPath"] / "README.md").read_text() == "After"
