import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.language_models import Answer
from cm_core.model.results.search import Hits

_PASSAGES_SHOWN = 3


def show(result: Answer) -> None:
    if result.answer is None:
        output.line(output.dim("No language model has answered. These are the best passages.\n"))
        output.hits(Hits(result.hits[:_PASSAGES_SHOWN], []))
        return
    output.line(result.answer)
    if not result.answered:
        return
    output.line()
    for hit in result.hits:
        if hit.id in result.citations:
            output.line(output.note_id(hit.id), hit.title, output.dim(hit.date))
            output.caveats(hit, indent=" ")
    confidence = "" if result.confidence is None else f"The model's confidence: {result.confidence:.0%}"
    output.line(output.dim(confidence))


@listed(Section.QUALITY, 2)
@command(show)
@click.argument("question", nargs=-1, required=True)
def ask(memory: Memory, question: tuple[str, ...]) -> Answer:
    """Answer from the memory, with citations. With no language model, show the best passages.

    \b
    Examples:
      cm ask "Why did we leave Redis?"
    """
    return memory.ask(" ".join(question))
