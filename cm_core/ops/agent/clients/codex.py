"""Connects Codex CLI: the MCP server goes into its config.toml, and the hooks into its hooks.json.

Codex runs a hook only once the user has trusted it, and keeps that trust in config.toml. We read it, and never give it.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cm_core.config import launcher
from cm_core.config.home import APPLICATION
from cm_core.formats.histories.codex import codex_folder
from cm_core.model.errors import BadInput, reason
from cm_core.model.hook_names import CODEX
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.ops.agent.claude_settings import json_bytes, object_at, program_of, read_json
from cm_core.ops.agent.clients import hook_groups, skill, toml_table
from cm_core.ops.agent.clients.client import Client, Plan, PlannedEdit, mcp_server
from cm_core.store import files

# How many seconds Codex waits for each event's hook. It allows no more than 3 at the end of a session.
# A change here, or to the matchers, makes every user trust the hook again.
TIMEOUTS = {
    "SessionStart": 10,
    "UserPromptSubmit": 3,
    "PreToolUse": 5,
    # Codex has no event for a failure, so this one has to look at every command.
    "PostToolUse": 5,
    "SubagentStart": 10,
    "SubagentStop": 10,
    "Stop": 10,
    "PostCompact": 10,
    "SessionEnd": 3,
}
_MATCHERS = {"PreToolUse": "Bash|apply_patch", "PostToolUse": "Bash"}

_SERVERS = "mcp_servers"
# It follows the header of the table that we write, so that an undo recognises it.
_MARKER = "Added by cm setup codex"
# Codex gives a hook all its variables, and an MCP server only those that are listed. Both must reach the same daemon.
_PASSED_VARIABLES = [
    "CM_HOME",
    "CM_STATE",
    "CM_CACHE",
    "CM_WORKSPACE",
    "CM_POSTGRES_BIN",
    "CM_DATABASE_URL",
    "CM_TIME_FACTOR",
    "XDG_STATE_HOME",
    "XDG_CACHE_HOME",
]
_SKILL_ADDITION = (
    "In Codex, use the `memory_*` MCP tools wherever one fits. The sandbox keeps `cm` from the memory's folder and "
    "from its background process, so a `cm` command needs the user's approval to run outside it."
)


@dataclass(frozen=True, kw_only=True)
class Installation:
    """What Codex has of ours. The lists name events."""

    programs: list[str]
    has_server: bool
    missing: list[str]
    # The user has not trusted these, or has switched them off.
    not_run: list[str]
    are_all_hooks_off: bool
    # When the file of hooks was last written, in seconds since 1970.
    changed_at: float


class Codex(Client):
    name = CODEX

    def plan_setup(self, *, allow_reading: bool) -> Plan:
        """Codex runs the tools that only read without asking, so `allow_reading` has nothing to add."""
        config = _Config()
        hooks_edit = _plan_hooks({event: _our_group(event) for event in TIMEOUTS})
        skill_edit = skill.plan(codex_folder(), self.name, is_wanted=True, addition=_SKILL_ADDITION)
        advice = []
        if config.server is not None and not config.is_server_ours:
            advice.append(Notice(Code.CODEX_SERVER_KEPT, file=config.file))
        if config.are_hooks_off:
            advice.append(Notice(Code.CODEX_HOOKS_OFF, file=config.file))
        if hooks_edit or installation().not_run:
            advice.append(Notice(Code.CODEX_NEEDS_TRUST))
        return Plan([hooks_edit, config.plan_server(), skill_edit], advice)

    def plan_undo(self) -> Plan:
        return Plan([_plan_hooks({}), _Config().plan_removal(), skill.plan(codex_folder(), self.name, is_wanted=False)])


def installation() -> Installation:
    """Raises `BadInput` if Codex's settings are damaged."""
    config = _Config()
    hooks = _our_hooks()
    states = {hook.event: config.state_of_hook(hook.key) for hook in hooks}
    return Installation(
        programs=sorted({program_of(hook.command) for hook in hooks}),
        has_server=config.server is not None,
        missing=[event for event in TIMEOUTS if event not in states],
        not_run=[event for event, state in states.items() if not _is_trusted_and_on(state)],
        are_all_hooks_off=config.are_hooks_off,
        changed_at=_hooks_file().stat().st_mtime if hooks else 0,
    )


def asks_before_tool_calls() -> bool:
    """Whether Codex runs the hook that guards need."""
    try:
        installed = installation()
    except (BadInput, OSError):
        return False
    return not installed.are_all_hooks_off and "PreToolUse" not in installed.missing + installed.not_run


