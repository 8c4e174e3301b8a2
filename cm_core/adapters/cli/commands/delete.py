import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.notes import Deleted


def show(deleted: Deleted) -> None:
    output.line("Deleted", output.note_id(deleted.id), output.dim(f"To undo it: cm restore {deleted.id}"))


@listed(Section.HISTORY, 2)
@command(show)
@click.argument("id")
def delete(memory: Memory, id: str) -> Deleted:
    """Remove a note, in a way that can be undone.

    Its relations go with it, and its children move up.

    \b
    Examples:
      cm delete tho-x41bq2
    """
    return memory.delete(id)
