"""Fails if a change costs recall. Each floor is a little under the figure that is measured."""

from dataclasses import replace
from statistics import mean

import pytest
from support import data

from bench import datasets
from bench.quality import RANKS, recalls, searchable

# For each kind of technical query, the least recall among the first hit and among the first five.
FLOORS = {
    "short": (0.85, 0.92),
    "paraphrase": (0.44, 0.73),
    "log": (0.88, 0.95),
    "trace": (0.9, 0.95),
    "report": (0.8, 0.9),
}


def mean_recalls(by_question):
    """The mean share of a question's evidence among its first hits, by the number of hits."""
    by_rank = zip(*by_question, strict=True)
    return {rank: mean(shares) for rank, shares in zip(RANKS, by_rank, strict=True)}


@pytest.mark.thorough
def test_recall_on_technical_notes(live):
    """These notes are in the repository, so this runs in any clone. It leaves the held-out queries unasked."""
    collection = searchable(datasets.technical().for_tuning())
    by_kind = {kind: [] for kind in FLOORS}
    for question, shares in zip(collection.questions, recalls(replace(collection, name=live.workspace)), strict=True):
        by_kind["short" if question.is_first else question.kind].append(shares)
    for kind, (least_first, least_among_five) in FLOORS.items():
        recall_at = mean_recalls(by_kind[kind])
        assert recall_at[1] >= least_first, kind
        assert recall_at[5] >= least_among_five, kind


@pytest.mark.thorough
def test_recall_on_the_messages_of_one_conversation(live):
    collection = datasets.locomo_messages(data("locomo"))[0]
    assert mean_recalls(recalls(replace(collection, name=live.workspace)))[10] >= 0.75
