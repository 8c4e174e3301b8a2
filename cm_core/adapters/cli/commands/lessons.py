import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.derived import Lessons


def show(result: Lessons) -> None:
    if not result.lessons:
        output.line("No episode is like this.")
    for each in result.lessons:
        output.line(output.note_id(each.id), output.dim(f"{each.date} · reward {each.reward:g} ·"), each.query)
        output.line(" ", each.lesson)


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
