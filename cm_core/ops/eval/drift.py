"""Runs the golden set, and says when search has got worse."""

import sys
from dataclasses import asdict, replace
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
from cm_core.ops.eval import runs as eval_runs
from cm_core.ops.eval.eval_set import EvalSet
from cm_core.ops.health import indexing
from cm_core.ops.reader import reading
from cm_core.search import documents
from cm_core.store.change import changing
from cm_core.store.local import eval_runs as runs
from cm_core.version import VERSION

_DROP, _DAYS = 0.05, 7


@operation
def eval_drift(caller: Caller) -> Drift:
    """Run the golden set now, and compare its precision@5 with the mean of the last seven days. The run is kept."""
    # The figures are the person's, whoever asks. They name no note.
    known = EvalSet(caller := caller.as_owner())
    indexing.index(caller)
    measured = eval_runs.on_split(known, "golden")
    if measured.handicaps:
        raise Unavailable(f"The run is not kept, because search was not whole. {measured.handicaps[0]}")
    now, state, precisions = measured.evaluation, _state(known), measured.values["precision_at_5"]
    since = (datetime.fromisoformat(now.at) - timedelta(_DAYS)).isoformat()
    earlier = [run for run in runs.load(known.workspace) if since <= run["at"] <= now.at]
    # A day counts once, with its first run. The runs after a drop count only once it is a week old.
    counted = [run for run in earlier if not run["drifted"]] or earlier
    first_of_day = {day_of(run["at"]): run for run in reversed(counted)}
    # Only queries that both runs have are compared.
    days = [run for run in first_of_day.values() if run["precisions"].keys() & precisions]
    drop = (
        fmean(fmean(p - precisions[q] for q, p in run["precisions"].items() if q in precisions) for run in days)
        if days
        else 0
    )
    good = next((run for run in earlier[::-1] if not run["drifted"]), earlier[0] if earlier else {"state": state})
    changed = [name for name in state if good["state"].get(name) != state[name]]
    baseline, drifted = round(now.precision_at_5 + drop, 4) if days else None, round(drop, 6) > _DROP
    alarm = Notice(
        Code.SEARCH_GOT_WORSE,
        now=now.precision_at_5,
        before=baseline or 0,
        changed=", ".join(changed) or "nothing that is known",
    )
    result = Drift(
        **vars(replace(now, warnings=[alarm] * drifted + now.warnings)),
        baseline=baseline,
        drifted=drifted,
        changed=changed,
    )
    with changing(known.workspace, caller.client) as change:
        runs.add(change, asdict(result) | {"precisions": precisions, "state": state})
        change.message = "Run the golden set"
    return result


@operation
def eval_history(caller: Caller) -> Drifts:
    """This machine's runs of the golden set."""
    stored, names = runs.load(caller.workspace()), Drift.__dataclass_fields__.keys()
    drifts = []
    for run in stored:
        if names <= run.keys():
            fields = {name: run[name] for name in names}
            fields["warnings"] = [Notice(Code.STORED_WARNING, text=text) for text in run["warnings"]]
            drifts.append(Drift(**fields))
    return Drifts(drifts)


def if_labelled(caller: Caller) -> list[Notice]:
    """For the daily consolidation. Returns the warning, if there is one."""
    known = EvalSet(caller)
    if any(query.split == "golden" and any(known.gains(query.id).values()) for query in known.queries.values()):
        try:
            return (result := eval_drift(caller)).warnings[: result.drifted]
        except Unavailable as error:
            return [Notice(Code.DRIFT_NOT_MEASURED, error=error)]
    return []


def main() -> None:
    process.serve_task(lambda report: if_labelled(Caller.of_task(Home.find(), sys.argv[1], "daemon")))


def _state(known: EvalSet) -> dict[str, Any]:
    settings = known.caller.home.settings()
    remote = settings.remote("embedder")
    with reading(known.caller, known.workspace) as reader:
        notes = sorted(
            each
            for each in reader.statistics.revisions().items()
            if each[0].endswith(".md") or each[0].startswith("relations/")
        )
        messages = sum(each.messages for each in reader.dialogue.conversations())
    parts = {
        "model": (settings.embedder_model, settings.embedder_query_prefix, remote and remote.fingerprint),
        "settings": known.workspace.settings().get("ranking"),
        "notes": (notes, messages),
        "labels": [
            (name, sorted(known.gains(name).items())) for name, q in known.queries.items() if q.split == "golden"
        ],
        "version": (VERSION, documents.RECIPE),
    }
    return {name: short_hash(repr(part)) for name, part in parts.items()}
