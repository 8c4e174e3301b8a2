import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import CommandGroup, command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.background import ModelActions
from cm_core.text.plural import counted


@listed(Section.QUALITY, 6)
@click.group("background", cls=CommandGroup, default="list")
def group() -> None:
    """Show what a language model has done in the background, or undo it.

    The model settles rivals and distils conversations only if [background] in config.toml says so.

    \b
    Examples:
      cm background
      cm background undo rival-k3m9q2xw4a
      cm background undo --all
    """


def show(result: ModelActions) -> None:
    for action in result.actions:
        output.line(output.note_id(action.id), action.text)
        output.line(" ", output.dim(f"{action.model} · {output.local_time(action.at)} · {' '.join(action.sources)}"))
    if not result.actions:
        output.line("The model has done nothing here.")
    if not result.switched_on:
        output.line("Background work is off for this workspace.")


@command(show, name="list")
def list_actions(memory: Memory) -> ModelActions:
    """List what the model has done, the latest first. This is the default."""
    return memory.background()


def show_undone(result: ModelActions) -> None:
    for action in result.actions:
        output.line(output.note_id(action.id), action.text)
    output.line(f"Undid {counted(len(result.actions), 'action')}.")


@command(show_undone)
@click.argument("action", required=False)
@click.option("--all", "everything", is_flag=True, help="Undo all that the model has done in this workspace.")
def undo(memory: Memory, action: str | None, everything: bool) -> ModelActions:
    """Take back an action. The model will not repeat it."""
    return memory.background_undo(action, everything=everything)


for subcommand in (list_actions, undo):
    group.add_command(subcommand)
