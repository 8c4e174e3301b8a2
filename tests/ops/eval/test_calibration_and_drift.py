"""Calibration mends bad weights, and drift tells damage from growth. `bench/layers/evaluation/` does both at length."""

import json
import shutil

import pytest
from support import folder_of, write

from cm_core.model.notice_codes import Code
from cm_core.model.results.as_json import as_reply

# No question has a word of its answer, so only the vectors find it.
ANSWERS = {
    "Wo schläft der Hund?": "The dog sleeps under the kitchen table.",
    "Wann fährt der letzte Zug?": "The last train leaves at midnight.",
    "Wer backt den Kuchen?": "Grandmother bakes the cake.",
    "Welche Farbe hat das Auto?": "The car is painted red.",
    "Wie teuer ist die Miete?": "The rent costs nine hundred a month.",
    "Warum ist das Dach undicht?": "The roof leaks because of the storm.",
}


def say(memory, place, conversation, texts, at="2020-01-01"):
    lines = [
        json.dumps({"conversation": conversation, "id": text, "speaker": "Ada", "text": text, "at": at})
        for text in texts
    ]
    memory.import_(write(place.folder / "talk.jsonl", "\n".join(lines)))


def set_weights(memory, table):
    settings = folder_of(memory) / "memory.toml"
    write(settings, settings.read_text().partition("\n[ranking]")[0] + f"\n[ranking]\n{table}\n")


def codes(result):
    return [warning.code for warning in result.warnings]


@pytest.fixture
def notes(live):
    """The id of the note that answers each question."""
    return {question: live.add(text).id for question, text in ANSWERS.items()}


def test_calibration_mends_bad_weights_and_keeps_a_bonus_that_does_no_harm(live, notes):
    for question, note_id in notes.items():
        live.eval_add(question, relevant=[note_id])
    set_weights(live, "vector = 0\nspeaker = 0.3  # mine")
    result = live.eval_calibrate(apply=True)
    assert result.before.mrr == 0
    assert result.best == {"vector": 1, "keyword": 1, "graph": 0.35, "speaker": 0.3}
    assert codes(result) == [Code.FEW_QUERIES]
    assert live.eval_run().mrr == 1
    assert not (folder_of(live) / "eval/judgements").exists()


def test_what_only_other_weights_find_is_offered_for_a_label(live, notes):
    wrong = live.add("Hund, Zug: zwei Wörter für das Kreuzworträtsel.")
    questions = list(ANSWERS)[:2]
    set_weights(live, "vector = 0")
    for question in questions:
        (query,) = live.eval_add(question).queries
        live.eval_label(query.id, wrong.id, True)
    assert live.eval_pending().pending == []

    assert Code.MANY_HITS_UNLABELLED in codes(live.eval_calibrate())
    offered = {(result.query, result.text) for result in live.eval_pending().pending}
    assert any((question, ANSWERS[question]) in offered for question in questions)


@pytest.mark.thorough
@pytest.mark.parametrize("weights", ["vector = 0", "vector = 0\nkeyword = 0"])
def test_the_judges_alone_lead_calibration_to_what_bad_weights_never_found(live, notes, weights):
    live.add("Hund, Zug: zwei Wörter für das Kreuzworträtsel.")
    questions = list(notes)[:2]
    for question in questions:
        live.eval_add(question)
    set_weights(live, weights)
    live.eval_judge()
    assert live.eval_calibrate(apply=True).gain > 0.5
    assert [live.search(question)[0].id for question in questions] == [notes[question] for question in questions]


def test_additions_are_no_drift_until_they_are_labelled_and_hide_no_damage(live, notes, place):
    questions = list(ANSWERS)[:2]
    for question in questions:
        live.eval_add(question, relevant=[notes[question]], split="golden")
    assert live.eval_drift().mrr == 1

    # They match better than the answers, and their dates are old.
    for question in questions:
        for number in range(5):
            live.add(f"{question} Das fragt Kind {number}.", source_date="2020-01-01")
    say(live, place, "old", questions)
    live.add("The dog now sleeps in the hall.", supersedes=notes[questions[0]])
    grown = live.eval_drift()
    assert grown.mrr < 0.5
    assert (grown.drifted, grown.baseline, grown.changed) == (False, 0.2, ["notes"])

    set_weights(live, "vector = 0")
    assert codes(live.eval_drift())[0] is Code.SEARCH_GOT_WORSE
    assert as_reply(live.eval_history(), {})["runs"][-1]["warning_codes"] == ["search_got_worse", "few_queries"]
    set_weights(live, "")
    assert not live.eval_drift().drifted

    for result in live.eval_pending().pending:
        live.eval_label(result.query_id, result.id, False)
    assert live.eval_drift().drifted


def test_answers_that_slip_within_the_first_five_are_a_drift(live, notes):
    live.add("Hund, Zug, Kuchen: drei Wörter für das Kreuzworträtsel.")
    for question in list(notes)[:3]:
        live.eval_add(question, relevant=[notes[question]], split="golden")
    set_weights(live, "keyword = 0")
    before = live.eval_drift()
    set_weights(live, "keyword = 10")
    after = live.eval_drift()
    assert after.precision_at_5 == before.precision_at_5
    assert after.drifted
    assert "nDCG@10" in after.warnings[0]


def test_other_labels_are_no_drift_and_a_run_without_its_snapshot_still_counts(live, notes):
    question, other_question, *_ = notes
    (query,) = live.eval_add(question, relevant=[notes[question], notes[other_question]], split="golden").queries
    for note_id in notes.values():
        live.eval_label(query.id, note_id, True)
    assert live.eval_drift().precision_at_5 > 0.2
    for note_id in list(notes.values())[1:]:
        live.eval_label(query.id, note_id, False)
    assert not live.eval_drift().drifted

    shutil.rmtree(folder_of(live) / ".cm/eval-snapshots")
    set_weights(live, "vector = 0")
    assert live.eval_drift().drifted
