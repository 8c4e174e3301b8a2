"""Measures search on the golden set, and warns when it has got worse."""

import sys
from dataclasses import asdict, fields, replace
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any

from cm_core.config import process
from cm_core.config.home import Home, short_hash
from cm_core.model.errors import Unavailable
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.model.results.eval import Drift, Drifts
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.eval import metrics
from cm_core.ops.eval.baseline import Baseline, EarlierRun, mean
from cm_core.ops.eval.eval_set import EvalSet
from cm_core.ops.eval.measuring import Measured, measure_split
from cm_core.ops.eval.snapshot import Snapshot
from cm_core.ops.health import indexing
from cm_core.ops.reader import reading
from cm_core.search import documents
from cm_core.store.change import changing
from cm_core.store.local import eval_runs
from cm_core.store.workspace import Workspace
from cm_core.version import VERSION

# Search has drifted when its precision@5 or its nDCG@10 is more than this far below that of the last days.
_TOLERATED_DROP = 0.05
_DAYS_COMPARED = 7
# Each metric with its title, and the least number of queries that must have got worse. Where a query has one answer,
# precision@5 is at most 0.2 and hardly moves. nDCG@10 does, but also when just two hits change places.
_WATCHED = (("precision_at_5", "precision@5", 1), ("ndcg_at_10", "nDCG@10", 3))

# A run as its file has it: the fields of a `Drift`, each query's precision, the state that was measured, and the
# name of its snapshot.
_StoredRun = dict[str, Any]


@operation
def eval_drift(caller: Caller) -> Drift:
    """Run the golden set now, and compare it with the last seven days. The run is saved."""
    # Whoever asks, search is measured as the owner sees it. The figures name no note.
    caller = caller.as_owner()
    eval_set = EvalSet(caller)
    indexing.update_index(caller)
    measured = measure_split(eval_set, "golden")
    if measured.search_warnings:
        raise Unavailable(f"The run is not kept, because search was not whole. {measured.search_warnings[0]}")

    evaluation = measured.evaluation
    workspace = eval_set.workspace
    state = _state_hashes(eval_set)
    snapshot = Snapshot.take(caller, measured.rankings)
    recent_runs = _runs_in_days_before(workspace, evaluation.at)
    earlier_runs = [_as_earlier(workspace, run) for run in _first_of_each_day(recent_runs)]
    baseline = Baseline(eval_set, measured, snapshot, earlier_runs)
    changed = _changed_since_last_good_run(recent_runs, state)

    alarms = _alarms(baseline, changed)
    # They must come first, since that is where `status` and the daily run look for them.
    evaluation = replace(evaluation, warnings=alarms + evaluation.warnings)
    precision_before = _precision_before(baseline, measured)
    result = Drift(**vars(evaluation), baseline=precision_before, drifted=bool(alarms), changed=changed)

    run = asdict(result) | {
        "notices": [warning.to_json() for warning in result.warnings],
        "precisions": measured.values["precision_at_5"],
        "state": state,
    }
    with changing(workspace, caller.client) as change:
        run["snapshot"] = eval_runs.keep_snapshot(workspace, snapshot.to_json(), still_compared=recent_runs)
        eval_runs.add(change, run)
        change.message = "Run the golden set"
    return result


@operation
def eval_history(caller: Caller) -> Drifts:
    """List the runs of the golden set that were made on this machine, the oldest first."""
    field_names = [field.name for field in fields(Drift)]
    drifts = []
    for run in eval_runs.load(caller.workspace()):
        if all(name in run for name in field_names):
            values = {name: run[name] for name in field_names}
            values["warnings"] = eval_runs.warnings_of(run)
            drifts.append(Drift(**values))
    return Drifts(drifts)


def check_if_labelled(caller: Caller) -> list[Notice]:
    """Runs the golden set, if it has a relevant label. Returns a warning if search got worse, or was not measured."""
    eval_set = EvalSet(caller)
    if not any(any(eval_set.gains(query_id).values()) for query_id in _golden_ids(eval_set)):
        return []
    try:
        result = eval_drift(caller)
    except Unavailable as error:
        return [Notice(Code.DRIFT_NOT_MEASURED, error=error)]
    return result.warnings[:1] if result.drifted else []


