from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.exchange import Validated
from cm_core.text.plural import counted

_SHOWN = 8


def show(result: Validated) -> None:
    output.line(
        output.note_id(result.workspace), f"scores {result.score} of 100, with {counted(result.nodes, 'note')}."
    )
    for finding in result.findings:
        output.line()
        output.line(output.styled(f"-{finding.points:g}", fg="yellow"), output.styled(finding.message, bold=True))
        for note in finding.notes[:_SHOWN]:
            output.line(" ", output.note_id(note.id), note.title)
        if len(finding.notes) > _SHOWN:
            output.line(" ", output.dim(f"And {len(finding.notes) - _SHOWN:,} more, which --json lists."))


@listed(Section.IN_AND_OUT, 5)
@command(show)
def validate(memory: Memory) -> Validated:
    """Score the workspace from 0 to 100, and name the notes behind each finding.

    \b
    Examples:
      cm validate
    """
    return memory.validate()
