import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.graph import Unrelated


def show(result: Unrelated) -> None:
    for step in result.removed:
        output.line("Removed", output.note_id(step.from_), step.relation, output.note_id(step.to))


@listed(Section.RELATIONS, 2)
@command(show)
@click.argument("words", metavar="FROM [RELATION] TO", nargs=-1)
def unrelate(memory: Memory, words: tuple[str, ...]) -> Unrelated:
    """Remove a relation, or all between two notes.

    \b
    Examples:
      cm unrelate bug-7k3m9q fixed_by les-x41bq2
    """
    if len(words) not in (2, 3):
        raise click.UsageError("Give FROM RELATION TO, or FROM TO.")
    relation = words[1] if len(words) == 3 else None
    return memory.unrelate(words[0], relation, words[-1])
