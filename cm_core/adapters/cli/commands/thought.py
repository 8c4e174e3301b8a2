import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin
from cm_core.memory import Memory
from cm_core.model.results.derived import Thought


def show(result: Thought) -> None:
    output.added(result)
    if result.entities:
        output.line("Related to", *map(output.note_id, result.entities))


@listed(Section.LAYERS, 9)
@command(show)
@click.argument("text", callback=or_stdin)
def thought(memory: Memory, text: str) -> Thought:
    """Save a loose thought, which is sorted and linked for you.

    It becomes a thought, task, idea, reference, date or person.

    \b
    Examples:
      cm thought "Call Ada about the licence"
    """
    return memory.thought(text)
