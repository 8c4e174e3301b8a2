from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import properties
from cm_core.memory import Memory
from cm_core.model import relations
from cm_core.model.results.graph import Related


def show(result: Related | dict[str, dict[str, str]]) -> None:
    if isinstance(result, dict):
        for name, inverse in result["relations"].items():
            output.line(name.ljust(16), output.dim(f"inverse: {inverse}"))
        return
    ends = (output.note_id(result.from_), result.relation, output.note_id(result.to))
    output.line("Related" if result.created else "Already related:", *ends)
    output.redacted(result.redacted)


@listed(Section.RELATIONS, 1)
@command(show)
@click.argument("words", metavar="FROM RELATION TO", nargs=-1)
@click.option("--weight", type=float, help="How strong it is. Default: 1.")
@click.option("--note", help="Why they are related.")
@properties()
@click.option("--types", is_flag=True, help="List the known relations instead.")
def relate(memory: Memory, words: tuple[str, ...], types: bool, **details: Any) -> Related | dict[str, dict[str, str]]:
    """Relate two notes.

    A known relation has an inverse, which follows by itself. Names of your own are allowed.

    \b
    Examples:
      cm relate bug-7k3m9q fixed_by les-x41bq2 --note "since 2.4"
      cm relate ent-a2b3c4 USES ent-d5e6f7 --weight 0.5 --property since=2024
    """
    if types:
        return {"relations": relations.KNOWN}
    if len(words) != 3:
        raise click.UsageError("Give three words: FROM RELATION TO.")
    return memory.relate(words[0], words[1], words[2], **details)
