import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.agent import Context


def show(result: Context) -> None:
    if result.text:
        output.line(result.text)
    elif result.omitted:
        output.line("Nothing fits this budget.")
    else:
        output.line("There is nothing to recall.")


@listed(Section.CONVERSATIONS, 2)
@command(show)
@click.argument("query", nargs=-1)
@click.option("--budget", metavar="TOKENS", type=int, default=1500, show_default=True, help="It is never exceeded.")
def context(memory: Memory, query: tuple[str, ...], budget: int) -> Context:
    """Print what an agent should know now.

    That is critical notes, rules, working memory, what is due, lessons, the last checkpoint, and the query's best hits.

    \b
    Examples:
      cm context "payment retries" --budget 800
    """
    return memory.context(" ".join(query), budget=budget)
