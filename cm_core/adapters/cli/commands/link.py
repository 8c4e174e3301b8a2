import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Linked


def show(linked: Linked) -> None:
    output.line(linked.folder, "now uses the workspace", output.note_id(linked.workspace))


@listed(Section.WORKSPACES, 2)
@command(show)
@click.argument("name")
def link(memory: Memory, name: str) -> Linked:
    """Bind the current folder to a workspace.

    Nothing is written into the folder.

    \b
    Examples:
      cm link webshop
    """
    return memory.link(name)
