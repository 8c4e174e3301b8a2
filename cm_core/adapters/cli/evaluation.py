"""Prints the evaluation for a person, and asks for their labels."""

import sys

import click

from cm_core.adapters.cli import output
from cm_core.memory import Memory
from cm_core.model.results.eval import Calibration, Drift, EvalQueries, Evaluation, Judged, Labelling
from cm_core.text.naming import shorten
from cm_core.text.plural import counted

_NAMES = {"precision_at_5": "Precision@5", "recall_at_5": "Recall@5", "mrr": "MRR", "ndcg_at_10": "nDCG@10"}
_QUERY_CHARACTERS = 110
_RESULTS_AT_ONCE = 20
_MOST_RESULTS = 1000
_KEYS = ("y", "n", "s", "q")


def queries(result: EvalQueries) -> None:
    for query in result.queries:
        about = output.dim(f"{query.split}, {query.length}, {counted(query.labels, 'label')}")
        output.line(output.note_id(query.id), shorten(" ".join(query.text.split()), _QUERY_CHARACTERS), about)
    output.line(
        "cm eval remove takes out one that nobody would search for." if result.queries else "There are no queries."
    )


def removed(result: EvalQueries) -> None:
    output.line(f"Removed {', '.join(query.id for query in result.queries)}, with the labels.")


def interview(memory: Memory) -> None:
    """Asks for a label for each result that has none, until there is none left or the person quits."""
    asked: set[tuple[str, str]] = set()
    while True:
        # Those that were skipped are still pending, and come first.
        state = memory.eval_pending(limit=min(_RESULTS_AT_ONCE + len(asked), _MOST_RESULTS))
        pending = [result for result in state.pending if (result.query_id, result.id) not in asked]
        if not pending:
            return
        for done, result in enumerate(pending, state.labelled):
            remark = ", the judges disagree" if result.tiebreak else ""
            output.line(output.dim(f"\n{done} of {state.total} labelled{remark}"))
            output.line(output.styled(result.query, bold=True))
            output.line(" ", output.note_id(result.id), result.title, "\n  ", result.text.replace("\n", "\n   "))
            key = _ask_for_key()
            if key == "q":
                return
            asked.add((result.query_id, result.id))
            if key != "s":
                labelled(memory.eval_label(result.query_id, result.id, key == "y"))


def labelled(result: Labelling | Judged) -> None:
    if isinstance(result, Labelling):
        output.line(f"{result.labelled} of {result.total} results are labelled.")
        return
    given = []
    for scores in result.scores.values():
        given += [f"{judge} {score:.2f}" for judge, score in scores.items()]
    judges = f"The judges: {', '.join(given)}" if given else ""
    output.line("Saved.", output.dim(judges))


def judged(result: Judged) -> None:
    output.line(f"Judged {counted(result.judged, 'result')}, by {' and '.join(result.judges)}.")
    kappa = "not defined yet" if result.kappa is None else f"{result.kappa:.2f}"
    output.line(f"Cohen's kappa over {counted(result.pairs, 'pair')}: {kappa}.")
    if result.recalibrated_kappa not in (None, result.kappa):
        first, second = result.thresholds
        output.line(
            f"That is below 0.70. With the thresholds {first} and {second}, it is {result.recalibrated_kappa:.2f}."
        )
    if result.wilcoxon_p is not None:
        lenient = result.lenient_judge or "Neither"
        output.line(f"{lenient} scores higher throughout (Wilcoxon p = {result.wilcoxon_p:.2g}).")
    if result.tiebreaks:
        output.line(f"They disagree on {counted(result.tiebreaks, 'result')}. Break the ties with cm eval label.")
    if result.mode == "single":
        output.line("They agree so well that the second now checks only 5%.")


def figures(result: Evaluation) -> None:
    by = f"{counted(result.user_labels, 'given label')} and {result.model_labels} by models"
    output.line(f"Queries: {result.queries} ({result.split}), with {by}.")
    for name, title in _NAMES.items():
        low, high = result.intervals[name]
        ceiling = ""
        if name == "precision_at_5":
            ceiling = f"these labels allow {result.best_precision_at_5:.3f}, the target is {result.target}"
        output.line(f"  {title:<12} {getattr(result, name):.3f}", output.dim(f"{low:.3f} to {high:.3f}"), ceiling)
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


def _ask_for_key() -> str:
    while True:
        click.echo("Relevant? [y]es, [n]o, [s]kip, [q]uit: ", nl=False)
        key = _read_key()
        click.echo(key)
        if key in _KEYS:
            return key


def _read_key() -> str:
    typed = click.getchar() if sys.stdin.isatty() else sys.stdin.readline()
    if not typed:
        # The input has ended.
        return "q"
    key = typed.strip().lower()[:1]
    # German "ja".
    return "y" if key == "j" else key
