"""A thought gets its type and its entities without a language model."""

import pytest

from cm_core.text.thoughts import wording


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Call the bank about the card", "task"),
        ("Milch kaufen", "task"),
        ("What if the app worked offline?", "idea"),
        ("Good read: https://example.com/raft", "reference"),
        ("Zahnarzttermin am 3.4. um 10 Uhr", "date"),
        ("Termin am 2027-01-15", "date"),
        ("Book a flight to Rome", "task"),
        ("Mara works at the harbour office", "person"),
        ("The sea was calm", "thought"),
    ],
)
def test_thoughts_are_classified(text, kind):
    assert wording.classify(text) == kind


def test_a_thought_is_related_to_the_entities_that_it_names(memory):
    mara = memory.entity("Mara Quist", label="Person")
    memory.entity("Ma")
    assert memory.thought("Ask Mara Quist's team about it").entities == [mara.id]
