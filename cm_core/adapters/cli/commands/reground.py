from typing import Any

import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin, sources
from cm_core.memory import Memory
from cm_core.model.results.derived import Regrounded


def show(result: Regrounded) -> None:
    if result.previous:
        output.line(
            "Saved", output.note_id(result.id), f"as version {result.version}, after", output.note_id(result.previous)
        )
        output.redacted(result.redacted)
        return
    output.line(output.note_id(result.id), f"version {result.version}", output.dim(result.reason or ""))
    output.line(f"{result.content}\n")
    for message in result.messages:
        output.message(message)
    for note in result.notes:
        output.line(output.note_id(note.id), output.mark(note.status), f"{note.title}\n{note.content}")
    for gone in result.missing:
        output.line(output.note_id(gone), "is gone.")
    output.line(output.dim(f"\nTo save the next version: cm reground {result.id} --content TEXT"))


@listed(Section.LAYERS, 2)
@command(show)
@click.argument("id")
@click.option("--content", metavar="TEXT|-", callback=or_stdin, help="The next version.")
@click.option("--reason", help="Why it is written anew.")
@sources()
def reground(memory: Memory, id: str, **options: Any) -> Regrounded:
    """Read a derived note's originals, or save its next version.

    \b
    Examples:
      cm reground ins-7k3m9q
      cm reground ins-7k3m9q --content "Releases are on Monday." --sources 'standup#9'
    """
    return memory.reground(id, **options)
