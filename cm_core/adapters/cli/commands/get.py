import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.conversations import FullMessage
from cm_core.model.results.notes import FullNote

_FIELDS = ("type", "relevance", "date", "valid_from", "valid_until", "parent", "source", "revision", "path")


def show(note: FullNote | FullMessage) -> None:
    if isinstance(note, FullMessage):
        for said in (*note.before, note, *note.after):
            output.message(said, is_main=said is note)
        return
    output.line(output.note_id(note.id), output.mark(note.status), output.styled(note.title, bold=True))
    facts = {name.replace("_", " "): getattr(note, name) for name in _FIELDS}
    facts |= {"tags": note.tags, "private": "yes" * note.private} | note.properties
    facts |= {
        "derived, as of": note.derived and note.as_of,
        "sources": note.source_ids,
        "needs regrounding": note.needs_regrounding,
    }
    for name, value in facts.items():
        if value:
            output.line(output.dim(f"{name}:"), ", ".join(map(str, value)) if isinstance(value, list) else str(value))
    output.line()
    output.line(note.content)
    around = {"similar": note.similar, "recalled with": note.recalled_with, "topic": [note.topic] if note.topic else []}
    if note.relations or any(around.values()):
        output.line()
    for neighbor in note.relations:
        output.neighbor(neighbor)
    for name, others in around.items():
        for other in others:
            output.line(output.dim(name), output.note_id(other.id), other.title)


@listed(Section.EVERY_DAY, 3)
@command(show)
@click.argument("id")
def get(memory: Memory, id: str) -> FullNote | FullMessage:
    """Print one note in full, or a message with its neighbours.

    \b
    Examples:
      cm get dec-7k3m9q
      cm get 'standup#3'
    """
    return memory.get(id)
