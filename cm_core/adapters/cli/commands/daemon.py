import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.daemon import DaemonStatus


@listed(Section.RUNNING, 7)
@command(output.daemon)
@click.argument("action", type=click.Choice(["start", "stop"]))
def daemon(memory: Memory, action: str) -> DaemonStatus:
    """Start or stop the process that indexes and searches.

    It starts on demand and exits when idle, so this is rarely needed. A stop ends the private Postgres too.

    \b
    Examples:
      cm daemon stop
    """
    return memory.start_daemon() if action == "start" else memory.stop_daemon()
