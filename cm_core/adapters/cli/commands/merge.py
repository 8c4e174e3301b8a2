import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.notes import Updated


def show(merged: Updated) -> None:
    output.line("Merged into", output.note_id(merged.id), output.dim(merged.path))


@listed(Section.HISTORY, 6)
@command(show)
@click.argument("id")
@click.argument("other")
def merge(memory: Memory, id: str, other: str) -> Updated:
    """Make one note of two.

    The first stays, and gets the other's text, tags, relations and children.

    \b
    Examples:
      cm merge dec-7k3m9q dec-x41bq2
    """
    return memory.merge(id, other)
