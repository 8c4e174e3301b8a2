"""A model distils finished conversations in the background."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import git, holders_of
from support.background import as_rivals, let_model_work
from support.machines import sync_all
from support.provider import passages

from cm_core import NotFound, Unavailable

DECISION = "We keep the sessions in Redis, because Postgres locked up under load."
NOTHING = {"insights": []}


def insight(text=DECISION, sources=(1,)):
    return {"title": "Sessions", "text": text, "sources": list(sources)}


def say(memory, text, hours_ago=3, conversation="chat"):
    return memory.log(text, conversation=conversation, at=datetime.now(UTC) - timedelta(hours=hours_ago)).id


def sent(provider):
    """For each request, the texts of its messages."""
    texts = []
    for request in provider.requests:
        numbered = passages(request["body"]["messages"][-1]["content"])
        texts.append([passage.partition(": ")[2] for _, passage in numbered])
    return texts


def test_an_insight_is_marked_and_sourced_and_stays_undone(memory, provider):
    message = say(memory, DECISION)
    provider.usual = {"insights": [insight()]}

    let_model_work()

    (action,) = memory.background().actions
    assert (action.kind, action.sources, action.model) == ("insight", [message], "gpt-5.4-mini")
    assert memory.get(action.id).properties["distilled_by"] == "gpt-5.4-mini"

    memory.background_undo(action.id)

    with pytest.raises(NotFound):
        memory.get(action.id)
    assert not let_model_work()
    assert len(provider.requests) == 1


def test_only_finished_and_recent_conversations_are_sent_and_each_message_once(memory, provider):
    provider.usual = NOTHING
    say(memory, "Long ago.", hours_ago=24 * 8, conversation="old")
    say(memory, "Before the backlog.", hours_ago=24 * 8)
    say(memory, "Quiet since.", hours_ago=5)
    say(memory, "Going on.", hours_ago=0, conversation="open")
    let_model_work()
    assert sent(provider) == [["Quiet since."]]

    memory.session("work", conversations=["open"], end=True)
    say(memory, "Resumed.")
    let_model_work()
    assert sent(provider)[1:] == [["Going on."], ["Resumed."]]
    assert not let_model_work()


def test_a_long_conversation_goes_on_where_the_limit_stopped_it(memory, place, provider):
    """All its messages have the same time, as after some imports."""
    settings = provider.table("answerer") + "[background]\ndistill = true\n"
    place.configure(settings + "daily_calls = 1")
    provider.usual = NOTHING
    at = datetime.now(UTC) - timedelta(hours=3)
    texts = [f"Part {number}" + " word" * 780 for number in range(8)]
    for text in texts:
        memory.log(text, conversation="chat", at=at)

    with pytest.raises(Unavailable, match="daily_calls"):
        let_model_work()
    place.configure(settings)
    let_model_work()

    first, second = sent(provider)
    assert first + second == texts


def test_a_conversation_that_the_provider_rejects_does_not_hold_up_the_others(memory, provider):
    say(memory, "Rejected.", conversation="recent")
    say(memory, "Accepted.", hours_ago=4)
    provider.script = [400, NOTHING, 400]
    for _ in range(2):
        with pytest.raises(Unavailable, match="status 400"):
            let_model_work()
    assert sent(provider) == [["Rejected."], ["Accepted."], ["Rejected."]]


def test_what_cm_distill_has_been_through_is_not_sent_again(memory, provider):
    say(memory, DECISION)
    provider.usual = {"insights": [insight()]}
    memory.distill("chat")
    assert not let_model_work()
    assert memory.background().actions == []


def test_an_insight_that_its_sources_do_not_bear_out_is_left_out(memory, provider):
    say(memory, DECISION)
    unfit = [
        insight(sources=[]),
        insight(sources=[1, 7]),
        insight(text={"nested": DECISION}),
        insight(text=DECISION * 20),
        insight(text="We keep the sessions in Redis on port 6390."),
        "no object",
    ]
    provider.usual = {"insights": [*unfit, insight()]}
    let_model_work()
    assert [memory.get(action.id).content.strip() for action in memory.background().actions] == [DECISION]


def test_nothing_private_or_forgotten_is_sent(memory, provider):
    provider.usual = NOTHING
    memory.add("My diagnosis.", private=True, source_ids=[say(memory, "I saw the doctor.", hours_ago=6)])
    memory.forget(say(memory, "Erase this.", hours_ago=5), yes=True)
    say(memory, "Hello<private>Vogon</private>", hours_ago=4)
    let_model_work()
    assert sent(provider) == [["Hello"]]


def test_a_message_that_is_forgotten_during_the_call_gets_into_no_insight(memory, place, provider):
    say(memory, DECISION, hours_ago=4)
    doomed = say(memory, "the zeppelin has landed")

    def forget_it(question):
        memory.forget(doomed, yes=True)
        return {"insights": [insight(f"{DECISION[:-1]} zeppelin.")]}

    provider.script = [forget_it]
    let_model_work()
    assert memory.background().actions == []
    assert holders_of("zeppelin", place.home) == []


def test_forgetting_an_insight_or_the_last_message_does_not_start_it_anew(memory, provider):
    say(memory, DECISION, hours_ago=4)
    last = say(memory, "Good.")
    provider.usual = {"insights": [insight(text="Postgres locked up under load, so Redis keeps the sessions.")]}
    let_model_work()

    memory.forget(memory.background().actions[0].id, yes=True)
    memory.forget(last, yes=True)

    assert not let_model_work()


def test_undoing_an_insight_brings_back_the_note_that_it_superseded(memory, provider):
    old = memory.add("We keep the sessions in Postgres.", source_date="2024-01-01").id
    say(memory, DECISION)
    provider.script = [{"insights": [insight()]}, {"verdict": "replaces"}]
    let_model_work()
    new = memory.background().actions[0].id
    as_rivals(old, new)
    let_model_work()
    assert memory.get(old).status == "superseded"

    undone = memory.background_undo(new).actions

    assert [action.kind for action in undone] == ["superseded", "insight"]
    assert memory.get(old).status == "active"


def test_undoing_everything_leaves_an_insight_that_a_person_has_rewritten(memory, provider):
    say(memory, DECISION)
    provider.usual = {"insights": [insight(), insight("Postgres locked up under load.")]}
    let_model_work()
    rewritten, untouched = [action.id for action in memory.background().actions]
    file = Path(memory.get(rewritten).path)
    file.write_text(file.read_text() + "\nThat was in March.\n")

    result = memory.background_undo(everything=True)

    assert [action.id for action in result.actions] == [untouched]
    assert rewritten in result.warnings[0]
    assert file.exists()


def test_a_conversation_is_distilled_once_across_machines(machines, place, provider):
    first, second = machines
    git(place.folder, "init", "--bare", "dialogue.git")
    provider.usual = NOTHING
    say(first.memory, "Today.", conversation="today")
    say(first.memory, "Two days ago.", hours_ago=48, conversation="earlier")
    for machine in machines:
        (machine.root / "home/config.toml").write_text((place.home / "config.toml").read_text())
        machine.sync(dialogue_remote=str(place.folder / "dialogue.git"))

    let_model_work(second)
    assert sent(provider) == [["Two days ago."]]
    sync_all(second, first)
    let_model_work(first)

    assert sent(provider) == [["Two days ago."], ["Today."]]
