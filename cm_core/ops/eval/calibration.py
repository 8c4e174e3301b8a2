"""Looks for better ranking weights."""

from dataclasses import replace
from itertools import product
from statistics import fmean

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Progress
from cm_core.model.results.eval import Calibration, EvalQuery
from cm_core.model.results.search import Hit
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.eval import caveats, judging, measuring, metrics
from cm_core.ops.eval.eval_set import RESULTS_PER_QUERY, SPLITS, EvalSet
from cm_core.ops.eval.measuring import HITS_MEASURED, Measured, measure_split
from cm_core.ops.health import indexing
from cm_core.ops.reader import reading
from cm_core.search.weights import Weights
from cm_core.store.change import changing
from cm_core.store.workspace import SETTINGS
from cm_core.text import encoding

# The pairs of a vector weight and a keyword weight that are tried, from the default to each channel alone.
_VECTOR_AND_KEYWORD_WEIGHTS = [
    (1.0, 1.0),
    (1.0, 0.75),
    (1.0, 1.5),
    (1.0, 0.5),
    (1.0, 2.0),
    (1.0, 0.25),
    (0.5, 2.0),
    (1.0, 0.0),
    (0.0, 2.0),
]
_HIGH_GRAPH_WEIGHT = 0.7
_CHANNELS = ("vector", "keyword", "graph")

# The hits of each query, by its id.
_Rankings = dict[str, list[Hit]]


@operation
def eval_calibrate(caller: Caller, *, apply: bool = False) -> Calibration:
    """Find the ranking weights that do best on the calibration set, and test them on the golden set.

    Where the judges have scored a query's results, they also score what the other weights find. With `apply`, the
    weights are written to the workspace's settings.
    """
    eval_set = EvalSet.for_person(caller)
    tuning_queries, golden_queries = (_labelled_queries(eval_set, split) for split in SPLITS)
    indexing.update_index(caller)
    current = Weights.of(eval_set.workspace.settings().get("ranking", {}), eval_set.workspace.path)

    tried = _rankings(eval_set, tuning_queries, _candidates(eval_set, current))
    tuning_pool = _pool(tried)
    warnings = judging.judge_pool(eval_set, tuning_pool)
    tuning_gains = measuring.answerable(eval_set, "calibration")
    # Among equally good weights the first wins.
    best = max(tried, key=lambda weights: _mean_ndcg(tried[weights], tuning_gains))
    is_new = best != current

    golden_pool = _pool(_rankings(eval_set, golden_queries, [current, best] if is_new else [current]))
    warnings += judging.judge_pool(eval_set, golden_pool)
    before = measure_split(eval_set, "golden")
    after = measure_split(eval_set, "golden", weights=best) if is_new else before

    gains = _gains_in_ndcg(before, after)
    low, high = metrics.interval(gains)
    if is_new and low <= 0:
        verdict = "worse" if high < 0 else "not clearly better"
        warnings.append(Notice(Code.WEIGHTS_NOT_BETTER, verdict=verdict))
    warnings += after.search_warnings
    warnings += caveats.on_count(min(len(tuning_gains), len(gains)))
    warnings += caveats.on_labels(eval_set, tuning_pool | golden_pool)

    names = _names_of_interest(current)
    applied = apply and is_new
    if applied:
        warnings += _save_weights(eval_set, _values(best, names))
    return Calibration(
        current=_values(current, names),
        best=_values(best, names),
        before=before.evaluation,
        after=after.evaluation,
        gain=round(fmean(gains), 4),
        gain_interval=[round(low, 4), round(high, 4)],
        applied=applied,
        warnings=list(dict.fromkeys(warnings)),
    )


def _labelled_queries(eval_set: EvalSet, split: str) -> list[EvalQuery]:
    """Also those with no relevant result so far, since that may be the fault of the current weights."""
    queries = []
    for query in eval_set.in_split(split):
        if query.labels or eval_set.judgements.results_of(query.id):
            queries.append(query)
    if not queries:
        raise measuring.nothing_labelled(split)
    return queries


def _candidates(eval_set: EvalSet, current: Weights) -> list[Weights]:
    """The current weights come first. Those of the bonuses are tried as they are set, and at their defaults."""
    defaults = Weights(fusion=current.fusion)
    with reading(eval_set.caller, eval_set.workspace) as reader:
        has_edges = bool(reader.edges())
    graph_weights = [defaults.graph, 0.0, _HIGH_GRAPH_WEIGHT] if has_edges else [current.graph]

    candidates = [current]
    for base, (vector, keyword), graph in product((current, defaults), _VECTOR_AND_KEYWORD_WEIGHTS, graph_weights):
        candidates.append(replace(base, vector=vector, keyword=keyword, graph=graph))
    return list(dict.fromkeys(candidates))


def _rankings(eval_set: EvalSet, queries: list[EvalQuery], candidates: list[Weights]) -> dict[Weights, _Rankings]:
    rankings: dict[Weights, _Rankings] = {weights: {} for weights in candidates}
    for done, query in enumerate(queries):
        eval_set.caller.report(Progress("Trying weights", done, len(queries)))
        for weights in candidates:
            rankings[weights][query.id] = eval_set.hits(query, HITS_MEASURED, weights=weights).hits
    return rankings


def _pool(rankings: dict[Weights, _Rankings]) -> _Rankings:
    """For each query, the first hits under all of the weights. Only labels for all of them make a fair comparison."""
    pool: dict[str, dict[str, Hit]] = {}
    for by_query in rankings.values():
        for query_id, hits in by_query.items():
            pooled = pool.setdefault(query_id, {})
            for hit in hits[:RESULTS_PER_QUERY]:
                pooled.setdefault(hit.id, hit)
    return {query_id: list(pooled.values()) for query_id, pooled in pool.items()}


def _mean_ndcg(rankings: _Rankings, gains_by_query: dict[str, metrics.Gains]) -> float:
    values = []
    for query_id, gains in gains_by_query.items():
        values.append(metrics.ndcg(measuring.labelled_ids(rankings[query_id], gains), gains, HITS_MEASURED))
    return round(fmean(values), 4)


def _gains_in_ndcg(before: Measured, after: Measured) -> list[float]:
    ndcg_before = before.values["ndcg_at_10"]
    ndcg_after = after.values["ndcg_at_10"]
    return [ndcg_after[query_id] - ndcg_before[query_id] for query_id in ndcg_before]


def _names_of_interest(current: Weights) -> list[str]:
    """The channels, and each bonus that the user has set."""
    defaults = Weights().numbers()
    return [name for name, value in current.numbers().items() if name in _CHANNELS or value != defaults[name]]


def _values(weights: Weights, names: list[str]) -> dict[str, float]:
    return {name: float(weights.numbers()[name]) for name in names}


def _save_weights(eval_set: EvalSet, weights: dict[str, float]) -> list[Notice]:
    """Writes the weights into the workspace's settings, and keeps the file's comments and encoding."""
    import tomlkit

    with changing(eval_set.workspace, eval_set.caller.client) as change:
        old_data = change.read(SETTINGS) or b""
        text, file_encoding = encoding.decode(old_data)
        settings = tomlkit.parse(text)
        ranking = settings.setdefault("ranking", tomlkit.table())
        ranking.update(weights)
        change.write(SETTINGS, file_encoding.encode(settings.as_string()), old_data)
        change.message = "Apply calibrated ranking weights"
    return change.warnings
