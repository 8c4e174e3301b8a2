from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.graph import Topics
from cm_core.text.plural import counted

_SHOWN = 6


def show(result: Topics) -> None:
    if not result.topics:
        output.line("No notes form a group yet.")
    for topic in result.topics:
        about = " ".join([counted(len(topic.notes), "note"), *(f"#{tag}" for tag in topic.tags)])
        output.line(output.styled(topic.title, bold=True), output.dim(about))
        for note in topic.notes[:_SHOWN]:
            output.line(" ", output.note_id(note.id), note.title)


@listed(Section.RELATIONS, 7)
@command(show)
def topics(memory: Memory) -> Topics:
    """List the groups of notes that belong together.

    Each is named after its most central note. --json has all their notes.

    \b
    Examples:
      cm topics
    """
    return memory.topics()
