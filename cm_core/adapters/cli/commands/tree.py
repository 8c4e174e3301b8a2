import json

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.as_json import as_json
from cm_core.model.results.graph import Branch, Tree

# The last three are accepted, and not offered.
_FORMS = ("compact", "visual", "detailed", "tree", "text", "json")


def show(result: Tree) -> None:
    options = click.get_current_context().params
    if options["form"] == "json":
        click.echo(json.dumps(as_json(result), ensure_ascii=False))
        return
    if not result.tree:
        output.line("There are no notes yet.")
    elif options["types"]:
        _show_types(result.types)
    if options["form"] == "visual":
        _show_with_lines(result.tree)
        return
    for branch in result.tree:
        indent = "  " * branch.depth
        _show_branch(branch, indent, branch.type)
        if options["form"] == "detailed":
            _show_details(branch, indent)


def _show_types(counts: dict[str, int]) -> None:
    width = max(len(name) for name in counts)
    for name, count in counts.items():
        output.line(name.ljust(width), f"{count:,}")
    output.line()


def _show_branch(branch: Branch, indent: str, remark: str) -> None:
    output.line(output.note_id(indent + branch.id), output.mark(branch.status), branch.title, output.dim(remark))


def _show_details(branch: Branch, indent: str) -> None:
    facts = [f"relevance: {branch.relevance}", f"status: {branch.status}"]
    if branch.updated:
        facts.append(f"updated: {output.local_time(branch.updated)}")
    if branch.tags:
        facts.append(f"tags: {', '.join(branch.tags)}")
    output.line(output.dim(f"{indent}  {' · '.join(facts)}"))


def _show_with_lines(branches: list[Branch]) -> None:
    last_children = {branch.parent: branch for branch in branches}
    # For each level above the present note, the line that leads on to a later sibling there, or a gap.
    lines_above: list[str] = []
    for branch in branches:
        is_last = last_children[branch.parent] is branch
        del lines_above[branch.depth :]
        indent = "".join(lines_above) + ("└── " if is_last else "├── ")
        _show_branch(branch, indent, f"{branch.type} · {branch.relevance}")
        lines_above.append("    " if is_last else "│   ")


@listed(Section.RELATIONS, 6)
@command(show)
@click.argument("id", required=False)
@click.option(
    "--format", "form", type=click.Choice(_FORMS), metavar="FORM", help="compact (default), visual or detailed."
)
@click.option("--types", is_flag=True, help="First count the notes of each type.")
def tree(memory: Memory, id: str | None, form: str | None, types: bool) -> Tree:
    """Show the notes below their parents.

    \b
    Examples:
      cm tree
      cm tree arch-7k3m9q --format detailed
    """
    return memory.tree(id, _with_times=form == "detailed")
