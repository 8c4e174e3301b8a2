"""Runs labelled queries, and turns their hits into precision, recall and latency."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress, Report
from cm_core.model.results.eval import Evaluation
from cm_core.model.results.search import Hits
from cm_core.ops.eval import metrics
from cm_core.ops.eval.metrics import Gains
from cm_core.text import dates

_TARGET = 0.75
_METRICS: dict[str, Callable[[Sequence[str], Gains], float]] = {
    "precision_at_5": lambda ranked, gains: metrics.precision(ranked, gains, 5),
    "recall_at_5": lambda ranked, gains: metrics.recall(ranked, gains, 5),
    "mrr": metrics.reciprocal_rank,
    "ndcg_at_10": lambda ranked, gains: metrics.ndcg(ranked, gains, 10),
}
_ABOUT_ONE_HIT = (Code.SHOWN_AS_OF_DAY, Code.SHOWN_SUCCESSOR)


@dataclass(frozen=True)
class Case:
    gains: Gains
    search: Callable[[], Hits]


@dataclass(frozen=True)
class Measured:
    evaluation: Evaluation
    # By metric, and then by query.
    values: dict[str, dict[str, float]]
    # What the searches said of themselves, such as that they had to do without a model.
    handicaps: list[str]


def measure(cases: dict[str, Case], split: str, report: Report) -> Measured:
    ranked, times, warnings = dict[str, list[str]](), [], dict[Notice, None]()
    for name, case in cases.items():
        report(Progress("Searching", len(ranked), len(cases)))
        began = time.perf_counter()
        found = case.search()
        ranked[name] = [hit.id for hit in found]
        times.append(round(1000 * (time.perf_counter() - began), 1))
        warnings |= dict.fromkeys(each for each in found.warnings if each.code not in _ABOUT_ONE_HIT)
    values = {metric: {name: of(ranked[name], cases[name].gains) for name in cases} for metric, of in _METRICS.items()}
    means = {metric: round(fmean(each.values()), 4) for metric, each in values.items()}
    shown = [each in cases[name].gains for name in cases for each in ranked[name][:5]]
    times.sort()
    evaluation = Evaluation(
        at=dates.stamp(datetime.now(UTC)),
        split=split,
        queries=len(cases),
        precision_at_5=means["precision_at_5"],
        best_precision_at_5=round(fmean(metrics.best_precision(case.gains, 5) for case in cases.values()), 4),
        target=_TARGET,
        recall_at_5=means["recall_at_5"],
        mrr=means["mrr"],
        ndcg_at_10=means["ndcg_at_10"],
        intervals={
            metric: [round(end, 4) for end in metrics.interval([*each.values()])] for metric, each in values.items()
        },
        latency_ms={"p50": times[len(times) // 2], "p95": times[len(times) * 19 // 20]},
        user_labels=sum(len(case.gains) for case in cases.values()),
        model_labels=0,
        unlabelled=round(shown.count(False) / max(len(shown), 1), 4),
        warnings=list(warnings),
    )
    return Measured(evaluation, values, list(warnings))
