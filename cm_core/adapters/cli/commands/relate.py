from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import properties
from cm_core.memory import Memory
from cm_core.model import relations
from cm_core.model.results.graph import Graph, Related

_Result = Related | Graph | dict[str, dict[str, str]]


def show(result: _Result) -> None:
    if isinstance(result, Graph):
        _show_graph(result)
        return
    if isinstance(result, dict):
        for name, inverse in result["relations"].items():
            output.line(name.ljust(16), output.dim(f"inverse: {inverse}"))
        return
    ends = (output.note_id(result.from_), result.relation, output.note_id(result.to))
    output.line("Related" if result.created else "Already related:", *ends)
    output.redacted(result.redacted)


def _show_graph(result: Graph) -> None:
    if not result.graph:
        output.line("There are no relations yet.")
    for note in result.graph:
        output.line(output.note_id(note.id), note.title)
        for other in note.relations:
            output.neighbor(other, "  ")


@listed(Section.RELATIONS, 1)
@command(show)
@click.argument("words", metavar="FROM RELATION TO", nargs=-1)
@click.option("--weight", type=float, help="How strong it is. Default: 1.")
@click.option("--note", help="Why they are related.")
@properties()
@click.option("--types", is_flag=True, help="List the known relations instead.")
@click.option("--graph", is_flag=True, help="List the relations of all notes instead.")
def relate(memory: Memory, words: tuple[str, ...], types: bool, graph: bool, **details: Any) -> _Result:
    """Relate two notes.

    A known relation has an inverse, which follows by itself. Names of your own are allowed.

    \b
    Examples:
      cm relate bug-7k3m9q fixed_by les-x41bq2 --note "since 2.4"
      cm relate ent-a2b3c4 USES ent-d5e6f7 --weight 0.5 --property since=2024
    """
    if types:
        return {"relations": relations.KNOWN}
    if graph:
        return memory._all_relations()
    if len(words) != 3:
        raise click.UsageError("Give three words: FROM RELATION TO.")
    return memory.relate(words[0], words[1], words[2], **details)
