from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.history import History

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_COMMIT_CHARACTERS = 10


def show(result: History) -> None:
    if not result.changes:
        output.line("Nothing has happened yet.")
    for change in result.changes:
        output.line(
            output.styled(change.commit[:_COMMIT_CHARACTERS], fg="yellow"),
            output.dim(f"{output.local_time(change.at)} {change.author}:"),
            change.summary,
        )
        for text in (change.diff or "").splitlines():
            output.line("   ", output.styled(text, fg=_COLOURS.get(text[:1])))


@listed(Section.HISTORY, 1)
@command(show)
@click.argument("id", required=False)
@click.option("--limit", type=int, default=50, show_default=True, help="At most this many.")
@click.option("--diff", is_flag=True, help="Show the lines that changed.")
def history(memory: Memory, id: str | None, **options: Any) -> History:
    """Show who changed what, and when.

    \b
    Examples:
      cm history
      cm history dec-7k3m9q --diff
    """
    return memory.history(id, **options)
