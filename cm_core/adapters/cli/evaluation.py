"""Prints the evaluation for a person, and asks for their labels."""

import sys

import click

from cm_core.adapters.cli import output
from cm_core.memory import Memory
from cm_core.model.results.eval import Calibration, Drift, EvalQueries, Evaluation, Judged, Labelling
from cm_core.text.naming import shorten

_NAMES = {"precision_at_5": "Precision@5", "recall_at_5": "Recall@5", "mrr": "MRR", "ndcg_at_10": "nDCG@10"}


def queries(result: EvalQueries) -> None:
    for query in result.queries:
        about = output.dim(f"{query.split}, {query.length}, {output.counted(query.labels, 'label')}")
        output.line(output.note_id(query.id), shorten(" ".join(query.text.split()), 110), about)
    output.line(
        "cm eval remove takes out one that nobody would search for." if result.queries else "There are no queries."
    )


def removed(result: EvalQueries) -> None:
    output.line(f"Removed {', '.join(query.id for query in result.queries)}, with the labels.")


def interview(memory: Memory) -> None:
    passed: set[tuple[str, str]] = set()
    while True:
        state = memory.eval_pending(limit=min(20 + len(passed), 1000))
        if not (pending := [each for each in state.pending if (each.query_id, each.id) not in passed]):
            return
        for done, each in enumerate(pending, state.labelled):
            output.line(output.dim(f"\n{done} of {state.total} labelled" + ", the judges disagree" * each.tiebreak))
            output.line(output.styled(each.query, bold=True))
            output.line(" ", output.note_id(each.id), each.title, "\n  ", each.text.replace("\n", "\n   "))
            if (key := _key()) == "q":
                return
            passed.add((each.query_id, each.id))
            if key != "s":
                labelled(memory.eval_label(each.query_id, each.id, key == "y"))


def labelled(result: Labelling | Judged) -> None:
    if isinstance(result, Labelling):
        output.line(f"{result.labelled} of {result.total} results are labelled.")
        return
    given = [f"{judge} {score:.2f}" for scores in result.scores.values() for judge, score in scores.items()]
    output.line("Saved.", output.dim(f"The judges: {', '.join(given)}" * bool(given)))


def judged(result: Judged) -> None:
    output.line(f"Judged {output.counted(result.judged, 'result')}, by {' and '.join(result.judges)}.")
    kappa = "not defined yet" if result.kappa is None else f"{result.kappa:.2f}"
    output.line(f"Cohen's kappa over {output.counted(result.pairs, 'pair')}: {kappa}.")
    if result.recalibrated_kappa is not None:
        first, second = result.thresholds
        output.line(
            f"That is below 0.70. With the thresholds {first} and {second}, it is {result.recalibrated_kappa:.2f}."
        )
    if result.wilcoxon_p is not None:
        bias = (
            f"{result.lenient_judge} scores higher throughout"
            if result.lenient_judge
            else "Neither scores higher throughout"
        )
        output.line(f"{bias} (Wilcoxon p = {result.wilcoxon_p:.2g}).")
    if result.tiebreaks:
        output.line(
            f"They disagree on {output.counted(result.tiebreaks, 'result')}. Break the ties with cm eval label."
        )
    if result.mode == "single":
        output.line("They agree so well that the second now checks only 5%.")


def figures(result: Evaluation) -> None:
    by = f"{result.user_labels} given labels and {result.model_labels} by models"
    output.line(f"Queries: {result.queries} ({result.split}), with {by}.")
    for name, title in _NAMES.items():
        low, high = result.intervals[name]
        ceiling = f"these labels allow {result.best_precision_at_5:.3f}, the target is {result.target}"
        output.line(
            f"  {title:<12} {getattr(result, name):.3f}",
            output.dim(f"{low:.3f} to {high:.3f}"),
            ceiling * (name == "precision_at_5"),
        )
    output.line(
        f"  {'Latency':<12} {result.latency_ms['p50']:.0f} ms", output.dim(f"p95 {result.latency_ms['p95']:.0f} ms")
    )
    if result.unlabelled:
        output.line(f"{result.unlabelled:.0%} of the first five hits have no label, and count as not relevant.")


def drift(result: Drift) -> None:
    figures(result)
    if result.baseline is None:
        output.line("There is no run in the last seven days to compare with.")
    elif not result.drifted:
        output.line(f"No drift: the last seven days' precision@5 was {result.baseline:.3f}.")


def calibration(result: Calibration) -> None:
    for title, weights, figures in (("Now", result.current, result.before), ("Best", result.best, result.after)):
        shown = ", ".join(f"{name} {weight:g}" for name, weight in weights.items())
        output.line(
            f"{title:<5}{shown}:", f"nDCG@10 {figures.ndcg_at_10:.3f}, precision@5 {figures.precision_at_5:.3f}"
        )
    low, high = result.gain_interval
    if result.best == result.current:
        output.line("The weights that are set do best.")
    else:
        then = "Applied." if result.applied else "To use them, add --apply."
        output.line(f"The gain on the golden set is {result.gain:+.3f} ({low:+.3f} to {high:+.3f}).", then)


def _key() -> str:
    while True:
        click.echo("Relevant? [y]es, [n]o, [s]kip, [q]uit: ", nl=False)
        typed = (
            (click.getchar() if sys.stdin.isatty() else sys.stdin.readline() or "q")
            .strip()
            .lower()[:1]
            .replace("j", "y")
        )
        click.echo(typed)
        if typed and typed in "ynsq":
            return typed
