import sys
from typing import Any

import click

from cm_core.adapters.cli import evaluation
from cm_core.adapters.cli.command import CommandGroup, command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.adapters.cli.options import joined
from cm_core.memory import Memory
from cm_core.model.results.eval import Calibration, Drift, EvalQueries, Evaluation, Judged, Labelling


@listed(Section.QUALITY, 1)
@click.group("eval", cls=CommandGroup)
def group() -> None:
    """Measure how well search works on your own notes, and improve it.

    \b
    Examples:
      cm eval sample && cm eval judge && cm eval label && cm eval run
    """


@command(evaluation.queries)
@click.option("--count", type=int, default=100, show_default=True, help="How many to draw.")
@click.option("--searches", is_flag=True, help="Draw from the log of searches instead.")
def sample(memory: Memory, count: int, searches: bool) -> EvalQueries:
    """Draw queries from the stored conversations, for you to review."""
    return memory.eval_sample(count, searches=searches)


@command(evaluation.queries)
@click.argument("query")
@click.option(
    "--relevant", metavar="ID,ID", multiple=True, callback=joined, help="The notes or messages that answer it."
)
@click.option("--split", help="calibration or golden. Default: the smaller one.")
def add(memory: Memory, query: str, relevant: str | None, split: str | None) -> EvalQueries:
    """Add a query of your own."""
    return memory.eval_add(query, relevant=relevant.split(",") if relevant else (), split=split)


@command(evaluation.queries)
def queries(memory: Memory) -> EvalQueries:
    """List the queries."""
    return memory.eval_queries()


@command(evaluation.removed)
@click.argument("ids", metavar="QUERY_ID...", nargs=-1, required=True)
def remove(memory: Memory, ids: tuple[str, ...]) -> EvalQueries:
    """Take queries out."""
    return memory.eval_remove(ids)


@command(evaluation.labelled)
@click.argument("words", metavar="[QUERY_ID ID yes|no]", nargs=-1)
def label(memory: Memory, words: tuple[str, ...]) -> Labelling | Judged:
    """Say yes or no to each result, first where the judges disagree. With --json, list what is next."""
    if words:
        if len(words) != 3 or words[2] not in ("yes", "no"):
            raise click.UsageError("Give nothing, or: QUERY_ID ID yes|no.")
        query_id, result_id, answer = words
        return memory.eval_label(query_id, result_id, answer == "yes")
    if "--json" not in sys.argv:
        evaluation.interview(memory)
    return memory.eval_pending()


@command(evaluation.judged)
def judge(memory: Memory) -> Judged:
    """Have two independent judges score each result, and report their agreement."""
    return memory.eval_judge()


@command(evaluation.figures)
@click.option("--split", help="calibration, golden or all (the default). With --beir: which qrels, by default test.")
@click.option("--deep", is_flag=True, help="Measure the deep search.")
@click.option("--beir", metavar="DIR", type=click.Path(), help="Measure on this data set, apart from your notes.")
def run(memory: Memory, **options: Any) -> Evaluation:
    """Report precision, recall, MRR, nDCG and latency."""
    return memory.eval_run(**options)


@command(evaluation.calibration)
@click.option("--apply", is_flag=True, help="Write the best weights into memory.toml.")
def calibrate(memory: Memory, apply: bool) -> Calibration:
    """Look for better channel weights, and report their gain on the golden set."""
    return memory.eval_calibrate(apply=apply)


@command(evaluation.drift)
def drift(memory: Memory) -> Drift:
    """Run the golden set now, and compare it with the last seven days."""
    return memory.eval_drift()


for subcommand in (sample, add, queries, remove, label, judge, run, calibrate, drift):
    group.add_command(subcommand)
