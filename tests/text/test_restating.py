"""A statement that only has another value."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cm_core.text.changes import signs
from cm_core.text.changes.restating import has_only_new_value


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Backups are kept for 30 days.", "Backups are now kept for 90 days."),
        ("My rent is 850 euros a month.", "My rent is 925 euros now."),
        ("The API timeout is 10 seconds.", "We raised the API timeout to 45 seconds."),
        ("Das Daily ist um 9:30 Uhr.", "Das Daily ist um 11 Uhr."),
        ("We release on Tuesdays.", "We release on Thursdays."),
        ("A pull request needs two approvals.", "A pull request needs one approval."),
        ("Sessions are stored in Redis.", "Sessions are now stored in Postgres."),
        ("Guests may use the printer.", "Guests may not use the printer."),
    ],
)
def test_the_same_sentence_with_another_value(earlier, later):
    assert has_only_new_value(earlier, later)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Staging runs two replicas.", "Production now runs six replicas."),
        ("Invoice 417 is overdue.", "Invoice 418 is overdue."),
        ("The disk of server 1 has 8 GB.", "The disk of server 2 has 16 GB."),
        ("I spent 10 euros on coffee.", "I spent 12 euros on coffee."),
        ("The service listens on port 80.", "The service also listens on port 443."),
        ("The app supports German.", "The app supports French."),
        ("Backups are kept for 30 days.", "Backups are kept for thirty days."),
    ],
)
def test_another_subject_an_event_or_an_addition(earlier, later):
    assert not has_only_new_value(earlier, later)


@given(st.text(), st.text())
def test_any_two_texts_can_be_compared(earlier, later):
    assert not has_only_new_value(earlier, earlier)
    assert has_only_new_value(earlier, later) in (True, False)
    assert len(signs.of(earlier, later)) == len(signs.of("", ""))
