import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import or_stdin
from cm_core.memory import Memory
from cm_core.model.results.language_models import Reflection


def show(result: Reflection) -> None:
    if result.reward is None:
        output.line(output.dim("No language model has rated it. Apply this yourself, then run cm episode.\n"))
        output.line(result.rubric or "")
        return
    output.line(output.styled(f"{result.reward:+.2f}", bold=True), result.reasoning or "")
    if result.episode:
        output.line("Stored", output.note_id(result.episode), f"Lesson learned: {result.reflection}")


@listed(Section.QUALITY, 3)
@command(show)
@click.argument("query", metavar="TASK")
@click.argument("answer", metavar="ANSWER|-", callback=or_stdin)
@click.option("--context", default="", help="What the answer should have rested on.")
def reflect(memory: Memory, query: str, answer: str, context: str) -> Reflection:
    """Rate an answer from -1 to 1, and keep the lesson of a poor one.

    \b
    Examples:
      cm reflect "Which port does staging use?" "Probably 80." --context "Staging listens on 8443."
    """
    return memory.reflect(query, answer, context=context)
