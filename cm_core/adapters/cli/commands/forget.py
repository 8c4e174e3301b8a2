from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.history import Copy, Forgotten


def show(result: Forgotten) -> None:
    places = "from the files, their history, the index and the logs"
    if result.paths:
        places += ":"
    title = f'"{result.title}"' if result.title else ""
    output.line("Erased" if result.erased else "This would erase", output.note_id(result.id), title, places)
    for path in result.paths:
        output.line(" ", path)
    erased_copies = [copy for copy in result.copies if copy not in result.kept]
    is_settled = result.erased or click.get_current_context().params["copies"]
    leaving_out = "" if result.erased else " (--keep ID leaves one out)"
    _list(f"With it, as its other files{leaving_out}:", result.included)
    _list(f"Also these copies{leaving_out}:", erased_copies)
    _list("These copies stay:" if is_settled else "These copies stay, unless you add --copies:", result.kept)
    _list("These quote or name it, and stay:", result.mentions)
    output.line(output.styled("Out of reach:", fg="yellow"))
    for text in result.remaining:
        output.line(" ", text)
    if not result.erased:
        output.line("Nothing was erased. This cannot be undone; to go ahead, add --yes.")


def _list(heading: str, copies: list[Copy]) -> None:
    if copies:
        output.line(output.styled(heading, fg="yellow"))
    for copy in copies:
        output.line(" ", output.note_id(copy.id or ""), copy.title, output.dim(f"({copy.kind}) {copy.path}"))
        if copy.passage:
            output.line("    >", copy.passage)


@listed(Section.HISTORY, 4)
@command(show)
@click.argument("id")
@click.option("--yes", is_flag=True, help="Really erase it.")
@click.option("--copies", is_flag=True, help="Also erase the listed notes, messages, backups and so on that repeat it.")
@click.option("--keep", metavar="ID", multiple=True, help="Leave out this copy, by its id or path. Can be repeated.")
def forget(memory: Memory, id: str, **options: Any) -> Forgotten:
    """Erase a note, a message or a conversation for good.

    Without --yes it only shows what it would erase.

    \b
    Examples:
      cm forget per-7k3m9q
      cm forget per-7k3m9q --yes --copies --keep note-4hd2xa
    """
    return memory.forget(id, **options)
