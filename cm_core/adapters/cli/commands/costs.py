import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.model.results.language_models import Costs
from cm_core.text.plural import counted


def show(result: Costs) -> None:
    remark = "" if result.spending else "No provider was called."
    output.line(f"{result.month}: {result.total:.2f} of {result.budget:g} EUR.", remark)
    for row in result.spending:
        calls = counted(row.calls, "call")
        if row.failed:
            calls += f", {row.failed} failed"
        tokens = f"{row.input_tokens:,} tokens in, {row.output_tokens:,} out"
        cost = "unknown" if row.cost is None else f"{row.cost:.4f}"
        output.line(f"  {cost:>9}  {row.purpose:<10} {row.model}", output.dim(f"{calls}, {tokens}"))
    for daily in result.today:
        output.line(f"Today: {daily.calls} of {daily.limit} {daily.kind} calls.")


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
