import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.derived import Lessons


def show(result: Lessons) -> None:
    if not result.lessons:
        output.line("No episode is like this.")
    for episode in result.lessons:
        output.line(
            output.note_id(episode.id), output.dim(f"{episode.date} · reward {episode.reward:g} ·"), episode.query
        )
        output.line(" ", episode.lesson)


@listed(Section.LAYERS, 5)
@command(show)
@click.argument("query", metavar="[TASK]...", nargs=-1)
def lessons(memory: Memory, query: tuple[str, ...]) -> Lessons:
    """Recall the lessons of the three most similar episodes.

    \b
    Examples:
      cm lessons "change the schema of the invoices table"
    """
    return memory.lessons(" ".join(query))
