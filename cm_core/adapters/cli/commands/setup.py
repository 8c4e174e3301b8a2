import json
from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Setup


def show(result: Setup) -> None:
    client = click.get_current_context().params["client"]
    if not client:
        output.line("For Claude Code, run: cm setup claude-code\nFor Codex, run: cm setup codex")
        output.line("For any other MCP client, add this to its configuration:\n")
        output.line(json.dumps(result.mcp, indent=2, ensure_ascii=False))
        return
    for edit in result.changes:
        output.line(output.note_id(edit.path), edit.change)
    if result.applied:
        was_undone = click.get_current_context().params["undo"]
        hint = "" if was_undone else f"To undo it: cm setup {client} --undo"
        output.line("Done. It takes effect with the next session.", hint)
    else:
        output.line("Nothing was changed." if result.changes else "There is nothing to change.")
    for advice in result.advice:
        output.line(advice)


@listed(Section.RUNNING, 2)
@command(show)
@click.argument("client", metavar="[claude-code|codex]", required=False)
@click.option("--allow-reading", is_flag=True, help="Also let Claude Code call the tools that only read, unasked.")
@click.option("--undo", is_flag=True, help="Take out what it has added.")
@click.option("--dry-run", is_flag=True, help="Only show what it would change.")
def setup(memory: Memory, client: str | None, **options: Any) -> Setup:
    """Connect Claude Code or Codex, or print the MCP configuration for others.

    It adds hooks, the MCP server and the skill, and keeps your other settings. With Claude Code's plugin, you need it
    only for --allow-reading.

    \b
    Examples:
      cm setup claude-code --allow-reading
      cm setup codex --dry-run
      cm setup
    """
    return memory.setup(client, **options)
