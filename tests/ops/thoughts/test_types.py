"""The daemon gives a thought a better type than its wording has, and learns from corrections."""

from datetime import date, timedelta
from pathlib import Path

import pytest

from cm_core.model.notice_codes import Code
from cm_core.store.history import merge_notes


def sorted_as(memory, *texts):
    ids = [memory.thought(text).id for text in texts]
    memory.index()
    return [memory.get(note_id).type for note_id in ids]


def proposals(memory):
    memory.index()
    return [item for item in memory.review().items if item.kind == "type"]


def test_a_thought_is_retyped_and_gets_its_day_from_when_it_was_said(live):
    last_week = date.today() - timedelta(7)
    saved = live.thought("Heute noch Stundenzettel unterschreiben", said_at=f"{last_week}T09:00")
    assert (saved.type, saved.due) == ("thought", None)
    assert sorted_as(live, "Sabine mag keinen Fisch", "Idee: Milch kaufen") == ["person", "idea"]
    note = live.get(saved.id)
    assert (note.type, note.due, note.properties["typed_by"]) == ("task", last_week.isoformat(), "embedder")
    assert live.tasks().warnings == []
    assert [hit.due for hit in live.search("Stundenzettel", limit=1)] == [note.due]
    assert f"[{note.id}, {note.due}] task, overdue" in live._briefing("one", is_new=True)[0]
    again = live.thought("Heute noch Stundenzettel unterschreiben")
    assert [warning.code for warning in again.warnings] == [Code.THOUGHT_RENEWED]


def test_a_type_that_was_set_stays_and_similar_thoughts_follow_it(live):
    by_command = live.thought("Ran 8 km today, legs felt heavy").id
    live.update(by_command, type="training")
    by_hand = live.thought("Sprint review Thursday 10am")
    live.index()
    file = Path(by_hand.path)
    file.write_text(file.read_text().replace("\ntype: date", "\ntype: task"))
    later = ("Ran 5 km today, felt easy", "Sprint review next Tuesday 2pm", "Dentist Friday 9am", "The sea was calm")
    assert sorted_as(live, *later) == ["training", "task", "date", "thought"]
    assert [live.get(note_id).type for note_id in (by_command, by_hand.id)] == ["training", "task"]


def test_a_private_correction_does_not_show_in_a_public_thought(live):
    live.update(live.thought("Ran 8 km today, legs felt heavy").id, type="rehab", private=True)
    assert sorted_as(live, "Ran 5 km today, felt easy") == ["thought"]


def test_an_older_note_gets_only_a_proposal(live):
    note = live.add("Return the library books by tomorrow")
    other = live.add("Fenster putzen")
    live.add("The importer skips empty rows.")
    items = {item.ids[0]: item.id for item in proposals(live)}
    assert set(items) == {note.id, other.id}
    assert live.get(note.id).type == "thought"

    live.review_accept(items[note.id])
    assert (live.get(note.id).type, live.get(note.id).due) == ("task", str(date.today() + timedelta(1)))
    live.review_dismiss(items[other.id])
    assert proposals(live) == []
    assert sorted_as(live, "Alle Fenster putzen") == ["thought"]
    live.review_undo(items[note.id])
    assert [item.id for item in proposals(live)] == [items[note.id]]


def header(kind, guess, by):
    guessed = f"guessed_type: {guess}\n" if guess else ""
    return f"---\nid: tho-aaaaaa\ntype: {kind}\n{guessed}typed_by: {by}\n---\nText\n"


@pytest.mark.parametrize(
    "winner",
    [
        header("idea", None, "person"),
        header("thought", None, "person"),
        header("idea", "thought", "wording"),
        header("idea", "idea", "enricher"),
    ],
)
def test_in_a_sync_the_heads_guess_yields_without_a_conflict(winner):
    base = header("thought", "thought", "wording")
    guess = header("task", "task", "embedder")
    for ours, theirs in ((winner, guess), (guess, winner)):
        assert merge_notes.merge_texts(base, ours, theirs, lambda *_: None) == (winner, True)


@pytest.mark.thorough
def test_a_correction_reaches_another_machine(machines):
    first, second = machines
    first.memory.update(first.memory.thought("Ran 8 km today, legs felt heavy").id, type="reference")
    first.sync()
    second.sync()
    # For root, Postgres runs under another account, which has to get in.
    second.root.chmod(0o711)
    assert sorted_as(second.memory, "Ran 5 km today, felt easy") == ["reference"]


@pytest.mark.thorough
@pytest.mark.small_models
def test_with_another_embedder_the_wording_decides_and_status_says_so(memory):
    assert sorted_as(memory, "Return the library books") == ["thought"]
    assert memory.tasks().warnings == []
    # It names no command to try again, since none would help.
    warning = "Thoughts are sorted by their wording only, because sorting by meaning needs the default embedder."
    assert memory.status().warnings == [warning]