class _Config:
    """The user's config.toml."""

    def __init__(self) -> None:
        self.file = codex_folder() / "config.toml"
        data = files.read(self.file)
        try:
            self._text = None if data is None else data.decode()
            self._values = toml_table.parse(self._text or "")
        except (ValueError, RecursionError) as error:
            message = f"{self.file} is not valid TOML, and is left as it is: {reason(error)}. Mend it first."
            raise BadInput(message) from error
        servers = self._values.get(_SERVERS, {})
        if not isinstance(servers, dict):
            raise BadInput(f'{self.file}: "{_SERVERS}" must be a table. Mend it first.')
        self.server = servers.get(APPLICATION)
        self.is_server_ours = toml_table.has_comment(self._text or "", _SERVERS, APPLICATION, _MARKER)

    @property
    def are_hooks_off(self) -> bool:
        features = object_at(self._values, "features", self.file)
        # The second is the flag's earlier name.
        return features.get("hooks", features.get("codex_hooks")) is False

    def state_of_hook(self, key: str) -> dict[str, Any]:
        states = object_at(object_at(self._values, "hooks", self.file), "state", self.file)
        return object_at(states, key, self.file)

    def plan_server(self) -> PlannedEdit | None:
        if self.server is not None and not self.is_server_ours:
            return None
        ours = mcp_server()
        # What the user has added to our table stays, such as a variable or the approval of a tool.
        wanted = {"command": ours["command"], "args": ours["args"], "env_vars": _PASSED_VARIABLES} | (self.server or {})
        if wanted["command"] != ours["command"]:
            wanted |= {"command": ours["command"], "args": ours["args"]}
        variables = object_at(wanted, "env", self.file)
        others = {name: value for name, value in variables.items() if name not in launcher.PATH_VARIABLES}
        wanted = hook_groups.with_entry(wanted, "env", others | ours["env"])
        if wanted == self.server:
            return None
        try:
            text = toml_table.added(self._without_server(), _SERVERS, APPLICATION, wanted, _MARKER)
        except toml_table.CannotEdit as error:
            raise self._cannot_edit() from error
        return PlannedEdit(self.file, text.encode(), f"add the MCP server {APPLICATION}")

    def plan_removal(self) -> PlannedEdit | None:
        if not self.is_server_ours:
            return None
        text = self._without_server()
        # A file behind a symbolic link has to stay, or the link would dangle.
        is_deleted = text is None and not self.file.is_symlink()
        data = None if is_deleted else (text or "").encode()
        return PlannedEdit(self.file, data, f"remove the MCP server {APPLICATION}")

    def _without_server(self) -> str | None:
        if self._text is None or self.server is None:
            return self._text
        try:
            return toml_table.removed(self._text, _SERVERS, APPLICATION)
        except toml_table.CannotEdit as error:
            raise self._cannot_edit() from error

    def _cannot_edit(self) -> BadInput:
        return BadInput(
            f'{self.file} is left as it is, because "{_SERVERS}" is written inline, and cannot take a table. '
            f"Give each server a header of its own, such as [{_SERVERS}.name], and try again."
        )


def _is_trusted_and_on(state: dict[str, Any]) -> bool:
    return "trusted_hash" in state and state.get("enabled") is not False


def _hooks_file() -> Path:
    return codex_folder() / "hooks.json"


def _our_group(event: str) -> hook_groups.Group:
    group = {"hooks": [{"type": "command", "command": hook_groups.our_command(), "timeout": TIMEOUTS[event]}]}
    if event in _MATCHERS:
        return {"matcher": _MATCHERS[event], **group}
    return group


def _plan_hooks(wanted: dict[str, hook_groups.Group]) -> PlannedEdit | None:
    file = _hooks_file()
    settings, description = hook_groups.with_ours(read_json(file), wanted, file)
    if not description:
        return None
    is_deleted = not settings and not file.is_symlink()
    return PlannedEdit(file, None if is_deleted else json_bytes(settings), description)


@dataclass(frozen=True, kw_only=True)
class _InstalledHook:
    event: str
    command: str
    # What Codex calls it in config.toml.
    key: str


def _our_hooks() -> list[_InstalledHook]:
    file = _hooks_file()
    events = object_at(read_json(file), "hooks", file)
    ours = []
    for event in TIMEOUTS:
        in_snake_case = re.sub(r"(?<=.)([A-Z])", r"_\1", event).lower()
        try:
            for group_number, group in enumerate(events.get(event, [])):
                for number, hook in enumerate(group["hooks"]):
                    if hook_groups.is_ours(hook):
                        key = f"{file}:{in_snake_case}:{group_number}:{number}"
                        ours.append(_InstalledHook(event=event, command=hook["command"], key=key))
        except (TypeError, KeyError, AttributeError) as error:
            raise hook_groups.unknown_form(file, event) from error
    return ours
