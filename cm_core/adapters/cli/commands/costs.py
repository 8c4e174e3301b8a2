import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.language_models import Costs


def show(result: Costs) -> None:
    output.line(
        f"{result.month}: {result.total:.2f} of {result.budget:g} EUR.",
        "No provider was called." * (not result.spending),
    )
    for each in result.spending:
        calls = output.counted(each.calls, "call") + f", {each.failed} failed" * bool(each.failed)
        tokens = f"{each.input_tokens:,} tokens in, {each.output_tokens:,} out"
        cost = "unknown" if each.cost is None else f"{each.cost:.4f}"
        output.line(f"  {cost:>9}  {each.purpose:<10} {each.model}", output.dim(f"{calls}, {tokens}"))


@listed(Section.QUALITY, 5)
@command(show)
@click.option("--month", metavar="DATE", help="Default: this one.")
def costs(memory: Memory, month: str | None) -> Costs:
    """Show what the calls to providers have cost in a month.

    \b
    Examples:
      cm costs --month 2026-03
    """
    return memory.costs(month)
