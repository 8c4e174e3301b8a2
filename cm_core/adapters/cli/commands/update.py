from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import joined, note_fields, or_stdin
from cm_core.memory import Memory
from cm_core.model import vocab
from cm_core.model.results.notes import Updated


def show(updated: Updated) -> None:
    output.line("Updated", output.note_id(updated.id), output.dim(f"revision {updated.revision}"))
    output.redacted(updated.redacted)


@listed(Section.EVERY_DAY, 4)
@command(show)
@click.argument("id")
@click.option("--content", metavar="TEXT|-", callback=or_stdin, help="Replace the text.")
@click.option("--append", metavar="TEXT|-", callback=or_stdin, help="Add a paragraph at the end.")
@note_fields()
@click.option("--add-tags", metavar="A,B", multiple=True, callback=joined, help="Keep the tags and add these.")
@click.option("--remove-tags", metavar="A,B", multiple=True, callback=joined, help="Take these tags away.")
@click.option("--status", metavar="|".join(vocab.STATUSES), help="Only active notes are found by default.")
@click.option("--private/--no-private", default=None, help="Keep it from agents and providers, or not.")
@click.option("--due", metavar="DAY", help='The day of a task or date, such as 2027-01-05 or "Friday 14:00".')
@click.option("--done/--reopen", default=None, help="Tick a task off, or open it again.")
@click.option("--supersedes", metavar="ID", help="The note that was true until this one.")
@click.option("--if-revision", metavar="R", help="Refuse if the note has changed since get showed this revision.")
@click.option("--allow-empty", is_flag=True, help="Accept an empty text.")
def update(memory: Memory, id: str, **changes: Any) -> Updated:
    """Mend or extend a note.

    Only what you give changes. An empty value, as in --parent "", removes that field.

    \b
    Examples:
      cm update dec-7k3m9q --append "Also true for staging."
      cm update dec-7k3m9q --add-tags storage --relevance high
      cm update dec-7k3m9q --supersedes dec-2xw4ab
      cm update task-4n8p2r --done
    """
    return memory.update(id, **changes)
