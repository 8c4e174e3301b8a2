import sys

import click

from cm_core.adapters.cli import output, reviewing
from cm_core.adapters.cli.command import CommandGroup, command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.review import Inbox, InboxAnswer, InboxAnswers

_IF_REVISION = click.option("--if-revision", metavar="R", help="Refuse if it has changed since it was listed.")


@listed(Section.EVERY_DAY, 6)
@click.group("review", cls=CommandGroup, default="ask")
def group() -> None:
    """Settle rivals, proposed rules, duplicates, threads, entities and stale notes.

    On a terminal, it asks about each item, and one key answers. Otherwise it lists them. Every answer can be undone.

    \b
    Examples:
      cm review
      cm review list --json
      cm review accept rival-k3m9q2xw4a
      cm review undo
    """


def show_unless_asked(result: Inbox | None) -> None:
    if result is not None:
        reviewing.show_inbox(result)


@command(show_unless_asked)
def ask(memory: Memory) -> Inbox | None:
    """Ask about each item on a terminal, and otherwise list them. This is the default."""
    wants_json = click.get_current_context().params["print_json"]
    if wants_json or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return memory.review()
    reviewing.interview(memory)
    return None


@command(reviewing.show_inbox, name="list")
def list_items(memory: Memory) -> Inbox:
    """List the open items, the most useful first."""
    return memory.review()


@command(reviewing.show_answer)
@click.argument("item")
@click.option("--keep-earlier", is_flag=True, help="Of two rivals, the earlier is the right one.")
@_IF_REVISION
def accept(memory: Memory, item: str, keep_earlier: bool, if_revision: str | None) -> InboxAnswer:
    """Supersede, merge, save the rule, start the thread, or mark as outdated."""
    return memory.review_accept(item, keep_earlier=keep_earlier, if_revision=if_revision)


@command(reviewing.show_answer)
@click.argument("item")
@_IF_REVISION
def dismiss(memory: Memory, item: str, if_revision: str | None) -> InboxAnswer:
    """Leave the notes as they are, and do not ask again."""
    return memory.review_dismiss(item, if_revision=if_revision)


@command(reviewing.show_undone)
@click.argument("item", required=False)
def undo(memory: Memory, item: str | None) -> InboxAnswer:
    """Take back the answer to an item, or your last one."""
    return memory.review_undo(item)


def show_answers(result: InboxAnswers) -> None:
    if not result.answers:
        output.line("Nothing has been answered yet.")
    for answer in result.answers:
        about = reviewing.notes_of(answer)
        output.line(output.note_id(answer.id), output.local_time(answer.at), f"{answer.verdict} by {answer.by}", about)


@command(show_answers)
def answers(memory: Memory) -> InboxAnswers:
    """List the answers, and who gave them."""
    return memory.review_answers()


for subcommand in (ask, list_items, accept, dismiss, undo, answers):
    group.add_command(subcommand)
