"""The commands work with the real llama.cpp and the real Ollama. The chat model is too small to judge its answers."""

import json

import numpy as np
import pytest
from support import ROOT, cm, run
from support.real_servers import servers

from cm_core.config.home import Home
from cm_core.ops import provider_access
from cm_core.providers.gateway import Fault
from cm_core.providers.remote import openai_api

pytestmark = [pytest.mark.thorough, pytest.mark.small_models]

FRANCE = "What is the capital of France?"
# More tokens than the servers' context has.
OVERLONG = "Ticket 4711 is 12.5% done. " * 130


@pytest.fixture(scope="module", params=[servers.llama_cpp, servers.ollama], ids=["llama.cpp", "Ollama"])
def models(request):
    with request.param() as running:
        yield running


def chat(place, table, most_tokens):
    place.configure(table)
    return openai_api.chat(Home.find().settings().remote("answerer"), "none", "Be brief.", FRANCE, most_tokens, None)


def test_the_limit_of_a_reply_is_kept(models, place):
    reply = chat(place, models.table("answerer", "plain"), most_tokens=3)
    assert reply.output_tokens == 3
    assert reply.fault is Fault.CUT_OFF


def test_a_thought_is_recognised_and_can_be_switched_off(models, place):
    assert chat(place, models.table("answerer", "thinker"), most_tokens=20).fault is Fault.ONLY_THOUGHT
    assert "France" in chat(place, models.table("answerer", "thinker", "thinking = false"), most_tokens=20).value


def test_an_overlong_prompt_gives_the_cause(models, place):
    place.configure(models.table("evaluator", "plain"))
    result = cm("reflect", "How far is the ticket?", OVERLONG)
    assert result["reward"] is None
    assert "too long for its context" in result["warnings"][0]


def test_distilling_a_message_that_cannot_fit_fails_with_the_cause(models, place):
    place.configure(models.table("answerer", "plain"))
    cm("log", OVERLONG, "--conversation", "long")
    assert "too long for its context" in run("distill", "long").stderr


def test_search_and_answers_work_through_the_server(models, place):
    place.configure(models.table("answerer", "plain", "force_json = true") + models.table("embedder", "e5"))
    cm("add", "Staging listens on port 8443.")
    database = cm("add", "We chose Postgres as our database.")
    assert cm("index")["warnings"] == []
    results = cm("search", "relational SQL server")
    assert results["hits"][0]["id"] == database["id"]
    assert results["warnings"] == []
    answer = cm("ask", "Which port does staging use?")
    assert answer["answered"], answer["warnings"]
    assert "answerer (plain)" in run("doctor").stdout
    assert {row["purpose"]: row["failed"] for row in cm("costs")["spending"]} == {"ask": 0, "embed": 0}


def test_the_servers_vectors_agree_with_the_reference(models, place):
    place.configure(models.table("embedder", "e5"))
    reference = json.loads((ROOT / "tests/data/reference_vectors.json").read_text())["intfloat/e5-small-v2"]
    gateway = provider_access.gateway(Home.find(), "project", "embedder")
    vectors = gateway.embed(list(reference), "passage: ")
    # Ollama agrees a little less than llama.cpp.
    for vector, expected in zip(vectors, reference.values(), strict=True):
        assert np.dot(vector, expected) > 0.97
    assert len(gateway.embed(["Short.", OVERLONG])) == 2
