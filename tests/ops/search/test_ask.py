"""Asking with no language model: the sentence that holds the answer, or none."""

import pytest
from support import cm, run

from cm_core import BadInput, Extract, Memory
from cm_core.config.home import Home
from cm_core.model.notice_codes import Code
from cm_core.store.local import search_log
from cm_core.store.workspace import Workspace

REDIS = "We left Redis in March because its licence changed."
DECIDER = "Marta made that decision after a week of load tests."
BUDGET = "Sunil decided that the offsite may cost 9,000 euros."


def codes(answer):
    return [warning.code for warning in answer.warnings]


def test_the_answer_is_one_sentence_with_its_source_or_there_is_none(live):
    note = live.add(f"{REDIS} Sessions are now kept in **Valkey**. {DECIDER}")
    live.add(BUDGET)
    answer = cm("ask", "Where are sessions kept?")
    assert answer["extract"] == {"text": "Sessions are now kept in Valkey.", "id": note.id}
    assert (answer["answer"], answer["answered"], answer["warnings"]) == (None, False, [])
    assert run("ask", "Warum haben wir Redis verlassen?").stdout.startswith(f"{REDIS}\n{note.id}")
    assert live.ask("Who teaches the Spanish class?").extract is None
    assert run("ask", "Who teaches the Spanish class?").stdout.startswith("The memory has no answer to this.\n")


def test_a_follow_up_leans_on_the_same_askers_last_question(live):
    live.add(f"{REDIS} Sessions are now kept in Valkey. {DECIDER}")
    live.add(BUDGET)
    cm("ask", "Why did we leave Redis?")
    followed = cm("ask", "and who decided that?")
    assert followed["extract"]["text"] == DECIDER
    assert "Why did we leave Redis?" in followed["warnings"][0]
    searched = search_log.queries(Workspace.open(Home.find(), live.workspace))
    assert searched == ["Why did we leave Redis?", "leave Redis: who decided that?"]
    assert not any("Redis" in warning for warning in cm("ask", "--agent", "and who decided that?")["warnings"])

    assert live.ask("Who decided that?", earlier=["What may the offsite cost?"]).extract.text == BUDGET
    assert Code.READ_AS_FOLLOW_UP not in codes(live.ask("Who decided that?", earlier=[]))
    assert codes(live.ask("Where are sessions kept?", earlier="What may the offsite cost?")) == []
    short = live.ask("What about the licence?", earlier="Why did we leave Redis?")
    assert short.extract.text == REDIS
    assert codes(live.ask("What is Valkey?", earlier="What may the offsite cost?")).count(Code.READ_AS_FOLLOW_UP) == 0
    with pytest.raises(BadInput, match="at most 100"):
        live.ask("Why?", earlier=["Why?"] * 101)


def test_a_reply_answers_the_question_before_it(live):
    live.log("When is the customer demo?", conversation="chat", speaker="Bea")
    reply = live.log("Thursday at three.", conversation="chat", speaker="Sunil")
    answer = live.ask("When is the customer demo?")
    assert answer.extract == Extract("Thursday at three.", reply.id)
    assert reply.id in [hit.id for hit in answer.hits]
    assert run("ask", "When is the customer demo?").stdout.count(answer.hits[0].date) == 1


def test_no_sentence_of_an_insight_that_its_sources_do_not_bear_out_is_the_answer(live):
    source = live.add("The roofer has made an offer for the garage.")
    wrong = live.insight("The roofer wants 9,900 euros. He has made an offer.", source.id)
    answer = live.ask("Does the roofer want 9,900 euros?")
    assert wrong.id in [hit.id for hit in answer.hits]
    assert answer.extract is None or answer.extract.id == source.id


@pytest.mark.thorough
def test_without_the_reranker_there_are_passages_and_status_says_why(memory, place):
    place.configure(f'[reranker]\nmodel = "{place.folder / "no-model"}"\n')
    note = memory.add(REDIS)
    answer = memory.ask("Why did we leave Redis?")
    assert (answer.extract, answer.hits[0].id) == (None, note.id)
    assert Code.NO_SENTENCE_PICKED in codes(answer)
    assert codes(memory.status()) == [Code.RERANKER_FAILED]


def test_what_is_private_struck_or_replaced_is_no_answer(live):
    live.add("The office is on Canal Street. <private>The door code of the office is 4711.</private>")
    assert "4711" in live.ask("What is the door code of the office?").extract.text
    assert "4711" not in str(Memory(agent=True).ask("What is the door code of the office?"))

    live.add("~~The standup is at nine. It takes an hour.~~ The standup is at ten.")
    assert live.ask("When is the standup?").extract.text == "The standup is at ten."

    earlier = live.add("The request timeout of the gateway is 30 seconds.", source_date="2024-01-10")
    later = live.add("The request timeout of the gateway is 60 seconds.", source_date="2025-03-01")
    live.index()
    answer = live.ask("Is the gateway's request timeout 30 seconds?")
    assert answer.extract.id == later.id
    assert earlier.id in answer.warnings[0]
