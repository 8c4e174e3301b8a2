from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin, properties
from cm_core.memory import Memory
from cm_core.model.results.conversations import Conversations, Logged, Messages
from cm_core.text.plural import counted

_MESSAGES_BY_DEFAULT = 50


def show(result: Logged | Messages | Conversations) -> None:
    if isinstance(result, Logged):
        output.line("Stored" if result.created else "Already stored as", output.note_id(result.id))
        output.redacted(result.redacted)
    elif isinstance(result, Conversations):
        _show_conversations(result)
    else:
        _show_messages(result)


def _show_conversations(result: Conversations) -> None:
    for conversation in result.conversations:
        extent = f"{counted(conversation.messages, 'message')}, {conversation.first} to {conversation.last}"
        output.line(output.note_id(conversation.conversation), conversation.title, output.dim(extent))


def _show_messages(result: Messages) -> None:
    if not result.messages:
        output.line("There are no such messages.")
    elif result.total > len(result.messages):
        output.line(output.dim(f"The last {len(result.messages):,} of {counted(result.total, 'message')}."))
    for message in result.messages:
        output.message(message)


@listed(Section.CONVERSATIONS, 1)
@command(show)
@click.argument("text", required=False, callback=or_stdin)
@click.option("--conversation", metavar="NAME", help="The conversation to append to, or to read.")
@click.option("--speaker", default="user", show_default=True, help="Who said it.")
@click.option("--id", help="Its id within the conversation. Default: made from the message.")
@click.option("--at", metavar="TIME", help="When it was said. Default: now.")
@properties()
@click.option("--since", metavar="DATE", help="Read from this day on.")
@click.option("--until", metavar="DATE", help="Read up to this day.")
@click.option(
    "--limit", type=int, help="Read only the last ones. Default: 50, unless a conversation or a date is given."
)
@click.option("--list", "list_them", is_flag=True, help="List the conversations instead.")
def log(
    memory: Memory, text: str | None, conversation: str | None, list_them: bool, **more: Any
) -> Logged | Messages | Conversations:
    """Append an original message, or with no text, read them.

    \b
    Examples:
      cm log "We ship on Tuesday." --conversation standup --speaker Ada
      cm log --conversation standup --since 2026-03
    """
    period = {name: more[name] for name in ("since", "until")}
    if list_them:
        return memory.conversations(**period)
    if text is None:
        is_narrow = conversation or any(period.values())
        limit = more["limit"]
        if limit is None and not is_narrow:
            limit = _MESSAGES_BY_DEFAULT
        return memory.messages(conversation, **period, limit=limit)
    if conversation is None:
        raise click.UsageError("Name the conversation to append to, with --conversation.")
    return memory.log(
        text,
        conversation=conversation,
        speaker=more["speaker"],
        id=more["id"],
        at=more["at"],
        metadata=more["properties"],
    )
