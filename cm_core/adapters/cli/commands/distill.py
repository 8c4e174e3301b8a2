import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.language_models import Distilled
from cm_core.text.plural import counted


def show(result: Distilled) -> None:
    for insight in result.insights:
        output.line(output.note_id(insight.id), insight.title)
    output.line(f"Saved {counted(len(result.insights), 'insight')} from {result.conversation}.")


@listed(Section.QUALITY, 4)
@command(show)
@click.argument("conversation")
def distill(memory: Memory, conversation: str) -> Distilled:
    """Have a language model turn a conversation into insights with sources.

    \b
    Examples:
      cm distill standup
    """
    return memory.distill(conversation)
