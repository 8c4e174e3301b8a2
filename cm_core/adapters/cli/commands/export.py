from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import narrowing
from cm_core.formats.exports import WRITERS
from cm_core.memory import Memory
from cm_core.model.results.exchange import Exported
from cm_core.text.plural import counted


def show(result: Exported) -> None:
    counts = [counted(result.nodes, "note"), counted(result.relations, "relation")]
    if result.messages:
        counts.append(counted(result.messages, "message"))
    output.line(f"Exported {', '.join(counts)} to {result.path}.")
    hint = "cm validate says why." if result.score < 100 else ""
    output.line(f"The workspace scores {result.score} of 100.", output.dim(hint))


@listed(Section.IN_AND_OUT, 4)
@command(show)
@click.option("--format", default="json", show_default=True, help=f"{', '.join(WRITERS)} or all.")
@click.option(
    "--output", "-o", metavar="PATH", type=click.Path(), help="A file, or for all a folder. Default: this folder."
)
@narrowing()
@click.option("--as-of", metavar="DATE", help="Only what was valid on that day.")
@click.option("--kind", type=click.Choice(["note", "message"]), help="Only notes, or only messages.")
def export(memory: Memory, **options: Any) -> Exported:
    """Write the workspace out. The format json loses nothing, and cm import reads it.

    What is no longer current is marked. Only chunks leaves it out, unless --all is given.

    \b
    Examples:
      cm export --output shop.json
      cm export --format mermaid --type decision --output decisions.mmd
    """
    return memory.export(**options)
