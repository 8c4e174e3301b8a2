from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import filters
from cm_core.memory import Memory
from cm_core.model.results.search import Hits

# The weights of the vector, keyword and graph channels in the earlier skill's full-text search.
_ONLY_KEYWORDS = (0, 1, 0)


@listed(Section.EVERY_DAY, 2)
@command(output.hits)
@click.argument("query", nargs=-1)
@click.option("--file", metavar="PATH", help="Only what is about this file or folder. The query is then optional.")
@click.option("--also", metavar="QUERY", multiple=True, help="The same in other words. Can be repeated.")
@click.option("--deep", is_flag=True, help="Rerank the best with a cross-encoder. Slower, and a little better.")
@click.option("--explain", is_flag=True, help="Show each channel's share of a score.")
@filters()
@click.option("--kind", type=click.Choice(["note", "message"]), help="Only notes, or only messages.")
@click.option("--as-of", metavar="DATE", help="Answer with what was valid on that day.")
@click.option("--with-relations", is_flag=True, help="Show what each hit depends on, fixes or contradicts.")
@click.option("--deep-only", is_flag=True, hidden=True)
def search(memory: Memory, query: tuple[str, ...], deep_only: bool, **options: Any) -> Hits:
    """Find notes and messages by their words and their meaning.

    The query is plain text, in German or English. It covers the workspace and global.

    \b
    Examples:
      cm search "why did we drop SQLite?" --also "database choice" --deep
      cm search retry_after_ms --type bug --since 2026-03
      cm search "which cache do we use?" --as-of "March 2, 2026"
      cm search --file src/billing/invoice.py
    """
    if not query and options["file"] is None:
        raise click.UsageError("Missing argument 'QUERY...'.", click.get_current_context())
    return memory.search(" ".join(query), _weights=_ONLY_KEYWORDS if deep_only else (), **options)
