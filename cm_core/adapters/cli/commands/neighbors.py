from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.results.graph import Neighbors


def show(result: Neighbors) -> None:
    for other in result.neighbors:
        output.neighbor(other, "  " * (other.depth - 1))
    if not result.total:
        output.line("No neighbours.")
    elif more := result.total - len(result.neighbors):
        output.line(output.dim(f"And {more:,} more."))


@listed(Section.RELATIONS, 4)
@command(show)
@click.argument("id")
@click.option("--depth", type=int, default=1, show_default=True, help=f"Steps, at most {vocab.MAX_DEPTH}.")
@click.option("--relation", help="Follow only this relation.")
@click.option("--direction", metavar="out|in|both", default="both", help="With --relation, in follows it backwards.")
@click.option("--limit", type=int, help="At most this many.")
def neighbors(memory: Memory, id: str, **options: Any) -> Neighbors:
    """List the notes that a note is related or linked to.

    A note can also be named as a wikilink would name it.

    \b
    Examples:
      cm neighbors "Blade Runner"
      cm neighbors arch-7k3m9q --relation depends_on --depth 3
    """
    return memory.neighbors(id, **options)
