import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.results.notes import Added
from cm_core.model.results.search import Hits


def show(result: Added | Hits) -> None:
    if isinstance(result, Added):
        output.added(result)
    else:
        output.hits(result)


@listed(Section.LAYERS, 7)
@command(show)
@click.argument("name", required=False)
def space(memory: Memory, name: str | None) -> Added | Hits:
    """Create a space that groups threads, or list them.

    \b
    Examples:
      cm space Platform
      cm thread --space Platform
    """
    return memory.recent(type="space", limit=vocab.MAX_HITS) if name is None else memory.space(name)
