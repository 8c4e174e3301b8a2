from typing import Any

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import filters
from cm_core.memory import Memory
from cm_core.model.results.search import Hits


@listed(Section.EVERY_DAY, 5)
@command(output.hits)
@filters()
def recent(memory: Memory, **options: Any) -> Hits:
    """List the notes that changed last.

    \b
    Examples:
      cm recent
      cm recent --type decision --limit 3
    """
    return memory.recent(**options)
