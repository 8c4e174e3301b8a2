"""Compares a run of the golden set with earlier ones, so that only a change in search itself counts.

Both runs are scored with today's labels. A hit that has been added since the earlier run, and has no label, is passed
over: it may well be relevant, and the earlier run could not have found it.
"""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from cm_core.config.home import short_hash
from cm_core.model.results.search import Hit
from cm_core.ops.eval.eval_set import EvalSet, labelled_id
from cm_core.ops.eval.measuring import HITS_MEASURED, METRICS, Measured, labelled_ids
from cm_core.ops.eval.snapshot import Snapshot, hashed

# The search goes this deep to fill the places of the hits that are passed over.
_DEEPEST = 100


@dataclass(frozen=True)
class EarlierRun:
    # Each query's precision@5, under the labels of that time.
    precisions: dict[str, float]
    snapshot: Snapshot | None


@dataclass(frozen=True)
class Change:
    """One query's value in one metric. Each is a mean over the earlier runs that had the query."""

    before: float
    now: float

    @property
    def drop(self) -> float:
        return self.before - self.now


class Baseline:
    def __init__(self, eval_set: EvalSet, measured: Measured, snapshot: Snapshot, earlier: list[EarlierRun]) -> None:
        self._eval_set = eval_set
        self._measured = measured
        self._snapshot = snapshot
        self._earlier_runs = earlier
        self._deep_hits: dict[str, list[Hit]] = {}

    def changes(self, metric: str) -> dict[str, Change]:
        """By query id, for the queries that can be compared."""
        by_query = defaultdict(list)
        for run in self._earlier_runs:
            for query_id in self._measured.hits:
                if change := self._change(run, query_id, metric):
                    by_query[query_id].append(change)
        return {query_id: mean(changes) for query_id, changes in by_query.items()}

    def _change(self, run: EarlierRun, query_id: str, metric: str) -> Change | None:
        if run.snapshot is None:
            # An earlier release made the run, or `.cm/` has been deleted since.
            if metric != "precision_at_5" or query_id not in run.precisions:
                return None
            return Change(run.precisions[query_id], self._measured.values[metric][query_id])

        if query_id not in run.snapshot.rankings:
            return None
        hits = self._without_new_hits(query_id, run.snapshot)
        if hits is None:
            return None
        gains = self._eval_set.gains(query_id)
        hashed_gains = {short_hash(result_id): gain for result_id, gain in gains.items()}
        score = METRICS[metric]
        before = score(run.snapshot.rankings[query_id], hashed_gains)
        return Change(before, score(hashed(labelled_ids(hits, gains)), hashed_gains))

    def _without_new_hits(self, query_id: str, earlier: Snapshot) -> list[Hit] | None:
        """None if there are so many new hits that the others cannot be seen."""
        gains = self._eval_set.gains(query_id)

        def counts(hit: Hit) -> bool:
            return labelled_id(hit, gains) in gains or not earlier.lacks(hit, self._snapshot)

        first_hits = self._measured.hits[query_id]
        if all(counts(hit) for hit in first_hits):
            return first_hits
        if query_id not in self._deep_hits:
            self._deep_hits[query_id] = self._eval_set.hits(self._eval_set.query(query_id), _DEEPEST).hits
        deep_hits = self._deep_hits[query_id]
        counted_hits = [hit for hit in deep_hits if counts(hit)]
        if len(deep_hits) == _DEEPEST and len(counted_hits) < HITS_MEASURED:
            return None
        return counted_hits[:HITS_MEASURED]


def mean(changes: list[Change]) -> Change:
    return Change(fmean(change.before for change in changes), fmean(change.now for change in changes))
