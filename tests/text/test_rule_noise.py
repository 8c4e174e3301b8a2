"""Ordinary prompts bring no rule, and are taken for none."""

import pytest

from cm_core.text.rules import subjects
from cm_core.text.rules.detection import stated_rules

LONG_RULE = (
    "Rust convention: thiserror enums in library crates, anyhow only in main. unwrap is denied by clippy outside "
    "tests; expect is allowed with a sentence that says why it cannot fail."
)


def concerns(rule, prompt):
    return subjects.closeness(subjects.of_rule(rule), subjects.of_prompt(prompt)) > 0


def test_a_long_rule_does_not_arrive_for_what_it_names_in_passing():
    assert not concerns(LONG_RULE, "How do I parametrize a pytest test with ids?")
    assert concerns(LONG_RULE, "Add thiserror enums to the library crates, and drop anyhow there.")


def test_a_program_in_a_pasted_log_brings_no_rule():
    rule = "We use uv here, never pip."
    log = "2026-03-17T15:48:10.988Z Run pip install -r requirements.txt\n" * 20
    assert not concerns(rule, f"Why is this red?\n\n{log}")
    assert concerns(rule, f"Why does pip fail here?\n\n{log}")


@pytest.mark.parametrize("prompt", ["Explain Rust lifetimes with a small example.", "Erkläre mir Dekoratoren."])
def test_a_request_for_an_explanation_is_no_rule(prompt):
    assert stated_rules(prompt) == []


def test_a_standing_request_for_explanations_is_one():
    assert stated_rules("Always explain your plan before you edit anything.")
