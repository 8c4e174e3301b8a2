"""Generates the reference pages of the commands and of MCP, the launcher's list of tools, and the hooks."""

import asyncio
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from mcp.types import Tool

from cm_core.adapters import mcp
from cm_core.adapters.cli import command_table
from cm_core.adapters.hooks.events import EVENTS
from cm_core.adapters.mcp import cognitive
from cm_core.version import VERSION
from devtools.source import ROOT

_HELP_WIDTH = 110
_OPTION_OF_EVERY_COMMAND = re.compile(r"  (-w, |--json|--agent|(-h, )?--help)")

_COMMANDS_OPENING = """\
# Commands

Look up a command's arguments and flags here, or with `cm COMMAND --help`.
`scripts/generate` writes this page from that help.

Every command also takes `-w NAME`, to use another workspace, and `--json`, to print [one JSON object](interfaces.md).
All but `hook`, `mcp` and `serve` take `--agent`, which leaves out what is private.
"""

_MCP_OPENING = """\
# MCP

Look up the tools that an agent gets from `cm mcp` here. `core` is the default set, and `--toolset` picks another.
[Claude Code](claude-code.md) says how to connect it.

A `*` marks an argument that is required. `scripts/generate` writes this page from what the server offers.
"""


def files() -> dict[Path, str]:
    return {
        ROOT / "docs/commands.md": _commands_page(),
        ROOT / "docs/mcp.md": _mcp_page(),
        ROOT / "scripts/core_tools.json": _core_tools(),
        ROOT / "hooks/hooks.json": _hooks(),
    }


def commands() -> Iterator[tuple[str, click.Command]]:
    """Each command with its name. Those of a group, such as `eval run`, follow the group."""
    for summaries in command_table.SECTIONS.values():
        for name in summaries:
            command = command_table.load(name)
            assert command is not None
            yield name, command
            if isinstance(command, click.Group):
                for inner_name, inner in command.commands.items():
                    yield f"{name} {inner_name}", inner


def tools(toolset: str) -> list[Tool]:
    return asyncio.run(mcp.build(toolset, None, None).list_tools())


def _commands_page() -> str:
    parts = [_COMMANDS_OPENING]
    for name, command in commands():
        context = click.Context(command, info_name=f"cm {name}", terminal_width=_HELP_WIDTH)
        lines = [line for line in command.get_help(context).splitlines() if not _OPTION_OF_EVERY_COMMAND.match(line)]
        text = "\n".join(lines).removesuffix("\n\nOptions:")
        parts.append(f"## {name}\n\n```\n{text}\n```\n")
    return "\n".join(parts)


def _mcp_page() -> str:
    lines = [_MCP_OPENING]
    for toolset in ("core", "cognitive", "thoughts"):
        lines += [f"## `--toolset {toolset}`", "", "| Tool | Does | Arguments |", "| --- | --- | --- |"]
        lines += [_tool_row(tool) for tool in tools(toolset)]
        lines.append("")
    lines += ["## Resources of `cognitive`", "", "| Address | Holds |", "| --- | --- |"]
    lines += [f"| `{address}` | {function.__doc__} |" for address, function in cognitive.RESOURCES.items()]
    return "\n".join(lines) + "\n"


def _tool_row(tool: Tool) -> str:
    required = tool.input_schema.get("required", ())
    arguments = []
    for name, schema in tool.input_schema["properties"].items():
        argument = f"`{name}*`" if name in required else f"`{name}`"
        if remarks := _remarks(schema):
            argument += f" ({'; '.join(remarks)})"
        arguments.append(argument)
    return f"| `{tool.name}` | {tool.description} | {', '.join(arguments)} |"


def _remarks(schema: dict[str, Any]) -> list[str]:
    remarks = []
    if schema.get("description"):
        remarks.append(schema["description"])
    if schema.get("enum"):
        remarks.append(" or ".join(schema["enum"]))
    if schema.get("default"):
        remarks.append(f"default {schema['default']}")
    return remarks


def _hooks() -> str:
    """What the plugin registers with Claude Code. `cm setup` copies it into the user's settings."""
    command = '"${CLAUDE_PLUGIN_ROOT}/scripts/cm" hook'
    hooks = {}
    for name, handling in EVENTS.items():
        hook = {"type": "command", "command": command, "timeout": handling.timeout}
        matcher = {"matcher": "|".join(handling.tools)} if handling.tools else {}
        hooks[name] = [{**matcher, "hooks": [hook]}]
    return json.dumps({"hooks": hooks}, indent=2) + "\n"


def _core_tools() -> str:
    """The launcher answers an MCP client with this while it is still building its environment."""
    offered = {
        "version": VERSION,
        "instructions": mcp.build("core", None, None).instructions,
        "tools": [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools("core")],
    }
    return json.dumps(offered, indent=1) + "\n"
