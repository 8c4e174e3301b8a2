import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.daemon import Indexed
from cm_core.text.plural import counted


def show(indexed: Indexed) -> None:
    if not indexed.chunks:
        output.line(output.note_id(indexed.workspace), "has no notes.")
        return
    notes = counted(indexed.nodes, "note")
    messages = counted(indexed.messages, "message")
    chunks = counted(indexed.chunks, "chunk")
    sizes = f"{notes} and {messages} in {chunks}"
    output.line(output.note_id(indexed.workspace), f"is indexed: {sizes}, {indexed.embedded:,} newly embedded.")


@listed(Section.RUNNING, 6)
@command(show)
@click.option("--rebuild", is_flag=True, help="Throw the index away first.")
def index(memory: Memory, rebuild: bool) -> Indexed:
    """Wait until keywords and vectors are current.

    The daemon indexes by itself. This is for scripts, and for after a large import.

    \b
    Examples:
      cm index
      cm index --rebuild
    """
    return memory.index(rebuild=rebuild)