def main() -> None:
    """The daemon runs this in a process of its own, with the workspace's name as its argument."""
    process.serve_task(lambda report: check_if_labelled(Caller.of_task(Home.find(), sys.argv[1], "daemon")))


def _golden_ids(eval_set: EvalSet) -> list[str]:
    return [query.id for query in eval_set.queries.values() if query.split == "golden"]


def _runs_in_days_before(workspace: Workspace, now: str) -> list[_StoredRun]:
    """The runs to compare with, the oldest first."""
    since = (datetime.fromisoformat(now) - timedelta(days=_DAYS_COMPARED)).isoformat()
    return [run for run in eval_runs.load(workspace) if since <= run["at"] <= now]


def _first_of_each_day(recent_runs: list[_StoredRun]) -> list[_StoredRun]:
    # Runs that drifted count only when no others are left, so a drop is reported until it is a week old.
    good_runs = [run for run in recent_runs if not run["drifted"]]
    first_run_by_day: dict[str, _StoredRun] = {}
    for run in good_runs or recent_runs:
        first_run_by_day.setdefault(day_of(run["at"]), run)
    return list(first_run_by_day.values())


def _as_earlier(workspace: Workspace, run: _StoredRun) -> EarlierRun:
    return EarlierRun(run["precisions"], Snapshot.from_json(eval_runs.snapshot_of(workspace, run)))


def _alarms(baseline: Baseline, changed: list[str]) -> list[Notice]:
    """Nothing, or that search has got worse, perhaps with a doubt."""
    for metric, title, least_queries in _WATCHED:
        changes = list(baseline.changes(metric).values())
        drops = [change.drop for change in changes]
        if sum(drop > 0 for drop in drops) < least_queries:
            continue
        overall = mean(changes)
        # Rounded, so that a drop of exactly the tolerated size is not tipped over by floating point.
        if round(overall.drop, 6) <= _TOLERATED_DROP:
            continue
        causes = ", ".join(changed) or "nothing that is known"
        alarm = Notice(Code.SEARCH_GOT_WORSE, measure=title, now=overall.now, before=overall.before, changed=causes)
        least_drop, _ = metrics.interval(drops)
        return [alarm] if least_drop > 0 else [alarm, Notice(Code.DROP_WITHIN_NOISE)]
    return []


def _precision_before(baseline: Baseline, measured: Measured) -> float | None:
    """What the earlier runs would have had on today's queries. None if there is nothing to compare with."""
    precisions = measured.values["precision_at_5"]
    drops = [change.before - precisions[query_id] for query_id, change in baseline.changes("precision_at_5").items()]
    return round(measured.evaluation.precision_at_5 + fmean(drops), 4) if drops else None


def _changed_since_last_good_run(recent_runs: list[_StoredRun], state: dict[str, str]) -> list[str]:
    """Names the parts of the state that have changed. If all recent runs drifted, the oldest is compared."""
    if not recent_runs:
        return []
    good_runs = [run for run in recent_runs if not run["drifted"]]
    compared_run = good_runs[-1] if good_runs else recent_runs[0]
    return [name for name in state if compared_run["state"].get(name) != state[name]]


def _state_hashes(eval_set: EvalSet) -> dict[str, str]:
    """A hash of each thing that search results depend on, so that a later run can say which of them has changed."""
    settings = eval_set.caller.home.settings()
    remote_embedder = settings.remote("embedder")
    remote_fingerprint = remote_embedder.fingerprint + (remote_embedder.query_prefix or "") if remote_embedder else None
    with reading(eval_set.caller, eval_set.workspace) as reader:
        file_revisions = []
        for path, revision in sorted(reader.statistics.revisions().items()):
            if path.endswith(".md") or path.startswith("relations/"):
                file_revisions.append((path, revision))
        message_count = sum(conversation.messages for conversation in reader.dialogue.conversations())

    # These are hashed by their repr. Another shape would look like a change beside the stored runs.
    parts = {
        "model": (settings.embedder_model, settings.embedder_query_prefix, remote_fingerprint),
        "settings": eval_set.workspace.settings().get("ranking"),
        "notes": (file_revisions, message_count),
        "labels": [(query_id, sorted(eval_set.gains(query_id).items())) for query_id in _golden_ids(eval_set)],
        "version": (VERSION, documents.RECIPE),
    }
    return {name: short_hash(repr(part)) for name, part in parts.items()}
