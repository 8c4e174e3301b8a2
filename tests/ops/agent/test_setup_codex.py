"""`cm setup codex` edits Codex's settings, and leaves them as they were after an undo."""

import json
import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cm, run, write

from cm_core import BadInput
from cm_core.adapters.hooks.events import EVENTS
from cm_core.ops.agent.clients import codex, toml_table
from cm_core.ops.health import doctor_checks

CONFIG = """# My settings
model = "gpt-5.5"   # for now

[mcp_servers.docs]
command = 'docs'

[projects."/work/shop"]
trust_level = "trusted"
# The end"""
THEIR_HOOKS = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}


@pytest.fixture
def folder(place, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(place.folder / "my codex"))
    return place.folder / "my codex"


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def codes(result):
    return [advice.code.name for advice in result.advice]


def test_setup_keeps_the_users_settings_and_can_be_undone(memory, folder):
    config = write(folder / "config.toml", CONFIG)
    hooks = write(folder / "hooks.json", json.dumps(THEIR_HOOKS, indent=2) + "\n")
    before = files_in(folder)
    assert len(cm("setup", "codex", "--dry-run")["changes"]) == 3
    assert files_in(folder) == before

    assert codes(memory.setup("codex")) == ["CODEX_NEEDS_TRUST"]
    assert config.read_text().startswith(CONFIG)
    settings = tomllib.loads(config.read_text())
    assert "hooks" not in settings
    assert settings["mcp_servers"]["context-memory"]["env"]["CM_HOME"] == os.environ["CM_HOME"]
    assert json.loads(hooks.read_text())["hooks"]["Stop"][0] == THEIR_HOOKS["hooks"]["Stop"][0]
    assert memory.setup("codex").changes == []

    memory.setup("codex", undo=True)
    assert files_in(folder) == before
    assert memory.setup("codex", undo=True).changes == []


def test_an_undo_removes_the_files_that_the_setup_created(memory, folder):
    memory.setup("codex")
    assert len(files_in(folder)) == 3
    memory.setup("codex", undo=True)
    assert files_in(folder) == {}


def test_what_is_added_later_outlives_a_second_setup_and_an_undo(memory, folder, monkeypatch):
    config = write(folder / "config.toml", CONFIG + "\n")
    memory.setup("codex")
    later = '\n# Trust\n[hooks.state."a"]\ntrusted_hash = "sha256:1"\n'
    approval = '\n[mcp_servers.context-memory.tools.memory_update]\napproval_mode = "approve"\n'
    write(config, config.read_text() + approval + later)
    monkeypatch.setenv("CM_HOME", "/elsewhere")

    memory.setup("codex")
    server = tomllib.loads(config.read_text())["mcp_servers"]["context-memory"]
    assert server["env"]["CM_HOME"] == "/elsewhere"
    assert server["tools"] == {"memory_update": {"approval_mode": "approve"}}
    memory.setup("codex", undo=True)
    assert config.read_text() == CONFIG + "\n" + later


def test_the_users_own_server_and_switch_are_left_and_named(memory, folder):
    theirs = "features.hooks = false\n[mcp_servers.context-memory]\ncommand = 'cm'\n"
    config = write(folder / "config.toml", theirs)
    assert codes(memory.setup("codex")) == ["CODEX_SERVER_KEPT", "CODEX_HOOKS_OFF", "CODEX_NEEDS_TRUST"]
    memory.setup("codex", undo=True)
    assert config.read_text() == theirs


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("config.toml", b'model = "a"\nmodel = "b"\n', "line 2"),
        ("config.toml", b"model = '\xff'", "not valid TOML"),
        ("config.toml", b"mcp_servers = 3", "must be a table"),
        ("config.toml", b"mcp_servers = { docs = { command = 'docs' } }", "written inline"),
        ("hooks.json", b"{broken", "not valid JSON"),
        ("hooks.json", b'{"hooks": {"Stop": ["say done"]}}', "unknown form"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause_and_nothing_is_written(memory, folder, name, content, cause):
    folder.mkdir()
    (folder / name).write_bytes(content)
    with pytest.raises(BadInput, match=f"{name}.*{cause}"):
        memory.setup("codex")
    assert files_in(folder) == {folder / name: content}


def test_codex_waits_as_long_as_each_hook_may_take():
    timeouts = dict(codex.TIMEOUTS)
    timeouts["PostToolUseFailure"] = timeouts["PostToolUse"]
    # Codex allows no more, and Stop has captured the conversation by then.
    assert timeouts.pop("SessionEnd") == 3
    assert [event for event in EVENTS.keys() & timeouts.keys() if timeouts[event] < EVENTS[event].seconds + 2] == []


PIECES = [
    "",
    "  ",
    "# [servers.ours] # Ours",
    'text = """\n[servers.ours] # Ours\n"""',
    "rows = [\n[1],\n['ours']\n]",
    "ratio = nan # ä",
    "[servers]",
    "[servers.other]\ncommand = 'x'",
    '  [ "projects" . "/a" ] # Ours',
    "[[hooks.Stop]]",
]


@given(
    pieces=st.lists(st.sampled_from(PIECES), unique=True),
    line_end=st.sampled_from(["\n", "\r\n"]),
    start=st.sampled_from(["", "\ufeff"]),
    later=st.sampled_from(["", "\n[later]\n", "\n# About it\n[later]\nkey = 1"]),
)
def test_adding_a_table_and_removing_it_leaves_every_byte(pieces, line_end, start, later):
    text = start + "\n".join(pieces).replace("\n", line_end)
    values = {"command": 'a "b"\\', "env": {"A": "1"}}
    assert not toml_table.has_comment(text, "servers", "ours", "Ours")
    added = toml_table.added(text, "servers", "ours", values, "Ours") + later
    assert toml_table.parse(added)["servers"]["ours"] == values
    assert toml_table.has_comment(added, "servers", "ours", "Ours")
    assert toml_table.removed(added, "servers", "ours") == text + later


def test_the_doctor_follows_an_installation_from_nothing_to_its_first_call(memory, folder):
    def findings():
        (part,) = [part for part in doctor_checks.PARTS if part.name == "Codex"]
        return [f"{finding.state}: {finding.detail}" for finding in part.check(memory._caller)]

    assert findings() == []
    config = write(folder / "config.toml", "")
    assert findings() == ["optional: Codex has no hooks of ours."]
    memory.setup("codex")
    assert findings()[0].startswith("warning: Codex skips the hooks that are not trusted")

    events = "session_start user_prompt_submit pre_tool_use post_tool_use subagent_start subagent_stop stop"
    for event in [*events.split(), "post_compact", "session_end"]:
        trust = f'\n[hooks.state."{folder}/hooks.json:{event}:0:0"]\ntrusted_hash = "sha256:1"\n'
        write(config, config.read_text() + trust)
    assert memory.setup("codex").advice == []
    assert findings() == ["optional: Codex has not called the hooks lately."]
    run("hook", stdin=json.dumps({"hook_event_name": "Stop", "session_id": "a", "transcript_path": "rollout-a.jsonl"}))
    assert findings()[0].startswith("ok: Codex last called a hook")

    write(config, config.read_text() + "enabled = false\n")
    assert findings()[0].endswith("switched off: SessionEnd.")
