"""Finding what a text claims and its sources do not."""

import pytest

from cm_core.text import fidelity


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("It costs 1,000 euros for 2 of Ada's hosts.", []),
        ("Use retry_after_ms with Kafka 3.12.", ["3.12", "retry_after_ms", "Kafka"]),
    ],
)
def test_numbers_and_names_are_compared_as_people_write_them(text, flagged):
    assert fidelity.unsupported(text, "Ada: two hosts cost 1000 euros, with version 3.1") == flagged
