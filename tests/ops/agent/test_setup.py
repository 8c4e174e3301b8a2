"""`cm setup` and the plugin connect Claude Code."""

import json
import os
from pathlib import Path

import pytest
from support import ROOT, cm, write

EVENTS = {
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUseFailure",
    "PostToolUse",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "PostCompact",
    "SessionEnd",
}


def test_setup_keeps_other_settings_and_can_be_undone():
    theirs = {"model": "opus", "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    settings = write(Path.home() / ".claude/settings.json", json.dumps(theirs))
    state = write(Path.home() / ".claude.json", json.dumps({"numStartups": 4}))
    assert len(cm("setup", "claude-code", "--dry-run")["changes"]) == 3
    assert json.loads(settings.read_text()) == theirs
    cm("setup", "claude-code")
    assert cm("setup", "claude-code")["changes"] == []
    hooks = json.loads(settings.read_text())["hooks"]
    assert set(hooks) == EVENTS
    assert hooks["Stop"][0] == theirs["hooks"]["Stop"][0]
    assert json.loads(state.read_text())["mcpServers"] == cm("setup")["mcp"]["mcpServers"]
    assert os.environ["CM_HOME"] in hooks["Stop"][1]["hooks"][0]["command"]
    cm("setup", "claude-code", "--undo")
    assert json.loads(settings.read_text()) == theirs
    assert json.loads(state.read_text()) == {"numStartups": 4}
    assert not list(settings.parent.rglob("SKILL.md"))
    write(settings, "{broken")
    assert "left as it is" in cm("setup", "claude-code", status=2)["error"]["message"]


def test_the_plugins_hooks_call_the_launcher():
    hooks = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"]
    assert set(hooks) == EVENTS
    assert os.access(ROOT / "scripts/cm", os.X_OK)


READING = ["memory_search", "memory_get", "memory_graph", "memory_context", "memory_recent", "memory_status"]


@pytest.mark.parametrize(
    "theirs",
    [
        {},
        {"permissions": {}},
        {"permissions": {"allow": [], "deny": ["WebFetch"]}},
        {"permissions": {"allow": ["Bash(ls *)", "mcp__context-memory__memory_get"]}},
    ],
)
def test_reading_is_offered_then_allowed_and_an_undo_leaves_the_users_own_permissions(memory, theirs):
    settings = write(Path.home() / ".claude/settings.json", json.dumps(theirs))
    (offer,) = memory.setup("claude-code").advice
    assert offer.endswith("cm setup claude-code --allow-reading")
    assert json.loads(settings.read_text()).get("permissions") == theirs.get("permissions")

    memory.setup("claude-code", allow_reading=True)
    allowed = json.loads(settings.read_text())["permissions"]["allow"]
    assert sorted(set(allowed) - {"Bash(ls *)"}) == sorted(f"mcp__context-memory__{tool}" for tool in READING)
    for again in (memory.setup("claude-code", allow_reading=True), memory.setup("claude-code")):
        assert again.changes == again.advice == []

    memory.setup("claude-code", undo=True)
    assert json.loads(settings.read_text()) == theirs
    assert [file for file in settings.parent.rglob("*") if file.is_file()] == [settings]


def test_setup_renews_a_hook_for_other_tools_in_its_place(memory):
    memory.setup("claude-code")
    file = Path.home() / ".claude/settings.json"
    settings = json.loads(file.read_text())
    groups = settings["hooks"]["PreToolUse"]
    groups.append({"hooks": [{"type": "command", "command": "say tool"}]})
    write(file, json.dumps(settings).replace(groups[0]["matcher"], "Bash"))
    memory.setup("claude-code")
    assert json.loads(file.read_text())["hooks"]["PreToolUse"] == groups
