"""`cm setup` and the plugin connect Claude Code."""

import json
import os
from pathlib import Path

from support import ROOT, cm, write

EVENTS = {
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "SubagentStart",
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
