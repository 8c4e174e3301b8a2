import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Initialised
from cm_core.model.results.history import Backup


def show(result: Backup | Initialised) -> None:
    if isinstance(result, Backup):
        output.line("Wrote and verified", result.path)
    else:
        output.initialised(result)


@listed(Section.HISTORY, 9)
@command(show)
@click.argument("words", metavar="[restore FILE]", nargs=-1, type=click.Path())
@click.option("--output", "target", type=click.Path(), help="A .zip file or a folder. Default: the backup folder.")
@click.option("--path", type=click.Path(), help="With restore: where an attached vault's notes go.")
def backup(memory: Memory, words: tuple[str, ...], target: str | None, path: str | None) -> Backup | Initialised:
    """Write the workspace into one verified archive, or restore one.

    \b
    Examples:
      cm backup --output /mnt/usb
      cm backup restore /mnt/usb/shop-20260302T091407.000Z.zip -w shop-again
    """
    if not words:
        return memory.backup(target)
    if len(words) != 2 or words[0] != "restore":
        raise click.UsageError("Give nothing, or: restore FILE. The place of a new backup goes in --output.")
    return memory.restore_backup(words[1], path=path)
