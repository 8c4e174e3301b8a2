from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin, properties
from cm_core.memory import Memory
from cm_core.model.results.notes import Added


@listed(Section.RELATIONS, 3)
@command(output.added)
@click.argument("name")
@click.option("--label", help="What kind of thing it is, such as Person or Service.")
@click.option("--content", metavar="TEXT|-", callback=or_stdin, help="Text to add to its note.")
@properties()
def entity(memory: Memory, name: str, **details: Any) -> Added:
    """Save a named thing, once for each label and name.

    A query that names it also finds the notes that are related to it.

    \b
    Examples:
      cm entity "Billing API" --label Service --property owner=payments
    """
    return memory.entity(name, **details)
