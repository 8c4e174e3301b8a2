"""Connects Claude Code. For a checkout, the plugin does the same."""

import json
import os
from pathlib import Path
from typing import Any

from cm_core.config.home import APPLICATION, Home, bundled
from cm_core.model.errors import BadInput
from cm_core.model.hook_names import CLAUDE_CODE
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.ops.agent import hook_upgrade
from cm_core.ops.agent.claude_settings import (
    claude_folder,
    installed,
    json_bytes,
    object_at,
    our_group,
    plugin_hooks,
    read_json,
)
from cm_core.ops.agent.clients import hook_groups, skill
from cm_core.ops.agent.clients.client import Client, Plan, PlannedEdit, mcp_server
from cm_core.ops.agent.clients.hook_groups import with_entry

# What Claude Code calls our MCP server in a tool's name.
_SERVER_OF_SETUP = APPLICATION
_SERVER_OF_PLUGIN = f"plugin_{APPLICATION}_memory"
# Beside the settings. It lists the permissions that we have added, so that an undo leaves the user's own.
_RECORD_OF_PERMISSIONS = f"{APPLICATION}-permissions.json"


class ClaudeCode(Client):
    name = CLAUDE_CODE

    def plan_setup(self, *, allow_reading: bool) -> Plan:
        settings = _Settings()
        has_plugin, hook_programs = installed()
        if allow_reading and has_plugin and not hook_programs:
            # The plugin has all the rest, which would otherwise run twice.
            record = settings.allow(_reading_tools(_SERVER_OF_PLUGIN))
            return Plan([settings.edit(), record])

        settings.set_hooks({event: our_group(event, hook_groups.our_command()) for event in plugin_hooks()})
        tools = _reading_tools(_SERVER_OF_SETUP)
        record = settings.allow(tools) if allow_reading else None
        edits = [
            settings.edit(),
            record,
            _plan_mcp_server(mcp_server()),
            skill.plan(claude_folder(), self.name, is_wanted=True),
        ]
        if settings.allows(tools):
            return Plan(edits)
        return Plan(edits, [Notice(Code.READING_NEEDS_APPROVAL)])

    def plan_undo(self) -> Plan:
        settings = _Settings()
        settings.set_hooks({})
        record = settings.take_back_permissions()
        return Plan(
            [settings.edit(), record, _plan_mcp_server(None), skill.plan(claude_folder(), self.name, is_wanted=False)]
        )

    def record_setup(self, home: Home) -> None:
        hook_upgrade.record_events(home)


class _Settings:
    """The user's settings.json, with the changes that have been planned for it."""

    def __init__(self) -> None:
        self._file = claude_folder() / "settings.json"
        self._record = claude_folder() / _RECORD_OF_PERMISSIONS
        self._values = read_json(self._file)
        self._descriptions: list[str] = []

    def set_hooks(self, wanted: dict[str, hook_groups.Group]) -> None:
        self._values, description = hook_groups.with_ours(self._values, wanted, self._file)
        if description:
            self._descriptions.append(description)

    def allows(self, tools: list[str]) -> bool:
        return set(tools) <= set(self._allowed())

    def allow(self, tools: list[str]) -> PlannedEdit | None:
        """Returns the edit to our record of what has been allowed."""
        allowed = self._allowed()
        added = [tool for tool in tools if tool not in allowed]
        if not added:
            return None
        record = read_json(self._record) or {"before": self._empty_permissions()}
        record["added"] = sorted({*_texts_at(record, "added", self._record), *added})
        permissions = object_at(self._values, "permissions", self._file)
        self._values = self._values | {"permissions": permissions | {"allow": [*allowed, *added]}}
        self._descriptions.append(f"allow {', '.join(added)}")
        return PlannedEdit(self._record, json_bytes(record), "note what was allowed, for an undo")

    def take_back_permissions(self) -> PlannedEdit | None:
        """Returns the edit that removes our record."""
        if not self._record.exists():
            return None
        record = read_json(self._record)
        added = _texts_at(record, "added", self._record)
        allowed = self._allowed()
        if removed := [tool for tool in allowed if tool in added]:
            permissions = object_at(self._values, "permissions", self._file)
            permissions = with_entry(permissions, "allow", [tool for tool in allowed if tool not in added])
            before = object_at(record, "before", self._record)
            if "permissions" in before:
                permissions = object_at(before, "permissions", self._record) | permissions
                self._values = self._values | {"permissions": permissions}
            else:
                self._values = with_entry(self._values, "permissions", permissions)
            self._descriptions.append(f"no longer allow {', '.join(removed)}")
        return PlannedEdit(self._record, None, "remove the note of what was allowed")

    def edit(self) -> PlannedEdit | None:
        if not self._descriptions:
            return None
        return PlannedEdit(self._file, json_bytes(self._values), "; ".join(self._descriptions))

    def _allowed(self) -> list[str]:
        return _texts_at(object_at(self._values, "permissions", self._file), "allow", self._file)

    def _empty_permissions(self) -> dict[str, Any]:
        """Returns the keys that the user has, without their contents. An undo keeps those even if they are empty."""
        if "permissions" not in self._values:
            return {}
        has_list = "allow" in object_at(self._values, "permissions", self._file)
        return {"permissions": {"allow": []} if has_list else {}}


def _reading_tools(server: str) -> list[str]:
    """Returns Claude Code's names of the MCP tools that only read."""
    tools = json.loads(bundled("scripts/core_tools.json").read_bytes())["tools"]
    return [f"mcp__{server}__{tool['name']}" for tool in tools if tool["annotations"]["readOnlyHint"]]


def _texts_at(table: dict[str, Any], key: str, file: Path) -> list[str]:
    value = table.get(key) or []
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise BadInput(f'{file}: "{key}" must be a list of texts. Mend it first.')
    return value


def _plan_mcp_server(server: dict[str, Any] | None) -> PlannedEdit | None:
    folder = claude_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else Path.home()
    file = folder / ".claude.json"
    config = read_json(file)
    servers = object_at(config, "mcpServers", file)
    servers.pop(APPLICATION, None)
    if server:
        servers[APPLICATION] = server

    new_config = with_entry(config, "mcpServers", servers)
    if new_config == config:
        return None
    action = "add" if server else "remove"
    return PlannedEdit(file, json_bytes(new_config), f"{action} the MCP server {APPLICATION}")
