import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Initialised, Locations


def show(result: Initialised | Locations) -> None:
    if isinstance(result, Initialised):
        output.initialised(result)
        return
    if not result.workspaces:
        output.line("There is no workspace yet. The first cm add creates one.")
    width = max((len(location.workspace) for location in result.workspaces), default=0)
    for location in result.workspaces:
        output.line(output.note_id(location.workspace.ljust(width + 1)), location.path)


@listed(Section.WORKSPACES, 1)
@command(show)
@click.argument("workspace_name", metavar="[NAME]", required=False)
@click.option("--path", type=click.Path(), help="Attach this existing vault in place.")
@click.option("--folder", help="The vault's folder for new notes. Default: nodes.")
@click.option("--list", "list_them", is_flag=True, help="List the workspaces instead.")
def init(memory: Memory, path: str | None, folder: str | None, list_them: bool) -> Initialised | Locations:
    """Create a workspace, attach a vault, or list them.

    A first note creates its workspace too. An attached vault receives new notes and nothing else.

    \b
    Examples:
      cm init webshop
      cm init brain --path ~/Obsidian/Brain --folder Inbox
      cm init --list
    """
    if not list_them:
        return memory.init(path=path, folder=folder)
    for notice in memory._projects_to_take_over():
        output.warning(notice)
    return memory.workspaces()
