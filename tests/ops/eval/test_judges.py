"""The local judges, and what is said where their labels cannot support a figure."""

import json

import pytest
from support import CACHE, folder_of, write
from support.mcp_client import connected
from support.places import SMALL_EMBEDDER, SMALL_RERANKER, arrive, go_offline

from cm_core import Memory
from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.model.notice_codes import Code
from cm_core.model.results.search import Hit
from cm_core.ops.caller import Caller
from cm_core.ops.eval import caveats
from cm_core.ops.eval.eval_set import EvalSet
from cm_core.providers.local import models
from cm_core.providers.local.pins import ENTAILMENT_MODEL

RERANKER = Settings().reranker_model
EMBEDDER = Settings().embedder_model
# A result's scores by the two judges, and the user's label.
AGREED = [(0.9, 0.9, None), (0.1, 0.1, None)] * 20
CHECKED = [(0.9, 0.9, True), (0.1, 0.1, False)] * 15
CONTRADICTED = [(0.9, 0.9, False), (0.1, 0.1, True)] * 15
DISPUTED = [(0.9, 0.1, None), (0.1, 0.9, None)] * 20


def caveats_on(memory, results, *, second=ENTAILMENT_MODEL, unlabelled=0, deep=False):
    (query,) = memory.eval_add("Anything").queries
    entries = {f"n{n}": {"scores": {RERANKER: a, second: b}, "at": "2026"} for n, (a, b, _) in enumerate(results)}
    labels = {f"n{n}": label for n, (_, _, label) in enumerate(results) if label is not None}
    write(folder_of(memory) / f"eval/judgements/{query.id}.json", json.dumps(entries))
    write(folder_of(memory) / f"eval/labels/{query.id}.json", json.dumps(labels))
    blank = dict.fromkeys(("title", "type", "status", "date", "workspace", "path", "snippet"), "")
    hits = [Hit(id=f"n{n}", tags=[], **blank) for n in range(len(results) + unlabelled)]
    warnings = caveats.on_labels(EvalSet(Caller.of_task(Home.find(), "project", "test")), {query.id: hits}, deep=deep)
    assert all("cm eval label" in warning for warning in warnings)
    return [warning.code for warning in warnings]


@pytest.mark.parametrize(
    ("results", "options", "expected"),
    [
        (AGREED + CHECKED, {}, []),
        (CONTRADICTED, {}, []),
        (AGREED, {}, [Code.JUDGES_NOT_CHECKED]),
        (AGREED + CONTRADICTED, {}, [Code.JUDGES_DIFFER_FROM_USER]),
        (DISPUTED + CHECKED, {}, [Code.MANY_HITS_DISPUTED, Code.JUDGES_AGREE_LITTLE]),
        (AGREED + CHECKED, {"unlabelled": 30}, [Code.MANY_HITS_UNLABELLED]),
        (AGREED + CHECKED, {"deep": True}, [Code.JUDGE_ALSO_RANKS]),
        # These are the scores of an earlier release, and they still count.
        (AGREED + CHECKED, {"second": EMBEDDER}, [Code.JUDGE_ALSO_RANKS]),
    ],
)
def test_labels_that_cannot_support_a_figure_are_named(memory, results, options, expected):
    assert caveats_on(memory, results, **options) == expected


@pytest.mark.thorough
def test_neither_judge_is_the_embedder_and_an_agent_is_told_what_the_figures_lack(live):
    right = live.add("Staging listens on port 8443.")
    wrong = live.add("The port wine is served after lunch.")
    (query,) = live.eval_add("Which port does staging use?").queries
    judged = live.eval_judge()
    assert (judged.judges, judged.kappa, judged.warnings) == ([RERANKER, ENTAILMENT_MODEL], 1, [])
    stored = json.loads((folder_of(live) / f"eval/judgements/{query.id}.json").read_text())
    assert stored[right.id]["scores"][ENTAILMENT_MODEL] > 0.5 > stored[wrong.id]["scores"][ENTAILMENT_MODEL]
    with connected("--toolset", "cognitive") as session:
        codes = session.call("get_golden_test_results")["warning_codes"]
    assert codes == ["few_queries", "judges_not_checked", "recall_of_found_only"]


@pytest.mark.thorough
@pytest.mark.small_models
def test_without_the_nli_model_the_embedder_judges_and_status_says_so(memory, place, monkeypatch):
    memory.add("Staging listens on port 8443.")
    memory.eval_add("Which port does staging use?")
    go_offline(place, monkeypatch, [models.prepare(name, CACHE, print) for name in (SMALL_EMBEDDER, SMALL_RERANKER)])
    memory = Memory("project")
    judged = memory.eval_judge()
    assert (judged.judges, judged.pairs) == ([SMALL_RERANKER, SMALL_EMBEDDER], 1)
    assert [warning.code for warning in judged.warnings] == [Code.JUDGE_REPLACED]
    (warning,) = memory.status().warnings
    assert "HF_HUB_OFFLINE" in warning
    assert "cm eval judge tries again" in warning
    assert Code.JUDGE_ALSO_RANKS in [warning.code for warning in memory.eval_run().warnings]

    arrive(place, models.prepare(ENTAILMENT_MODEL, CACHE, print))
    assert memory.eval_judge().judges == [SMALL_RERANKER, ENTAILMENT_MODEL]
    assert memory.status().warnings == []
