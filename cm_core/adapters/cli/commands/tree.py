import json

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.as_json import as_json
from cm_core.model.results.graph import Tree


def show(result: Tree) -> None:
    if click.get_current_context().params["form"] == "json":
        click.echo(json.dumps(as_json(result), ensure_ascii=False))
        return
    if not result.tree:
        output.line("There are no notes yet.")
    for branch in result.tree:
        indented = output.note_id("  " * branch.depth + branch.id)
        output.line(indented, output.mark(branch.status), branch.title, output.dim(branch.type))


@listed(Section.RELATIONS, 6)
@command(show)
@click.argument("id", required=False)
@click.option("--format", "form", type=click.Choice(["tree", "text", "json"]), default="tree", hidden=True)
def tree(memory: Memory, id: str | None, form: str) -> Tree:
    """Show the notes below their parents.

    \b
    Examples:
      cm tree
      cm tree arch-7k3m9q
    """
    return memory.tree(id)
