"""Fails if a change costs recall. Each floor is a little under the figure that is measured."""

from dataclasses import replace
from statistics import mean

from support import data

from bench import datasets
from bench.quality import RANKS, recalls


def mean_recalls(collection, workspace):
    """The mean share of a question's evidence among its first hits, by the number of hits."""
    by_question = recalls(replace(collection, name=workspace))
    by_rank = zip(*by_question, strict=True)
    return {rank: mean(shares) for rank, shares in zip(RANKS, by_rank, strict=True)}


def test_recall_on_technical_notes(live):
    """These notes are in the repository, so this runs in any clone. One of the 100 queries is worth 0.01."""
    collection = datasets.technical()
    first_queries = [question for question in collection.questions if question.is_first]
    recall_at = mean_recalls(replace(collection, questions=first_queries), live.workspace)
    assert recall_at[1] >= 0.815
    assert recall_at[5] >= 0.895
    assert recall_at[10] >= 0.915


def test_recall_on_the_messages_of_one_conversation(live):
    collection = datasets.locomo_messages(data("locomo"))[0]
    assert mean_recalls(collection, live.workspace)[10] >= 0.75
