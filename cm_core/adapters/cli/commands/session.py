from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.conversations import Session
from cm_core.text.plural import counted


def show(result: Session) -> None:
    state = f"ended at {result.ended}" if result.ended else f"is open since {result.started}"
    output.line(output.note_id(result.id), f"{state}, with {counted(len(result.conversations), 'conversation')}.")
    if result.checkpoint:
        output.line("Its checkpoint is", output.note_id(result.checkpoint))


@listed(Section.CONVERSATIONS, 3)
@command(show)
@click.argument("name")
@click.option(
    "--conversation", "conversations", metavar="NAME", multiple=True, help="One that belongs to it. Can be repeated."
)
@click.option("--end", is_flag=True, help="End it, and write its checkpoint.")
def session(memory: Memory, name: str, **options: Any) -> Session:
    """Start or end a stretch of work.

    Claude Code's hooks do this by themselves. cm recent --type session lists them.

    \b
    Examples:
      cm session monday --conversation standup --conversation review
      cm session monday --end
    """
    return memory.session(name, **options)
