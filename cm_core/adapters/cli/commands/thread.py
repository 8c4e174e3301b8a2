from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin, sources
from cm_core.memory import Memory
from cm_core.model.results.conversations import Thread, Threads
from cm_core.text import quoting
from cm_core.text.plural import counted


def show(result: Thread | Threads) -> None:
    threads = result.threads if isinstance(result, Threads) else [result]
    if not threads:
        output.line("There is no such thread.")
    for thread in threads:
        _show_thread(thread)


def _show_thread(thread: Thread) -> None:
    facts = ["candidate" if thread.candidate else thread.state]
    if thread.space:
        facts.append(thread.space)
    if thread.resurface:
        facts.append(f"resurfaces on {thread.resurface}")
    facts.append(counted(len(thread.conversations), "conversation"))
    output.line(output.note_id(thread.id), output.styled(thread.title, bold=True), output.dim(" · ".join(facts)))
    if thread.summary:
        output.line(" ", output.note_id(thread.summary_id or ""), thread.summary)
    if thread.summary_id and thread.summary_behind:
        behind = f"The summary is behind by {counted(len(thread.summary_behind), 'conversation')}. To renew it:"
        output.line(" ", output.styled(behind, fg="yellow"), quoting.renewal(thread.summary_id))


@listed(Section.LAYERS, 6)
@command(show)
@click.argument("name", metavar="[TITLE|ID]", required=False)
@click.option("--state", help="open, waiting, closed, or your own.")
@click.option("--conversation", "conversations", metavar="NAME", multiple=True, help="One that it runs through.")
@click.option("--space", metavar="NAME", help="The space that it belongs to.")
@click.option("--resurface", metavar="DATE", help="From this day on it is due.")
@click.option("--summary", metavar="TEXT|-", callback=or_stdin, help="The next version of its summary.")
@sources()
@click.option("--candidate", "--candidates", is_flag=True, help="Hidden until it is confirmed.")
@click.option("--confirm", is_flag=True, help="Make a candidate a thread.")
@click.option("--due", is_flag=True, help="List only those that are due.")
def thread(memory: Memory, name: str | None, due: bool, **options: Any) -> Thread | Threads:
    """Keep a subject that runs across conversations, or list them.

    With no title, --state, --conversation, --space and --candidates narrow the list.

    \b
    Examples:
      cm thread "Move to Valkey" --conversation standup --space Platform --resurface 2026-04-01
      cm thread "Move to Valkey" --summary "Staging is done." --sources 'standup#7'
      cm thread --due
    """
    if name is not None:
        return memory.thread(name, **options)
    conversation = next(iter(options["conversations"]), None)
    return memory.threads(
        state=options["state"],
        conversation=conversation,
        space=options["space"],
        due=due,
        candidates=options["candidate"],
    )
