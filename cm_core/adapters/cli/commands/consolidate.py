from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.history import Consolidated
from cm_core.text.plural import counted


def show(result: Consolidated) -> None:
    counts = f"{counted(result.recalls, 'new recall')}, {counted(result.topics, 'topic')}"
    output.line(output.note_id(result.workspace), f"is consolidated: {counts}.")


@listed(Section.HISTORY, 7)
@command(show)
def consolidate(memory: Memory) -> Consolidated:
    """Refresh neighbours, topics and salience now.

    The daemon does this by itself, about once a day.

    \b
    Examples:
      cm consolidate
    """
    return memory.consolidate()
