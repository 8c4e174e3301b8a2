import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.verb import verb
from cm_core.memory import Memory
from cm_core.model.results.eval import Distilled


def show(result: Distilled) -> None:
    for insight in result.insights:
        output.line(output.note_id(insight.id), insight.title)
    output.line(f"Saved {output.counted(len(result.insights), 'insight')} from {result.conversation}.")


@verb(show)
@click.argument("conversation")
def distill(memory: Memory, conversation: str) -> Distilled:
    """Have a language model turn a conversation into insights with sources.

    \b
    Examples:
      cm distill standup
    """
    return memory.distill(conversation)
