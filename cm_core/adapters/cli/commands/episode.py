from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin
from cm_core.memory import Memory
from cm_core.model.results.notes import Added


@listed(Section.LAYERS, 4)
@command(output.added)
@click.argument("query", metavar="TASK")
@click.option("--reward", type=float, required=True, help="From -1 for a failure to 1 for a success.")
@click.option("--reflection", required=True, metavar="TEXT|-", callback=or_stdin, help="What to learn from it.")
def episode(memory: Memory, query: str, **outcome: Any) -> Added:
    """Save how a task went, and the lesson in it.

    \b
    Examples:
      cm episode "Migrate the orders table" --reward -0.8 --reflection "Take a backup first."
    """
    return memory.episode(query, **outcome)
