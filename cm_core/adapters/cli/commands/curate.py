from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import joined
from cm_core.memory import Memory
from cm_core.model.results.exchange import Ingested


@listed(Section.IN_AND_OUT, 2)
@command(output.ingested)
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path())
@click.option(
    "--focus",
    metavar="A,B",
    multiple=True,
    callback=joined,
    help="overview, dependencies, build, conventions, ci, decisions, history.",
)
@click.option("--depth", type=int, default=2, show_default=True, help="How many levels of folders to describe.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
def curate(memory: Memory, folder: str, **options: Any) -> Ingested:
    """Write a few notes about a code repository, or renew them.

    It respects .gitignore, never reads .env or keys, and writes nothing into the repository.

    \b
    Examples:
      cm curate
      cm curate ~/src/shop --focus dependencies,ci
    """
    return memory.curate(folder, **options)
