"""A pasted log or bug report finds the note about its subject, and not those about its boilerplate."""

import pytest
from support.pasted import ERROR, NOTE_ABOUT_ERROR, NOTES_ABOUT_BOILERPLATE, ci_log, report

from cm_core import Memory
from cm_core.model.notice_codes import Code


def with_boilerplate(memory):
    for text in NOTES_ABOUT_BOILERPLATE:
        memory.add(text)
    return memory


@pytest.mark.parametrize("deep", [False, True])
def test_a_log_finds_the_note_about_its_one_error(live, deep):
    note = with_boilerplate(live).add(NOTE_ABOUT_ERROR)
    assert live.search(ci_log(ERROR), deep=deep)[0].id == note.id


@pytest.mark.small_models
def test_a_log_finds_it_in_the_files_too(monkeypatch):
    monkeypatch.setenv("CM_DATABASE_URL", "not an address")
    memory = Memory()
    note = with_boilerplate(memory).add(NOTE_ABOUT_ERROR)
    hits = memory.search(ci_log(ERROR))
    assert [warning.code for warning in hits.warnings] == [Code.SEARCHED_FILES]
    assert hits[0].id == note.id


def test_a_log_finds_the_message_about_its_error(live):
    for text in (*NOTES_ABOUT_BOILERPLATE, NOTE_ABOUT_ERROR, "Thanks, that was it."):
        live.log(text, conversation="earlier")
    assert live.search(ci_log(ERROR))[0].snippet == NOTE_ABOUT_ERROR


def test_a_known_line_is_found_though_nothing_marks_it_as_an_error(live):
    line = "journal replay stalled behind compaction lease"
    note = with_boilerplate(live).add(f"`{line}` comes from two writers on one volume. Stop the old pod.")
    assert note.id in [hit.id for hit in live.search(ci_log(line), limit=2)]


@pytest.mark.parametrize("name", ["9f3c2ab71d", "10.20.30.40", "3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f8a9b0c"])
def test_a_hash_or_an_address_counts_if_a_note_has_it(live, name):
    live.add("When a commit cannot be applied, fetch first.")
    note = with_boilerplate(live).add(f"Ada looks after {name}.")
    assert live.search(ci_log(f"error: could not reach {name}"))[0].id == note.id


def test_the_day_in_a_log_does_not_lift_the_notes_of_that_day(live):
    live.add("The cache was cleared.", source_date="2026-03-17")
    (hit,) = live.search(ci_log("Error: the cache cannot be read on 2026-03-17"), explain=True)
    assert "speaker and date" not in hit.explanation


def test_a_report_finds_the_earlier_one_and_not_its_template(live):
    with_boilerplate(live).add(f"# The logo is blurry\n\n{report('It looks smeared on large screens.')}")
    earlier = live.add("Rounding each line makes the sum of an invoice differ from the cart by a cent.")
    assert live.search(f"Invoice totals are wrong\n\n{report()}")[0].id == earlier.id
