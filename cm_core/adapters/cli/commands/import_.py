import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.exchange import Imported
from cm_core.text.plural import counted


def show(result: Imported) -> None:
    counts = {"note": result.nodes, "relation": result.relations, "message": result.messages}
    new = [counted(number, noun) for noun, number in counts.items() if number]
    repeated = f"There already: {result.repeated:,}." if result.repeated else ""
    output.line(f"Imported {', '.join(new) or 'nothing new'} into {result.workspace}.", repeated)
    output.redacted(result.redacted, hint=False)
    output.skipped(result.skipped)


@listed(Section.IN_AND_OUT, 3)
@command(show, "import")
@click.argument("path", metavar="FILE|DIR", type=click.Path())
@click.option("--overwrite", is_flag=True, help="Replace notes that are there already. The history keeps them.")
def import_(memory: Memory, path: str, overwrite: bool) -> Imported:
    """Bring in what another tool, or another home, has kept.

    It detects our own export, the earlier skill's folder or export, ChatGPT and Claude.ai exports, Claude Code's
    transcripts and auto memory, the MCP memory server's file, a folder of Markdown, and JSON Lines of
    {conversation, id, speaker, text, at}. Running it again adds only what is missing.

    \b
    Examples:
      cm import ~/Downloads/chatgpt-export.zip
      cm import ~/.claude/projects/-home-ada-shop
    """
    return memory.import_(path, overwrite=overwrite)
