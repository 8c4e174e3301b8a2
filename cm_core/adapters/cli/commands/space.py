import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import joined
from cm_core.adapters.cli.space_state import show_state
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.results.notes import Space
from cm_core.model.results.search import Hits


def show(result: Space | Hits) -> None:
    if isinstance(result, Hits):
        output.hits(result)
        return
    if result.created:
        output.added(result)
    else:
        output.line(output.note_id(result.id), output.styled(result.title, bold=True))
    show_state(result.present_state)


@listed(Section.LAYERS, 7)
@command(show)
@click.argument("name", metavar="[NAME|ID]", required=False)
@click.option("--add", metavar="ID,ID", multiple=True, callback=joined, help="Put these notes or threads into it.")
@click.option("--remove", metavar="ID,ID", multiple=True, callback=joined, help="Take these out of it.")
def space(memory: Memory, name: str | None, add: str | None, remove: str | None) -> Space | Hits:
    """Show how things stand in a space, or list the spaces.

    A space groups threads and notes. It is created if there is none of that name.

    \b
    Examples:
      cm space Platform
      cm space Platform --add dec-7k3m9q,thr-2xw4abk3m9
    """
    if name is not None:
        return memory.space(name, add=add, remove=remove)
    if add or remove:
        raise click.UsageError("Name the space.")
    return memory.recent(type="space", limit=vocab.MAX_HITS)
