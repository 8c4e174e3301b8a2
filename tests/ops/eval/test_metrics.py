"""Our statistics agree with those of the established libraries."""

import json
import math
import os
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cm_core.ops.eval import metrics


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_kappa_agrees_with_scikit_learn(pairs):
    from sklearn.metrics import cohen_kappa_score

    theirs = cohen_kappa_score(*zip(*pairs, strict=True), labels=[False, True])
    if math.isnan(theirs):
        assert metrics.kappa(pairs) is None
    else:
        assert metrics.kappa(pairs) == pytest.approx(theirs)


@pytest.mark.parametrize("count", [4, 9, 14, 30, 50, 51, 300])
@pytest.mark.parametrize("digits", [1, 9])
def test_wilcoxon_agrees_with_scipy(count, digits):
    from scipy.stats import wilcoxon

    chance = random.Random(count)
    differences = [round(chance.gauss(0.1, 0.3), digits) for _ in range(count)]
    assert metrics.wilcoxon(differences) == pytest.approx(wilcoxon(differences).pvalue)


def test_the_ranking_metrics_agree_with_ranx():
    chance = random.Random(1)
    pool = [f"d{n}" for n in range(15)]
    gains = {
        f"q{n}": {document: chance.randint(1, 3) for document in chance.sample(pool, chance.randint(1, 12))}
        for n in range(40)
    }
    ranked = {name: chance.sample(pool, chance.randint(1, 10)) for name in gains}
    scores = {name: {document: 10.0 - rank for rank, document in enumerate(hits)} for name, hits in ranked.items()}
    code = "import json, sys, ranx; g, s, m = json.load(sys.stdin); print(json.dumps(ranx.evaluate(g, s, m)))"
    ours = {
        "precision@5": lambda *given: metrics.precision(*given, 5),
        "recall@5": lambda *given: metrics.recall(*given, 5),
        "mrr": metrics.reciprocal_rank,
        "ndcg@10": lambda *given: metrics.ndcg(*given, 10),
    }
    # Compiling its functions would take a minute.
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    asked = json.dumps([gains, scores, list(ours)])
    theirs = subprocess.run([sys.executable, "-c", code], input=asked, env=env, text=True, capture_output=True)
    means = {name: sum(of(ranked[q], gains[q]) for q in gains) / len(gains) for name, of in ours.items()}
    assert means == pytest.approx(json.loads(theirs.stdout)), theirs.stderr
