"""A value that changes from one conversation to another."""

import pytest
from support import ids
from support.inbox import block_daemon

from cm_core import Memory

EARLIER = "My rent is 850 euros a month."
QUESTION = "How much is my rent a month?"
IN_PASSING = (
    "Could you draft a letter to the caretaker? The fan in the bathroom has been dead since October, and there is "
    "mould on the ceiling. I have phoned twice, and nobody came. It stings, because the rent went up to 925 euros "
    "in spring. I would like a date for the repair in writing, and I don't want to sound bitter about any of it."
)


def say(memory, conversation, month, text, speaker="user", minute=0):
    at = f"2026-{month:02}-03T10:{minute:02}:00Z"
    return memory.log(text, conversation=conversation, speaker=speaker, at=at).id


@pytest.mark.parametrize("later", ["My rent is 925 euros now.", "They have raised my rent to 925 euros.", IN_PASSING])
def test_the_later_message_comes_first_in_a_search_and_with_a_prompt(live, later):
    earlier_id = say(live, "march", 3, EARLIER)
    echo_id = say(live, "march", 3, "A rent of 850 euros a month is fair for the area.", "assistant", minute=1)
    later_id = say(live, "june", 6, later)
    live.index()
    hits = live.search(QUESTION)
    assert hits[0].id == later_id
    assert "925" in hits[0].snippet
    assert {hit.id: hit.rivals for hit in hits[1:]} == {earlier_id: [later_id], echo_id: [later_id]}
    lines = Memory(agent=True)._recall_for_prompt(later_id, QUESTION, 30).splitlines()
    first, second, *_ = [line for line in lines if line.startswith("- [")]
    assert first.startswith(f"- [{later_id}, 2026-06-03] may replace an earlier message")
    assert "may be replaced by a later message" in second
    past = live.search(QUESTION, as_of="2026-05-01")
    assert later_id not in ids(past)
    assert not any(hit.rivals for hit in past)


def test_get_names_the_rivals_of_a_message(live):
    earlier_id = say(live, "march", 3, EARLIER)
    later_id = say(live, "june", 6, "My rent is 925 euros now.")
    live.index()
    assert live.get(earlier_id).rivals == [later_id]
    assert live.get(later_id).rivals == []


@pytest.mark.parametrize(
    ("later", "speaker"),
    [
        ("My sister's rent is 1,200 euros a month.", "user"),
        ("Is my rent 900 euros a month?", "user"),
        ("My rent is 925 euros a month.", "Ada"),
        ("Your rent is 925 euros a month.", "assistant"),
    ],
)
def test_another_subject_a_question_or_another_speaker_replaces_nothing(live, later, speaker):
    say(live, "march", 3, EARLIER)
    say(live, "june", 6, later, speaker)
    live.index()
    hits = live.search(QUESTION)
    assert len(hits) == 2
    assert not any(hit.rivals for hit in hits)


def test_a_later_note_is_the_rival_of_a_message_unless_it_is_private(live):
    earlier_id = say(live, "march", 3, EARLIER)
    note_id = live.add("The user's rent is 925 euros now.").id
    live.index()
    hits = live.search(QUESTION)
    assert ids(hits) == [note_id, earlier_id]
    assert hits[1].rivals == [note_id]
    live.update(note_id, private=True)
    agent = Memory(agent=True)
    assert [(hit.id, hit.rivals) for hit in agent.search(QUESTION)] == [(earlier_id, [])]
    assert agent.get(earlier_id).rivals == []


def test_what_the_user_says_later_is_the_rival_of_a_note(live):
    note_id = live.add("The staging database runs on port 5433.", source_date="2025", relevance="critical").id
    later_id = say(live, "june", 6, "We moved the staging database to port 6543.")
    say(live, "july", 7, "Please check why the staging database is slow.")
    live.index()
    assert ids(live.search("staging database port 5433"))[:2] == [later_id, note_id]
    assert [(hit.id, hit.rivals) for hit in live.search("staging database", kind="note")] == [(note_id, [later_id])]
    assert [item.id for item in live.context().items] == [later_id, note_id]
    assert [set(item.ids) for item in live.review().items if item.kind == "rival"] == [{note_id, later_id}]
    live.update(note_id, add_tags="database")
    live.index()
    assert live.get(note_id).rivals == [later_id]


@pytest.mark.parametrize("is_saved", [True, False])
def test_a_rule_that_the_user_has_reversed_comes_after_its_reversal_even_without_the_daemon(memory, place, is_saved):
    block_daemon(place.state)
    rule = "We use uv here, never pip."
    earlier_id = memory.add(rule, type="convention", source_date="2025").id if is_saved else say(memory, "may", 5, rule)
    later_id = say(memory, "june", 6, "From now on we use Poetry, not uv.")
    hits = memory.search("never pip")
    assert [(hit.id, hit.rivals) for hit in hits] == [(later_id, []), (earlier_id, [later_id])]
    assert ids(memory.search("never pip", limit=1)) == [later_id]
    assert [(hit.id, hit.rivals) for hit in memory.search("never pip", as_of="2026-05-20")] == [(earlier_id, [])]
    if is_saved:
        assert memory.get(earlier_id).rivals == [later_id]
