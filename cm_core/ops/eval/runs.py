"""Measures search on the labelled queries, and looks for better weights."""

import os
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import fmean

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.eval import Calibration, Evaluation
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.eval import eval_set, metrics
from cm_core.ops.eval.eval_set import SPLITS, EvalSet
from cm_core.ops.eval.measuring import Case, Measured, measure
from cm_core.ops.health import indexing
from cm_core.ops.notes import drafts
from cm_core.ops.reader import reading
from cm_core.search.weights import Weights
from cm_core.store.change import changing
from cm_core.store.workspace import SETTINGS
from cm_core.text import encoding

_RANKED = 10
_CHANNELS = ("vector", "keyword", "graph")
_GRID = [(1.0, 0.0), (1.0, 0.25), (1.0, 0.5), (1.0, 0.75), (1.0, 1.0), (1.0, 1.5), (1.0, 2.0), (0.5, 2.0), (0.0, 2.0)]


@operation
def eval_run(
    caller: Caller, *, split: str | None = None, deep: bool = False, beir: str | os.PathLike[str] | None = None
) -> Evaluation:
    """Measure search on the labelled queries: all, or one `split`. A `beir` folder is indexed apart from your notes."""
    if beir is not None:
        from cm_core.ops.eval.beir import run_on_beir

        return run_on_beir(caller, caller.locate(beir), split or "test", deep)
    known = eval_set.for_people(caller)
    indexing.index(caller)
    return on_split(known, drafts.choice("split", split or "all", (*SPLITS, "all")), deep=deep).evaluation


@operation
def eval_calibrate(caller: Caller, *, apply: bool = False) -> Calibration:
    """Find the channel weights that do best on the calibration set, and try them on the golden set."""
    known = eval_set.for_people(caller)
    indexing.index(caller)
    before = on_split(known, "golden")
    weights = Weights.of(known.workspace.settings().get("ranking", {}), known.workspace.path)
    current = tuple(float(getattr(weights, name)) for name in _CHANNELS)
    with reading(caller, known.workspace) as reader:
        graphs = (0.0, Weights().graph, 0.7) if reader.edges() else current[2:]
    grid = dict.fromkeys([current, *((*text, graph) for text, graph in product(_GRID, graphs))])
    # Of equals, the first wins, and that is what is set now.
    best = max(grid, key=lambda each: on_split(known, "calibration", weights=each).evaluation.ndcg_at_10)
    after = before if best == current else on_split(known, "golden", weights=best)
    gains = [after.values["ndcg_at_10"][name] - value for name, value in before.values["ndcg_at_10"].items()]
    low, high = metrics.interval(gains)
    warnings = [Notice(Code.WEIGHTS_NOT_BETTER, verdict="worse" if high < 0 else "not clearly better")] * (
        low <= 0 and best != current
    )
    if apply and best != current:
        warnings += _apply(known, dict(zip(_CHANNELS, best, strict=True)))
    return Calibration(
        current=dict(zip(_CHANNELS, current, strict=True)),
        best=dict(zip(_CHANNELS, best, strict=True)),
        before=before.evaluation,
        after=after.evaluation,
        gain=round(fmean(gains), 4),
        gain_interval=[round(low, 4), round(high, 4)],
        applied=apply and best != current,
        warnings=warnings,
    )


def on_split(known: EvalSet, split: str, *, deep: bool = False, weights: tuple[float, ...] = ()) -> Measured:
    chosen = [query for query in known.reviewed if split in ("all", query.split)]
    cases = {
        query.id: Case(gains, partial(known.hits, query, _RANKED, deep=deep, weights=weights))
        for query in chosen
        if any((gains := known.gains(query.id)).values())
    }
    if not cases:
        where = "" if split == "all" else f" of the {split} set"
        raise BadInput(f"No query{where} has a relevant label yet. Run cm eval sample, then cm eval label or judge.")
    measured = measure(cases, split, known.caller.report)
    own = sum(known.queries[name].labels for name in cases)
    left_out = [Notice(Code.QUERIES_WITHOUT_LABEL, count=len(chosen) - len(cases))] * (len(cases) < len(chosen))
    by_models, warnings = measured.evaluation.user_labels - own, measured.evaluation.warnings + left_out
    evaluation = replace(measured.evaluation, user_labels=own, model_labels=by_models, warnings=warnings)
    return replace(measured, evaluation=evaluation)


def _apply(known: EvalSet, weights: dict[str, float]) -> list[Notice]:
    import tomlkit

    with changing(known.workspace, known.caller.client) as change:
        text, stored_as = encoding.decode(before := change.read(SETTINGS) or b"")
        (settings := tomlkit.parse(text)).setdefault("ranking", tomlkit.table()).update(weights)
        change.write(SETTINGS, stored_as.encode(settings.as_string()), before)
        change.message = "Apply calibrated ranking weights"
    return change.warnings
