import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.results.graph import Route


def show(route: Route) -> None:
    if not route.path:
        output.line("There is no path between them within that many steps.")
    for position, (note_id, title) in enumerate(zip(route.path, route.titles, strict=True)):
        if position:
            output.line(" ", output.styled(route.steps[position - 1].relation, fg="magenta"))
        output.line(output.note_id(note_id), title)


@listed(Section.RELATIONS, 5)
@command(show)
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="TO")
@click.option("--depth", type=int, default=vocab.MAX_DEPTH, show_default=True, help="At most this many steps.")
def path(memory: Memory, start: str, end: str, depth: int) -> Route:
    """Find the shortest path between two notes.

    \b
    Examples:
      cm path bug-7k3m9q arch-x41bq2
    """
    return memory.path(start, end, depth=depth)
