"""Fails if a change costs recall. The bounds are a little under what is measured."""

from dataclasses import replace
from statistics import mean

import pytest
from support import data

from bench import datasets
from bench.quality import recalls


def measured(collection, workspace):
    return [mean(column) for column in zip(*recalls(replace(collection, name=workspace)), strict=True)]


def test_recall_on_the_messages_of_one_conversation(live):
    collection = datasets.locomo_messages(data("locomo"))[0]
    assert measured(collection, live.workspace)[2] >= 0.75


@pytest.mark.thorough
def test_recall_on_technical_notes(live):
    at_1, at_5, _ = measured(datasets.technical(), live.workspace)
    assert at_1 >= 0.80
    assert at_5 >= 0.89
