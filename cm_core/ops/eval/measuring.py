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
from cm_core.model.results.search import Hits
from cm_core.ops.eval import metrics
from cm_core.ops.eval.eval_set import EvalSet
from cm_core.ops.eval.metrics import Gains
from cm_core.text import dates

# As many hits as the deepest metric looks at.
HITS_MEASURED = 10
ALL_SPLITS = "all"

_TARGET_PRECISION = 0.75
_DECIMALS = 4
_METRICS: dict[str, Callable[[Sequence[str], Gains], float]] = {
    "precision_at_5": partial(metrics.precision, k=5),
    "recall_at_5": partial(metrics.recall, k=5),
    "mrr": metrics.reciprocal_rank,
    "ndcg_at_10": partial(metrics.ndcg, k=10),
}
# These warnings say nothing about how well search was working.
_WARNINGS_ABOUT_ONE_HIT = (Code.SHOWN_AS_OF_DAY, Code.SHOWN_SUCCESSOR)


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
    # The searches' own warnings, such as that they had to do without a model.
    search_warnings: list[Notice]


@dataclass
class _Searches:
    # The ids of the hits, by query id.
    rankings: dict[str, list[str]] = field(default_factory=dict)
    milliseconds: list[float] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)


def measure_split(eval_set: EvalSet, split: str, *, deep: bool = False, weights: tuple[float, ...] = ()) -> Measured:
    """Measures search on the queries of a split that have at least one relevant result."""
    queries = [query for query in eval_set.reviewed if split in (ALL_SPLITS, query.split)]
    cases = {}
    for query in queries:
        gains = eval_set.gains(query.id)
        if any(gains.values()):
            cases[query.id] = Case(gains, partial(eval_set.hits, query, HITS_MEASURED, deep=deep, weights=weights))
    if not cases:
        where = "" if split == ALL_SPLITS else f" of the {split} set"
        raise BadInput(f"No query{where} has a relevant label yet. Run cm eval sample, then cm eval label or judge.")

    measured = measure(cases, split, eval_set.caller.report)
    warnings = list(measured.evaluation.warnings)
    if len(cases) < len(queries):
        warnings.append(Notice(Code.QUERIES_WITHOUT_LABEL, count=len(queries) - len(cases)))
    all_labels = sum(len(case.gains) for case in cases.values())
    user_labels = sum(eval_set.queries[query_id].labels for query_id in cases)
    evaluation = replace(
        measured.evaluation, user_labels=user_labels, model_labels=all_labels - user_labels, warnings=warnings
    )
    return replace(measured, evaluation=evaluation)


def measure(cases: dict[str, Case], split: str, report: Report) -> Measured:
    """Runs each case's search, and scores the hits. All labels are counted as made by people."""
    searches = _run_searches(cases, report)
    values = {}
    means = {}
    intervals = {}
    for metric, score in _METRICS.items():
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
    return Measured(evaluation, values, searches.warnings)


def _run_searches(cases: dict[str, Case], report: Report) -> _Searches:
    searches = _Searches()
    for done, (query_id, case) in enumerate(cases.items()):
        report(Progress("Searching", done, len(cases)))
        began = time.perf_counter()
        hits = case.search()
        searches.rankings[query_id] = [hit.id for hit in hits]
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
