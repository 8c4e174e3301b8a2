import click
from click import shell_completion

from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory


def show(result: dict[str, str]) -> None:
    click.echo(result["script"])


@listed(Section.RUNNING, 8, has_script=False)
@command(show)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(memory: Memory, shell: str) -> dict[str, str]:
    """Print the script that lets a shell complete cm.

    \b
    Examples:
      eval "$(cm completion bash)"
      cm completion fish > ~/.config/fish/completions/cm.fish
    """
    writer = shell_completion.get_completion_class(shell)
    assert writer is not None
    cm = click.get_current_context().find_root().command
    return {"script": writer(cm, {}, "cm", "_CM_COMPLETE").source()}
