"""Runs labelled queries, and turns their hits into precision, recall and latency."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from statistics import fmean

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress, Report
from cm_core.model.results.eval import Evaluation
from cm_core.model.results.search import Hit, Hits
from cm_core.ops.eval import caveats, metrics
from cm_core.ops.eval.eval_set import ALL_SPLITS, RESULTS_PER_QUERY, EvalSet, labelled_id
from cm_core.ops.eval.metrics import Gains
from cm_core.search.weights import Weights
from cm_core.text import dates

# As many hits as the deepest metric looks at.
HITS_MEASURED = 10

_TARGET_PRECISION = 0.75
_DECIMALS = 4
METRICS: dict[str, Callable[[Sequence[str], Gains], float]] = {
    "precision_at_5": partial(metrics.precision, k=5),
    "recall_at_5": partial(metrics.recall, k=5),
    "mrr": metrics.reciprocal_rank,
    "ndcg_at_10": partial(metrics.ndcg, k=10),
}
# These warnings say nothing about how well search was working.
_WARNINGS_ABOUT_ONE_HIT = (Code.SHOWN_AS_OF_DAY, Code.SHOWN_SUCCESSOR, Code.HIT_IS_UNSUPPORTED)


@dataclass(frozen=True)
class Case:
    """One query: its labels, and the function that searches for it."""

    gains: Gains
    search: Callable[[], Hits]


@dataclass(frozen=True)
class Measured:
    evaluation: Evaluation
    # By metric, and then by query id.
    values: dict[str, dict[str, float]]
    # The hits, and the ids by which they were scored. Both are by query id.
    hits: dict[str, list[Hit]]
    rankings: dict[str, list[str]]
    # The searches' own warnings, such as that they had to do without a model.
    search_warnings: list[Notice]


@dataclass
class _Searches:
    hits: dict[str, list[Hit]] = field(default_factory=dict)
    rankings: dict[str, list[str]] = field(default_factory=dict)
    milliseconds: list[float] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


def measure_split(eval_set: EvalSet, split: str, *, deep: bool = False, weights: Weights | None = None) -> Measured:
    """Measures search on the queries of a split that have at least one relevant result."""
    cases = {}
    for query_id, gains in answerable(eval_set, split).items():
        search = partial(eval_set.hits, eval_set.query(query_id), HITS_MEASURED, deep=deep, weights=weights)
        cases[query_id] = Case(gains, search)
    measured = measure(cases, split, eval_set.caller.report)

    warnings = list(measured.evaluation.warnings)
    if left_out := len(eval_set.in_split(split)) - len(cases):
        warnings.append(Notice(Code.QUERIES_WITHOUT_LABEL, count=left_out))
    first_hits = {query_id: hits[:RESULTS_PER_QUERY] for query_id, hits in measured.hits.items()}
    warnings += caveats.on_count(len(cases))
    warnings += caveats.on_labels(eval_set, first_hits, deep=deep)
    warnings += caveats.on_recall(eval_set, cases)

    all_labels = sum(len(case.gains) for case in cases.values())
    user_labels = sum(eval_set.queries[query_id].labels for query_id in cases)
    evaluation = replace(
        measured.evaluation, user_labels=user_labels, model_labels=all_labels - user_labels, warnings=warnings
    )
    return replace(measured, evaluation=evaluation)


def answerable(eval_set: EvalSet, split: str) -> dict[str, Gains]:
    """The labels of the split's queries that have a relevant result, by query id. There must be at least one."""
    gains_by_query: dict[str, Gains] = {}
    for query in eval_set.in_split(split):
        gains = eval_set.gains(query.id)
        if any(gains.values()):
            gains_by_query[query.id] = gains
    if not gains_by_query:
        raise nothing_labelled(split)
    return gains_by_query


def nothing_labelled(split: str) -> BadInput:
    where = "" if split == ALL_SPLITS else f" of the {split} set"
    return BadInput(f"No query{where} has a relevant label yet. Run cm eval sample, then cm eval label or judge.")


def labelled_ids(hits: Sequence[Hit], gains: Gains) -> list[str]:
    return [labelled_id(hit, gains) for hit in hits]


def measure(cases: dict[str, Case], split: str, report: Report) -> Measured:
    """Runs each case's search, and scores the hits. All labels are counted as made by people."""
    searches = _run_searches(cases, report)
    values = {}
    means = {}
    intervals = {}
    for metric, score in METRICS.items():
        by_query = {query_id: score(searches.rankings[query_id], case.gains) for query_id, case in cases.items()}
        low, high = metrics.interval(list(by_query.values()))
        values[metric] = by_query
        means[metric] = round(fmean(by_query.values()), _DECIMALS)
        intervals[metric] = [round(low, _DECIMALS), round(high, _DECIMALS)]
    best_precision = fmean(metrics.best_precision(case.gains, k=5) for case in cases.values())

    evaluation = Evaluation(
        at=dates.stamp(datetime.now(UTC)),
        split=split,
        queries=len(cases),
        precision_at_5=means["precision_at_5"],
        best_precision_at_5=round(best_precision, _DECIMALS),
        target=_TARGET_PRECISION,
        recall_at_5=means["recall_at_5"],
        mrr=means["mrr"],
        ndcg_at_10=means["ndcg_at_10"],
        intervals=intervals,
        latency_ms={"p50": _percentile(searches.milliseconds, 50), "p95": _percentile(searches.milliseconds, 95)},
        user_labels=sum(len(case.gains) for case in cases.values()),
        model_labels=0,
        unlabelled=round(_unlabelled_share(cases, searches.rankings), _DECIMALS),
        warnings=list(searches.warnings),
    )
    return Measured(evaluation, values, searches.hits, searches.rankings, searches.warnings)


def _run_searches(cases: dict[str, Case], report: Report) -> _Searches:
    searches = _Searches()
    for done, (query_id, case) in enumerate(cases.items()):
        report(Progress("Searching", done, len(cases)))
        began = time.perf_counter()
        hits = case.search()
        searches.hits[query_id] = hits.hits
        searches.rankings[query_id] = labelled_ids(hits.hits, case.gains)
        seconds = time.perf_counter() - began
        searches.milliseconds.append(round(1000 * seconds, 1))
        for warning in hits.warnings:
            if warning.code not in _WARNINGS_ABOUT_ONE_HIT and warning not in searches.warnings:
                searches.warnings.append(warning)
    return searches


def _unlabelled_share(cases: dict[str, Case], rankings: dict[str, list[str]]) -> float:
    """The share of the hits that have no label, among each query's first five."""
    hits = 0
    unlabelled = 0
    for query_id, case in cases.items():
        for hit_id in rankings[query_id][:5]:
            hits += 1
            if hit_id not in case.gains:
                unlabelled += 1
    return unlabelled / hits if hits else 0.0


def _percentile(values: list[float], percent: int) -> float:
    return sorted(values)[len(values) * percent // 100]
