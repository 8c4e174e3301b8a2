import json
from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Setup


def show(result: Setup) -> None:
    if not click.get_current_context().params["client"]:
        output.line(
            "For Claude Code, run: cm setup claude-code\nFor any other MCP client, add this to its configuration:\n"
        )
        output.line(json.dumps(result.mcp, indent=2, ensure_ascii=False))
        return
    for edit in result.changes:
        output.line(output.note_id(edit.path), edit.change)
    if result.applied:
        was_undone = click.get_current_context().params["undo"]
        hint = "" if was_undone else "To undo it: cm setup claude-code --undo"
        output.line("Done. It takes effect with Claude Code's next session.", hint)
    else:
        output.line("Nothing was changed." if result.changes else "There is nothing to change.")


@listed(Section.RUNNING, 2)
@command(show)
@click.argument("client", metavar="[claude-code]", required=False)
@click.option("--undo", is_flag=True, help="Take out what it has added.")
@click.option("--dry-run", is_flag=True, help="Only show what it would change.")
def setup(memory: Memory, client: str | None, **options: Any) -> Setup:
    """Connect Claude Code, or print the MCP configuration for others.

    It adds hooks, the MCP server and the skill, and keeps your other settings. Skip it if you use the plugin.

    \b
    Examples:
      cm setup claude-code --dry-run
      cm setup
    """
    return memory.setup(client, **options)
