from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import joined, or_stdin, sources
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.results.notes import Added


@listed(Section.LAYERS, 1)
@command(output.added)
@click.argument("text", callback=or_stdin)
@sources()
@click.option("--title", help="Default: the first sentence.")
@click.option("--tags", metavar="A,B", multiple=True, callback=joined, help="Tags, separated by commas.")
@click.option("--confidence", metavar="|".join(vocab.CONFIDENCES), help="Default: medium.")
@click.option("--strength", type=float, help="From 0 to 1.")
def insight(memory: Memory, text: str, **fields: Any) -> Added:
    """Save what follows from some messages.

    It is checked against them. A weak one is kept, with a warning.

    \b
    Examples:
      cm insight "Releases moved to Tuesday, to avoid weekends." --sources 'standup#3,standup#4'
    """
    return memory.insight(text, **fields)
