from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.history import Synced
from cm_core.text.plural import counted


def show(result: Synced) -> None:
    remotes = " and ".join(filter(None, (result.remote, result.dialogue_remote)))
    state = "The remote has everything." if result.pushed else "Not everything was pushed."
    output.line(output.note_id(result.workspace), f"took {counted(result.pulled, 'file')} from {remotes}.", state)


@listed(Section.HISTORY, 8)
@command(show)
@click.option("--remote", metavar="URL", help="A git repository: empty, or another machine's. It is remembered.")
@click.option("--dialogue-remote", metavar="URL", help="Another repository, for the messages. Without one they stay.")
@click.option("--yes", is_flag=True, help="Allow erasing forgotten notes on the remote, which rewrites its history.")
def sync(memory: Memory, **options: Any) -> Synced:
    """Commit, pull and push through a git remote.

    \b
    Examples:
      cm sync --remote git@example.com:me/memory.git
      cm sync
    """
    return memory.sync(**options)
