from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin, sources
from cm_core.memory import Memory
from cm_core.model.results.notes import Added


@listed(Section.LAYERS, 8)
@command(output.added)
@click.argument("text", callback=or_stdin)
@sources()
@click.option("--kind", metavar="journal|memory|knowledge|action", default="memory", help="Default: memory.")
@click.option("--reference", help="Where it went, such as a ticket's address.")
def handoff(memory: Memory, text: str, **fields: Any) -> Added:
    """Record what a conversation handed on.

    \b
    Examples:
      cm handoff "Ada files the licence request." --kind action --sources 'standup#8' --reference OPS-412
    """
    return memory.handoff(text, **fields)
