"""Installs our hooks, MCP server and skill in Claude Code. For a checkout, the plugin does the same."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cm_core.config.home import APPLICATION, bundled
from cm_core.model.errors import BadInput
from cm_core.model.results.health import Edit, Setup
from cm_core.ops.agent import hook_upgrade
from cm_core.ops.agent.claude_settings import (
    HOOK_MARKER,
    claude_folder,
    json_bytes,
    object_at,
    our_group,
    plugin_hooks,
    read_json,
    strings_in,
    unknown_form,
)
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.store import files

# This ends the skill that we write, so that an undo recognises it.
_SKILL_MARKER = "<!-- Written by cm setup claude-code. -->\n"
# If one of these is set now, Claude Code's calls get the same value.
_PATH_VARIABLES = ("CM_HOME", "CM_STATE", "CM_CACHE", "CM_POSTGRES_BIN")


@dataclass(frozen=True)
class _Launcher:
    """How another program runs this installation of `cm`."""

    command: list[str]
    environment: dict[str, str]

    def as_shell_command(self) -> str:
        assignments = [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]
        return " ".join([*assignments, shlex.join(self.command)])

    def as_mcp_server(self) -> dict[str, Any]:
        program, *arguments = self.command
        return {"type": "stdio", "command": program, "args": [*arguments, "mcp"], "env": self.environment}


@dataclass(frozen=True)
class _PlannedEdit:
    file: Path
    # The file's new content. None deletes the file.
    data: bytes | None
    description: str


@operation
def setup(caller: Caller, client: str | None = None, *, undo: bool = False, dry_run: bool = False) -> Setup:
    """Return the MCP configuration for any client. For `claude-code`, also install the hooks, MCP server and skill.

    `undo` removes those again. `dry_run` only lists the changes.
    """
    launcher = _Launcher(_command(), _environment())
    if client not in (None, "claude-code") or (undo and not client):
        raise BadInput(
            "Only claude-code can be set up, or undone. Without a name, this prints the configuration for others."
        )
    planned = []
    if client:
        planned = _plan(None if undo else launcher)
    if not dry_run:
        # Dotfile managers keep these files behind symbolic links, which have to stay links.
        files.write_all({edit.file.resolve(): edit.data for edit in planned})
        if client and not undo:
            hook_upgrade.record_events(caller.home)
    return Setup(
        changes=[Edit(str(edit.file), edit.description) for edit in planned],
        applied=bool(planned) and not dry_run,
        mcp={"mcpServers": {APPLICATION: launcher.as_mcp_server()}},
    )


def _command() -> list[str]:
    script = bundled("scripts/cm")
    is_checkout = (script.parent.parent / "pyproject.toml").exists()
    if is_checkout:
        return [str(script)]
    return [sys.executable, "-P", "-m", "cm_core"]


def _environment() -> dict[str, str]:
    environment = {}
    for name in _PATH_VARIABLES:
        if path := os.environ.get(name):
            environment[name] = os.path.abspath(os.path.expanduser(path))
    return environment


def _plan(launcher: _Launcher | None) -> list[_PlannedEdit]:
    """Returns an edit for each file that has to change. With no launcher, the edits take out what is ours."""
    edits = [_plan_hooks(launcher), _plan_mcp_server(launcher), _plan_skill(launcher)]
    return [edit for edit in edits if edit]


def _plan_hooks(launcher: _Launcher | None) -> _PlannedEdit | None:
    file = claude_folder() / "settings.json"
    settings = read_json(file)
    hooks = object_at(settings, "hooks", file)
    command = f"{launcher.as_shell_command()} hook" if launcher else None
    changed_events = []
    try:
        for event in plugin_hooks():
            present = hooks.get(event, [])
            groups = _without_our_hooks(present)
            present_commands = {text for text in strings_in(present) if text.endswith(HOOK_MARKER)}
            wanted_commands = {command + HOOK_MARKER} if command else set()
            # A hook that is right keeps its place, and any timeout that the user has given it.
            if present_commands == wanted_commands:
                continue
            if command:
                groups.append(our_group(event, command + HOOK_MARKER))
            hooks = _with_entry(hooks, event, groups)
            changed_events.append(event)
    except (TypeError, KeyError, AttributeError) as error:
        raise unknown_form(file) from error

    if not changed_events:
        return None
    new_settings = _with_entry(settings, "hooks", hooks)
    events = ", ".join(changed_events)
    description = f"add a hook for {events}: {command}" if command else f"remove a hook for {events}"
    return _PlannedEdit(file, json_bytes(new_settings), description)


def _without_our_hooks(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Takes our hooks out of an event's groups of hooks. A group that had only ours is dropped."""
    remaining_groups = []
    for group in groups:
        other_hooks = [hook for hook in group["hooks"] if not hook.get("command", "").endswith(HOOK_MARKER)]
        was_empty = not group["hooks"]
        if other_hooks or was_empty:
            remaining_groups.append(group | {"hooks": other_hooks})
    return remaining_groups


def _plan_mcp_server(launcher: _Launcher | None) -> _PlannedEdit | None:
    folder = claude_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    file = folder / ".claude.json"
    config = read_json(file)
    servers = object_at(config, "mcpServers", file)
    servers.pop(APPLICATION, None)
    if launcher:
        servers[APPLICATION] = launcher.as_mcp_server()

    new_config = _with_entry(config, "mcpServers", servers)
    if new_config == config:
        return None
    action = "add" if launcher else "remove"
    return _PlannedEdit(file, json_bytes(new_config), f"{action} the MCP server {APPLICATION}")


def _plan_skill(launcher: _Launcher | None) -> _PlannedEdit | None:
    file = claude_folder() / "skills" / APPLICATION / "SKILL.md"
    wanted = _skill_text(launcher).encode() if launcher else None
    present = files.read(file)
    if present == wanted:
        return None
    # A skill that someone put there in another way is theirs.
    if present is not None and not present.endswith(_SKILL_MARKER.encode()):
        return None
    action = "add" if launcher else "remove"
    return _PlannedEdit(file, wanted, f"{action} the skill")


def _skill_text(launcher: _Launcher) -> str:
    """Returns SKILL.md for use outside a checkout, where there are no scripts and no README beside it."""
    text = bundled("SKILL.md").read_text(encoding="utf-8")
    text = text.replace("scripts/cm", "cm")
    text = text.replace("(README.md)", "(cm --help)")
    text = re.sub(r"cm_(\w+)\.py", r"cm \1", text)
    return f"{text}\nRun `cm` as: `{launcher.as_shell_command()}`\n\n{_SKILL_MARKER}"


def _with_entry(table: dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """Returns a copy with this value. An empty value removes the key, unless the user had left it empty too."""
    copy = dict(table)
    if value:
        copy[key] = value
    elif copy.get(key):
        del copy[key]
    return copy
