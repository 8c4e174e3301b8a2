from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import note_fields, or_stdin, properties, sources
from cm_core.memory import Memory
from cm_core.model.results.notes import Added


@listed(Section.EVERY_DAY, 1)
@command(output.added)
@click.argument("text", callback=or_stdin)
@note_fields()
@click.option("--supersedes", metavar="ID", help="The note that was true until now.")
@sources()
@properties()
@click.option("--private", is_flag=True, help="Keep it from agents and providers.")
def add(memory: Memory, text: str, **fields: Any) -> Added:
    """Save a note.

    Only the text is needed. With - it is read from standard input.

    \b
    Examples:
      cm add "Deploys run on Tuesdays, because support is thin on Fridays."
      cm add - --title "VPN set-up" --type config --tags network,role/ops < vpn.md
      cm add "Deploys run on Mondays now." --supersedes tho-x41bq2
      cm add "I prefer short commit subjects." -w global
    """
    return memory.add(text, **fields)
