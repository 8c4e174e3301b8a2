"""Measures search on the labelled queries, and looks for better ranking weights."""

import os
from statistics import fmean
from typing import NamedTuple

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.eval import Calibration, Evaluation
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.eval import metrics
from cm_core.ops.eval.eval_set import SPLITS, EvalSet
from cm_core.ops.eval.measuring import ALL_SPLITS, measure_split
from cm_core.ops.health import indexing
from cm_core.ops.notes import drafts
from cm_core.ops.reader import reading
from cm_core.search.weights import Weights
from cm_core.store.change import changing
from cm_core.store.workspace import SETTINGS, Workspace
from cm_core.text import encoding


class _ChannelWeights(NamedTuple):
    """How much each way of finding a note counts in the ranking. The order is that in which search takes them."""

    vector: float
    keyword: float
    graph: float


# The pairs of a vector weight and a keyword weight that calibration tries, from vectors alone to keywords alone.
_VECTOR_AND_KEYWORD_WEIGHTS = [
    (1.0, 0.0),
    (1.0, 0.25),
    (1.0, 0.5),
    (1.0, 0.75),
    (1.0, 1.0),
    (1.0, 1.5),
    (1.0, 2.0),
    (0.5, 2.0),
    (0.0, 2.0),
]
_HIGH_GRAPH_WEIGHT = 0.7


@operation
def eval_run(
    caller: Caller, *, split: str | None = None, deep: bool = False, beir: str | os.PathLike[str] | None = None
) -> Evaluation:
    """Measure search on the labelled queries: on all of them, or on those of one `split`.

    With `beir`, measure it on that folder's public data set instead. The set is indexed apart from your notes.
    """
    if beir is not None:
        from cm_core.ops.eval.beir import run_on_beir

        return run_on_beir(caller, caller.locate(beir), split or "test", deep)
    eval_set = EvalSet.for_person(caller)
    indexing.update_index(caller)
    split = drafts.choice("split", split or ALL_SPLITS, (*SPLITS, ALL_SPLITS))
    return measure_split(eval_set, split, deep=deep).evaluation


@operation
def eval_calibrate(caller: Caller, *, apply: bool = False) -> Calibration:
    """Find the ranking weights that do best on the calibration set, and test them on the golden set.

    With `apply`, they are written to the workspace's settings.
    """
    eval_set = EvalSet.for_person(caller)
    indexing.update_index(caller)
    before = measure_split(eval_set, "golden")
    current = _current_weights(eval_set.workspace)
    best = _best_weights(eval_set, current)
    is_new = best != current
    after = measure_split(eval_set, "golden", weights=best) if is_new else before

    ndcg_before = before.values["ndcg_at_10"]
    ndcg_after = after.values["ndcg_at_10"]
    gains = [ndcg_after[query_id] - ndcg_before[query_id] for query_id in ndcg_before]
    low, high = metrics.interval(gains)
    warnings = []
    if is_new and low <= 0:
        verdict = "worse" if high < 0 else "not clearly better"
        warnings.append(Notice(Code.WEIGHTS_NOT_BETTER, verdict=verdict))
    applied = apply and is_new
    if applied:
        warnings += _save_weights(eval_set, best)

    return Calibration(
        current=current._asdict(),
        best=best._asdict(),
        before=before.evaluation,
        after=after.evaluation,
        gain=round(fmean(gains), 4),
        gain_interval=[round(low, 4), round(high, 4)],
        applied=applied,
        warnings=warnings,
    )


def _current_weights(workspace: Workspace) -> _ChannelWeights:
    weights = Weights.of(workspace.settings().get("ranking", {}), workspace.path)
    return _ChannelWeights(float(weights.vector), float(weights.keyword), float(weights.graph))


def _best_weights(eval_set: EvalSet, current: _ChannelWeights) -> _ChannelWeights:
    """Tries a grid of weights on the calibration set, and returns those with the best nDCG@10."""
    with reading(eval_set.caller, eval_set.workspace) as reader:
        has_edges = bool(reader.edges())
    graph_weights = [0.0, Weights().graph, _HIGH_GRAPH_WEIGHT] if has_edges else [current.graph]

    # Among equally good weights the first wins, so the current ones come first.
    candidates = [current]
    for vector, keyword in _VECTOR_AND_KEYWORD_WEIGHTS:
        for graph in graph_weights:
            candidate = _ChannelWeights(vector, keyword, graph)
            if candidate not in candidates:
                candidates.append(candidate)

    def ndcg_with(weights: _ChannelWeights) -> float:
        return measure_split(eval_set, "calibration", weights=weights).evaluation.ndcg_at_10

    return max(candidates, key=ndcg_with)


def _save_weights(eval_set: EvalSet, weights: _ChannelWeights) -> list[Notice]:
    """Writes the weights into the workspace's settings, and keeps the file's comments and encoding."""
    import tomlkit

    with changing(eval_set.workspace, eval_set.caller.client) as change:
        old_data = change.read(SETTINGS) or b""
        text, file_encoding = encoding.decode(old_data)
        settings = tomlkit.parse(text)
        ranking = settings.setdefault("ranking", tomlkit.table())
        ranking.update(weights._asdict())
        change.write(SETTINGS, file_encoding.encode(settings.as_string()), old_data)
        change.message = "Apply calibrated ranking weights"
    return change.warnings
