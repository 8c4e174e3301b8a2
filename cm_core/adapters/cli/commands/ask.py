import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.notice_codes import Code
from cm_core.model.results.language_models import NO_ANSWER, Answer, Extract
from cm_core.model.results.search import Hit, Hits

_PASSAGES_SHOWN = 3


def show(result: Answer) -> None:
    if result.answer is not None:
        _show_written(result)
    elif result.extract:
        _show_extract(result.extract, result.hits)
    elif result.hits and any(warning.code is Code.NO_SENTENCE_PICKED for warning in result.warnings):
        output.line(output.dim("These are the best passages.\n"))
        output.hits(Hits(result.hits[:_PASSAGES_SHOWN], []))
    else:
        output.line(NO_ANSWER)
        if result.hits:
            output.line(output.dim("An answer in quite other words can be missed. cm search shows what comes closest."))


def _show_extract(extract: Extract, hits: list[Hit]) -> None:
    output.line(extract.text)
    for hit in hits:
        if hit.id == extract.id:
            _show_source(hit)


def _show_source(hit: Hit) -> None:
    # A message's title has its date.
    date = "" if hit.kind == "message" else output.dim(hit.date)
    output.line(output.note_id(hit.id), hit.title, date)
    output.caveats(hit, indent=" ")


def _show_written(result: Answer) -> None:
    output.line(result.answer or "")
    if not result.answered:
        return
    output.line()
    for hit in result.hits:
        if hit.id in result.citations:
            _show_source(hit)
    confidence = "" if result.confidence is None else f"The model's confidence: {result.confidence:.0%}"
    output.line(output.dim(confidence))


@listed(Section.QUALITY, 2)
@command(show)
@click.argument("question", nargs=-1, required=True)
@click.option("--earlier", metavar="QUESTION", multiple=True, help="A question before this one. Default: your last.")
def ask(memory: Memory, question: tuple[str, ...], earlier: tuple[str, ...]) -> Answer:
    """Answer from the memory, with citations. With no language model, show the sentence that holds the answer.

    \b
    Examples:
      cm ask "Why did we leave Redis?"
      cm ask "And who decided that?"
    """
    return memory.ask(" ".join(question), earlier=earlier or None)
