import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin
from cm_core.memory import Memory
from cm_core.model.results.agent import Items, Kept


def show(result: Kept | Items) -> None:
    if isinstance(result, Items):
        if not result.items:
            output.line("It is empty.")
        for item in result.items:
            output.line(output.note_id(item.id), output.dim(f"{item.importance:g}"), item.content)
        return
    if result.added_id:
        output.line("Keeping", output.note_id(result.added_id), "in mind.")
    if result.evicted_id:
        output.line(
            output.note_id(result.evicted_id), "went to the archive as", output.note_id(result.archived_id or "")
        )
    output.redacted(result.redacted)


@listed(Section.LAYERS, 3)
@command(show)
@click.argument("text", required=False, callback=or_stdin)
@click.option("--importance", type=float, default=0.5, show_default=True, help="From 0 to 1. Above 0.8 it leaves last.")
@click.option("--remove", metavar="ID", help="Move this item to the archive.")
@click.option("--archive", is_flag=True, help="List what has left.")
def working(memory: Memory, text: str | None, importance: float, remove: str | None, archive: bool) -> Kept | Items:
    """Keep something in mind, or list the ten things that are.

    The same text again counts as a use.

    \b
    Examples:
      cm working "The migration is half done: orders are next." --importance 0.9
      cm working
    """
    if remove:
        return memory.let_go(remove)
    if text is None:
        return memory.working_memory(archive=archive)
    return memory.keep_in_mind(text, importance=importance)
