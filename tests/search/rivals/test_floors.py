"""Fails if rivals are found less well. Each floor is a little under the figure that is measured on these files."""

from dataclasses import replace
from statistics import mean

import pytest

from bench import changed_facts, rivals


def one_for_tuning(workspaces, name, live):
    (chosen,) = [workspace for workspace in workspaces if workspace.name == name]
    return replace(chosen, name=live.workspace)


@pytest.mark.thorough
def test_changed_notes(live):
    outcomes = rivals.measure_notes(one_for_tuning(changed_facts.notes(), "notes-tuning-analytics", live))
    assert mean(outcomes["changes: the later is first"]) >= 0.65
    assert mean(outcomes["changes: the save names the earlier"]) >= 0.8
    assert mean(outcomes["look-alikes: the right one is first"]) >= 0.85
    assert mean(outcomes["review: changes listed"]) >= 0.65
    assert mean(outcomes["review: listed rivals that are none"]) <= 0.25
    assert mean(outcomes["review: duplicates listed"]) >= 0.5


@pytest.mark.thorough
def test_values_that_change_in_conversations(live):
    outcomes = rivals.measure_chats(one_for_tuning(changed_facts.talks(), "talks-tuning-1", live))
    assert mean(outcomes["the latest is ahead of the earlier ones"]) >= 0.3
    assert mean(outcomes["the latest is among five hits"]) >= 0.5
    assert mean(outcomes["look-alikes: the right one is ahead"]) >= 0.8
