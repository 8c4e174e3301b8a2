from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.exchange import Imported
from cm_core.text.plural import counted


def show(result: Imported) -> None:
    verb = "Would import" if result.dry_run else "Imported"
    lines = []
    for part in result.workspaces:
        counts = {"conversation": part.conversations, "message": part.messages, "step": part.steps, "note": part.nodes}
        if any(counts.values()):
            lines.append(f"{verb} {_listed(counts)} into {part.workspace}.")
    if not lines:
        counts = {"note": result.nodes, "relation": result.relations, "message": result.messages, "step": result.steps}
        place = counted(len(result.workspaces), "workspace") if len(result.workspaces) > 1 else result.workspace
        lines.append(f"{verb} {_listed(counts) or 'nothing new'} into {place}.")
    for line in lines[:-1]:
        output.line(line)
    output.line(lines[-1], f"There already: {result.repeated:,}." if result.repeated else "")
    output.redacted(result.redacted, hint=False)
    output.skipped(result.skipped)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(counted(number, noun) for noun, number in counts.items() if number)


@listed(Section.IN_AND_OUT, 3)
@command(show, "import")
@click.argument("path", metavar="FILE|DIR|AGENT", type=click.Path())
@click.option("--overwrite", is_flag=True, help="Replace notes that are there already. The history keeps them.")
@click.option("--all", is_flag=True, help="Take an agent's history of all projects, each into its workspace.")
@click.option("--dry-run", is_flag=True, help="Say what would come of an agent's history, and write nothing.")
@click.option("--history", is_flag=True, help="Mean the agent, even if a file here has its name.")
def import_(memory: Memory, path: str, **options: Any) -> Imported:
    """Bring in what another tool, or another home, has kept.

    It detects our own export, the earlier skill's folder or export, ChatGPT and Claude.ai exports, Claude Code's
    transcripts and auto memory, the MCP memory server's file, a folder of Markdown, and JSON Lines of
    {conversation, id, speaker, text, at}. Running it again adds only what is missing.

    A coding agent's name brings in this project's earlier conversations with it, except those from while capture was
    off. Claude Code's auto memory comes too, and is followed from then on.

    \b
    Examples:
      cm import claude-code
      cm import claude-code --all --dry-run
      cm import ~/Downloads/chatgpt-export.zip
    """
    return memory.import_(path, **options)
