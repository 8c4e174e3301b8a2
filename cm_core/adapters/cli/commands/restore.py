import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.notes import Updated


def show(restored: Updated) -> None:
    output.line("Restored", output.note_id(restored.id), output.dim(restored.path))


@listed(Section.HISTORY, 3)
@command(show)
@click.argument("id")
@click.option("--to", metavar="COMMIT", help="The version that the note had in this commit.")
def restore(memory: Memory, id: str, to: str | None) -> Updated:
    """Bring back a deleted note, or an earlier version.

    \b
    Examples:
      cm restore dec-7k3m9q
      cm restore dec-7k3m9q --to 3f78685
    """
    return memory.restore(id, to=to)
