from itertools import islice

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.health import Stats
from cm_core.text.plural import counted

_SHOWN = 20


def show(stats: Stats) -> None:
    span = f", from {stats.oldest} to {stats.newest}" if stats.nodes else ""
    output.line(output.note_id(stats.workspace), f"{counted(stats.nodes, 'note')}, {stats.bytes:,} bytes{span}")
    for name in ("types", "statuses", "relevance", "tags"):
        if counts := getattr(stats, name):
            output.line(output.dim(f"{name}:"), _most_frequent(counts))


def _most_frequent(counts: dict[str, int]) -> str:
    parts = [f"{value} {number:,}" for value, number in islice(counts.items(), _SHOWN)]
    if len(counts) > _SHOWN:
        parts.append(f"and {len(counts) - _SHOWN:,} more")
    return ", ".join(parts)


@listed(Section.WORKSPACES, 4)
@command(show)
def stats(memory: Memory) -> Stats:
    """Count the notes by type, status, relevance and tag.

    \b
    Examples:
      cm stats -w global
    """
    return memory.stats()
