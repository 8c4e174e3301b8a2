"""The working memory, and the context that is put together for an agent."""

import pytest
from support import folder_of
from support.samples import log_standup

from cm_core import BadInput, Memory
from cm_core.text import quoting


def test_working_memory_evicts_the_least_recently_used_and_the_important_last(memory):
    memory.keep_in_mind("Vital", importance=0.9)
    kept = [memory.keep_in_mind(f"Item {number}") for number in range(9)]
    assert memory.keep_in_mind("Item 0").evicted_id is None
    last = memory.keep_in_mind("One more")
    assert last.evicted_id == kept[1].added_id
    assert memory.get(last.archived_id).content == "Item 1"
    assert [item.content for item in memory.working_memory(archive=True).items] == ["Item 1"]
    assert len(memory.working_memory().items) == 10
    assert len(memory.recent()) == 0
    (folder_of(memory) / ".cm/working.json").unlink()
    assert [item.content for item in memory.working_memory(archive=True, min_importance=0.8).items] == ["Vital"]
    with pytest.raises(BadInput, match="0 to 1"):
        memory.keep_in_mind("Text", importance=2)


def test_the_context_has_every_layer_once_and_keeps_any_budget(live):
    critical = live.add("Never release on a Friday.", relevance="critical")
    live.add("A private release rule", relevance="critical", private=True)
    log_standup(live)
    live.keep_in_mind("The changelog is half done.")
    live.thread("Support rota", resurface="yesterday")
    live.episode("Pick the day of the release", reward=-1, reflection="Ask support first.")
    live.session("monday", conversations="standup", end=True)
    agent = Memory(agent=True)
    whole = agent.context("Which day is the release?")
    sections = ["Critical", "Working memory", "Due threads", "Lessons", "Last checkpoint", "Best hits"]
    assert list(dict.fromkeys(item.section for item in whole.items)) == sections
    # The checkpoint also names the note, if it was saved in the second in which the session began.
    assert whole.text.count(f"- [{critical.id},") == 1
    assert whole.text.count("Never release on a Friday.") == 1
    assert "private" not in whole.text
    assert all(f"[{item.id}, {item.date}]" in whole.text for item in whole.items)
    for budget in (1, 40, 60, 90, 150, 250):
        small = agent.context("Which day is the release?", budget=budget)
        assert quoting.tokens(small.text) <= budget
        assert len(small.items) + small.omitted == len(whole.items)


def test_the_context_of_a_memory_that_is_not_there_creates_nothing(memory, place):
    assert memory.context().text == ""
    assert not place.state.exists()
