import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin
from cm_core.memory import Memory
from cm_core.model.results.notes import Added


@listed(Section.CONVERSATIONS, 4)
@command(output.added)
@click.argument("conversation")
@click.argument("text", callback=or_stdin)
def intent(memory: Memory, conversation: str, text: str) -> Added:
    """Say what one conversation is for.

    \b
    Examples:
      cm intent standup "Decide the release day."
    """
    return memory.intent(conversation, text)
