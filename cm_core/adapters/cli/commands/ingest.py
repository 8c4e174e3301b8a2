from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import joined
from cm_core.memory import Memory
from cm_core.model.results.exchange import Ingested


@listed(Section.IN_AND_OUT, 1)
@command(output.ingested)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False))
@click.option(
    "--split", metavar="MODE", help="single, sections, slides, sheets or pages. Default: as last time, else single."
)
@click.option("--max-nodes", type=int, metavar="N", help="At most this many notes a file. The last takes the rest.")
@click.option("--title", help="For a single file. Default: its own title.")
@click.option("--description", metavar="TEXT", help="What a single file shows, such as a photo.")
@click.option("--type", metavar="TYPE", help="Default: reference.")
@click.option("--tags", metavar="A,B", multiple=True, callback=joined, help="Tags, separated by commas.")
@click.option("--relevance", help="critical, high, medium or low.")
@click.option("--parent", metavar="ID", help="The note to put them below.")
@click.option("--private", is_flag=True, help="Keep them from agents and providers.")
@click.option("--force", is_flag=True, help="Also read unchanged files, and copies. Your edits are kept.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
def ingest(memory: Memory, paths: tuple[str, ...], **options: Any) -> Ingested:
    """Save documents as notes: PDF, Office, e-books, web pages, e-mail, tables, code.

    Running it again follows what has changed, and leaves a note alone that you have edited.

    \b
    Examples:
      cm ingest handbook.pdf --split pages
      cm ingest ~/Documents/shop --tags shop --dry-run
    """
    return memory.ingest(paths, **options)
