"""Threads are proposed when conversations return to a subject, and conversations for the threads that exist."""

import pytest
from support import holders_of

from bench.layers import recurring_subjects
from cm_core import Memory

VALKEY = [
    "We should move the session store from Redis to Valkey because of the licence.",
    "Staging runs on Valkey now, but the failover test lost some sessions.",
    "Wann stellen wir die Produktion von Redis auf Valkey um? Der Failover klappt jetzt.",
]
MORE_ON_VALKEY = "Valkey uses less memory than Redis did for the sessions in production."
OTHER = [
    "The canteen serves lentil soup and apple crumble on Friday.",
    "Mein Fahrrad hat einen Platten, und die Werkstatt ist geschlossen.",
    "The quarterly VAT return must reach the accountant by the seventh.",
]


def say(memory, name, texts):
    for number, text in enumerate(texts):
        memory.log("Hi, can you help me with something?", conversation=f"{name}-{number}", id="1")
        memory.log(text, conversation=f"{name}-{number}", id="2")
    return [f"{name}-{number}" for number in range(len(texts))]


def proposals(memory):
    return [item for item in memory.review().items if item.kind == "thread"]


def test_a_subject_is_proposed_at_its_third_conversation_and_later_ones_are_proposed_for_its_thread(live):
    say(live, "other", OTHER)
    conversations = say(live, "valkey", VALKEY[:2])
    assert proposals(live) == []
    conversations += say(live, "third", VALKEY[2:])
    (item,) = proposals(live)
    assert sorted(item.ids) == sorted(conversations)
    assert "1 thread candidate" in live._briefing("session", is_new=True)[0]

    (thread_id,) = live.review_accept(item.id).notes
    thread = live.thread(thread_id, summary="Staging runs on Valkey.", source_ids="valkey-1#2")
    assert "Valkey" in thread.title
    assert sorted(thread.conversations) == sorted(conversations)

    say(live, "new", [MORE_ON_VALKEY, "Which tulips flower first in a shady garden?"])
    (item,) = proposals(live)
    assert item.ids == ["new-0", thread_id]
    live.review_accept(item.id, if_revision=item.revision)
    assert live.thread(thread_id).summary_behind == ["new-0"]
    assert proposals(live) == []
    live.review_undo()
    assert proposals(live) == [item]


def test_a_dismissed_subject_stays_dismissed_when_more_conversations_come_until_that_is_undone(live):
    say(live, "valkey", VALKEY)
    (item,) = proposals(live)
    live.review_dismiss(item.id)
    live.log(MORE_ON_VALKEY, conversation="imported-later", at="2020-01-01T09:00:00Z")
    assert proposals(live) == []
    live.review_undo(item.id)
    assert [len(item.ids) for item in proposals(live)] == [4]


def test_an_agent_is_not_asked_about_a_private_thread_and_nobody_about_a_closed_one(live):
    thread = live.thread("Move from Redis to Valkey")
    live.update(thread.id, private=True)
    say(live, "new", [MORE_ON_VALKEY])
    assert [item.ids for item in proposals(live)] == [["new-0", thread.id]]
    assert proposals(Memory(live.workspace, agent=True)) == []
    live.thread(thread.id, state="closed")
    assert proposals(live) == []


@pytest.mark.thorough
def test_forgetting_a_conversation_leaves_none_of_its_words_in_a_proposal(memory, place):
    say(memory, "valkey", [*VALKEY[:2], f"{VALKEY[2]} Zwirbelquast"])
    (item,) = proposals(memory)
    assert "Zwirbelquast" in str(item)
    memory.forget("valkey-2")
    memory.forget("valkey-2", yes=True)
    assert proposals(memory) == []
    assert holders_of("Zwirbelquast", place.state / "catalogs") == []


@pytest.mark.thorough
def test_the_sessions_of_one_repository_are_told_apart(live):
    sessions = recurring_subjects.workspaces("tuning-coding")["coding-lager"]
    recurring_subjects.bring_in(live, sessions)
    subject_of = {session.name: session.subject for session in sessions}
    subjects = [sorted({subject_of[name] for name in item.ids}) for item in proposals(live)]
    assert sorted(subjects) == [["inventur"], ["scanner"], ["sso"]]


@pytest.mark.thorough
def test_the_inbox_lists_only_a_few_conversations_for_one_thread_at_a_time(live):
    say(live, "other", OTHER)
    live.thread("Move from Redis to Valkey")
    say(live, "new", [f"{MORE_ON_VALKEY} That was measured on day {day}." for day in range(7)])
    listed = proposals(live)
    assert len(listed) == 5
    for item in listed:
        live.review_accept(item.id, if_revision=item.revision)
    assert len(proposals(live)) == 2
