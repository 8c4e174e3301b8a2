"""A role with a `base_url` works with the habits of proxies and local servers, and gets only what is meant for it."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.provider import passages

from cm_core import BadInput, Unavailable
from cm_core.client import first_release_signature
from cm_core.config.home import Home
from cm_core.config.settings import Role, Settings
from cm_core.ops import provider_access
from cm_core.ops.derived import distill
from cm_core.providers import reply_schemas
from cm_core.providers.gateway import Passage, UnusableReply, prompt
from cm_core.providers.remote import anthropic_api, openai_api
from cm_core.text import llm_replies

KINDS = pytest.mark.parametrize("kind", ["anthropic", "openai"])
RATED = {"reward": 0.9, "reasoning": "Fine."}
DRAFT = '{"reward": -1}'
OLD, NEW = "max_tokens", "max_completion_tokens"


def refusal(message, status=400):
    return status, {"error": {"message": message}}


def completion(content, finish_reason="stop", prompt_tokens=100, completion_tokens=10, **fields):
    choice = {"message": {"content": content, **fields}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": completion_tokens}}


def gateway(role):
    return provider_access.gateway(Home.find(), "project", role)


@pytest.fixture
def evaluator(place, provider):
    place.configure(provider.table("evaluator"))
    provider.usual = RATED
    return provider


@pytest.mark.parametrize(
    ("refused", "complaint", "kept"),
    [
        (OLD, f"Unsupported parameter: '{OLD}' is not supported with this model. Use '{NEW}' instead.", NEW),
        (OLD, f"Unknown field {OLD}", NEW),
        (OLD, f"Setting '{OLD}' and '{NEW}' at the same time is not supported.", NEW),
        (NEW, f"Extra inputs are not permitted: body.{NEW}", OLD),
        (NEW, f"Unknown field {NEW}. Did you mean {OLD}?", OLD),
    ],
)
def test_a_server_that_refuses_one_name_of_the_limit_gets_the_other(memory, evaluator, refused, complaint, kept):
    evaluator.intercept = lambda body: refusal(complaint) if refused in body else None
    assert memory.reflect("Task", "Answer").reward == 0.9
    assert evaluator.requests[-1]["body"][kept] == 2000
    assert memory.costs().spending[0].failed == 0


def test_a_server_that_ignores_one_name_of_the_limit_has_the_other(memory, evaluator):
    memory.reflect("Task", "Answer")
    (request,) = evaluator.requests
    assert request["body"][OLD] == request["body"][NEW] == 2000


@pytest.mark.parametrize("complaint", [f"{OLD} is above 1024", f"Neither {OLD} nor {NEW} is known"])
def test_no_request_goes_without_a_limit_that_the_server_knows(memory, evaluator, complaint):
    evaluator.intercept = lambda body: refusal(complaint)
    assert "status 400" in memory.reflect("Task", "Answer").warnings[0]
    assert len(evaluator.requests) == (3 if NEW in complaint else 1)


def test_a_limit_that_was_ignored_is_reported(memory, evaluator):
    evaluator.intercept = lambda body: completion(json.dumps(RATED), completion_tokens=2500)
    assert "ignored the limit of 2000 tokens" in memory.reflect("Task", "Answer").warnings[0]


@pytest.fixture
def foreign_variables(monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "foreign")
        monkeypatch.setenv(f"ANTHROPIC_{name}", "foreign")
    for sdk in ("OPENAI", "ANTHROPIC"):
        monkeypatch.delenv(f"{sdk}_BASE_URL", raising=False)
        monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", "X-Token: foreign\nauthorization: foreign\nUser-Agent: foreign")


@KINDS
def test_nothing_from_the_sdks_variables_reaches_another_server(memory, place, provider, foreign_variables, kind):
    tables = [provider.table("evaluator", kind), provider.table("embedder")]
    place.configure("".join(tables) + provider.table("transcriber", more="send_audio = true"))
    provider.script = [RATED, {}, "Hello."]
    assert memory.reflect("Task", "Answer").reward == 0.9
    gateway("embedder").embed(["Text"])
    assert gateway("transcriber").transcribe(b"sound", "audio/webm") == "Hello."
    assert "foreign" not in "".join(str(request["headers"]) for request in provider.requests)


@KINDS
def test_headers_are_sent_if_the_role_names_them(memory, place, provider, foreign_variables, monkeypatch, kind):
    place.configure(provider.table("evaluator", kind, more='headers_env = "PROXY_HEADERS"'))
    provider.usual = RATED
    assert "PROXY_HEADERS must hold" in memory.reflect("Task", "Answer").warnings[0]
    monkeypatch.setenv("PROXY_HEADERS", "X-Team: a:b\nX-Key: c")
    memory.reflect("Task", "Answer")
    (request,) = provider.requests
    assert request["headers"]["x-team"] == "a:b"
    assert "foreign" not in str(request["headers"])


@pytest.mark.parametrize(("kind", "api"), [("anthropic", anthropic_api), ("openai", openai_api)])
def test_the_provider_itself_gets_the_headers_unless_they_go_with_a_proxy(foreign_variables, monkeypatch, kind, api):
    """No request is made, since it would go to the real service."""
    role = Role(name="answerer", provider=kind, model="any")
    with api._client(role, "key") as client:
        assert client.default_headers["X-Token"] == "foreign"
    monkeypatch.setenv(f"{kind.upper()}_BASE_URL", "http://127.0.0.1:9")
    with api._client(role, "key") as client:
        assert "X-Token" not in client.default_headers


THOUGHTS = {
    "Ollama": completion("", "length", reasoning=DRAFT),
    "llama.cpp": completion("", "length", reasoning_content=DRAFT),
    "ends in thought": completion(None, reasoning_content=DRAFT),
    "in the content": completion(f"<think>{DRAFT}", "length"),
    "never closed": completion(f"\n<think>{DRAFT}"),
    "little room left": completion('Hm.</think>{"rew', "length"),
}


@pytest.mark.parametrize("thought", THOUGHTS.values(), ids=THOUGHTS)
def test_a_model_that_only_thinks_is_asked_again_without(memory, evaluator, thought):
    evaluator.intercept = lambda body: None if body.get("reasoning_effort") == "none" else thought
    result = memory.reflect("Task", "Answer")
    assert result.reward == 0.9
    assert "thinking = false" in result.warnings[0]
    assert memory.costs().spending[0].calls == 2


@pytest.mark.parametrize("second", [THOUGHTS["Ollama"], refusal("No.")])
def test_thinking_that_cannot_be_switched_off_is_named_as_the_cause(memory, evaluator, second):
    evaluator.intercept = lambda body: second if "reasoning_effort" in body else THOUGHTS["Ollama"]
    result = memory.reflect("Task", "Answer")
    assert result.reward is None
    assert "spent its reply on thinking" in result.warnings[0]


def test_thinking_is_switched_off_behind_anthropics_api_too(memory, place, provider):
    place.configure(provider.table("evaluator", "anthropic"))
    provider.usual = RATED
    thought = {
        "content": [{"type": "thinking", "thinking": DRAFT}],
        "stop_reason": "max_tokens",
        "usage": {"input_tokens": 100, "output_tokens": 2000},
    }
    provider.intercept = lambda body: None if body.get("thinking") == {"type": "disabled"} else (200, thought)
    assert memory.reflect("Task", "Answer").reward == 0.9


def test_a_switch_for_thinking_that_the_server_refuses_is_left_out(memory, place, provider):
    place.configure(provider.table("evaluator", more="thinking = false"))
    provider.usual = RATED
    unknown = "chat_template_kwargs"
    provider.intercept = lambda body: refusal(f"Unknown parameter: '{unknown}'.") if unknown in body else None
    assert memory.reflect("Task", "Answer").warnings == []
    assert provider.requests[-1]["body"]["reasoning_effort"] == "none"


TEXTS_WITH_TAGS = st.lists(st.sampled_from(["<think>", "</think>", "{", '"', "a"]), max_size=4).map("".join)


@settings(max_examples=40)
@given(st.text("ab{}\n", max_size=9), TEXTS_WITH_TAGS)
def test_an_answer_is_found_after_a_thought_whatever_it_quotes(thought, text):
    answer = json.dumps({"answer": text})
    for reply in (answer, f'<think>{thought}{{"answer": 1}}</think>{answer}', f"So {thought}</think>\n{answer}"):
        assert llm_replies.object_in(reply, "answer") == {"answer": text}


def test_a_model_that_writes_no_json_can_be_held_to_a_schema(memory, place, evaluator):
    evaluator.intercept = lambda body: None if "response_format" in body else completion("It is fine.")
    assert "force_json = true" in memory.reflect("Task", "Answer").warnings[0]
    place.configure(evaluator.table("evaluator", more="force_json = true"))
    assert memory.reflect("Task", "Answer").reward == 0.9


@pytest.mark.parametrize("purpose", reply_schemas.BY_PURPOSE)
def test_a_schema_has_the_fields_that_its_prompt_asks_for(purpose):
    in_schema = re.findall(r'"required": \[(.*?)\]', json.dumps(reply_schemas.BY_PURPOSE[purpose]))
    example = prompt(purpose).partition("\n{")[2]
    assert set(re.findall(r"\w+", " ".join(in_schema))) == set(re.findall(r'"(\w+)":', example))


def tokens_of(body):
    return sum(len(message["content"]) for message in body["messages"]) // 4


# What is left of a prompt that overflows: the whole context in older versions of Ollama, and half of it in newer ones.
@pytest.mark.parametrize(("context", "left"), [(4096, 4096), (4096, 2051), (5000, 4999), (2700, 2700)])
def test_a_prompt_that_was_cut_silently_gives_no_answer_but_the_cause(evaluator, context, left):
    def cutting(body):
        return completion(DRAFT, prompt_tokens=left if tokens_of(body) > context else tokens_of(body))

    evaluator.intercept = cutting
    with pytest.raises(Unavailable, match=r"too long for its context.*OLLAMA_CONTEXT_LENGTH") as raised:
        gateway("evaluator").chat("reflect", "reward", {"task": "word " * 4100})
    # Background work would otherwise count the text as read.
    assert not isinstance(raised.value, UnusableReply)


def test_a_prompt_whose_length_only_looks_cut_is_answered(memory, evaluator):
    counts = iter([1024, 1056])
    evaluator.intercept = lambda body: completion(json.dumps(RATED), prompt_tokens=next(counts))
    assert memory.reflect("Task", "word " * 800).reward == 0.9
    assert memory.costs().spending[0].input_tokens == 1024 + 1056


@pytest.mark.parametrize(
    "complaint",
    [
        "request (2431 tokens) exceeds the available context size (1024 tokens), try increasing it",
        "This model's maximum context length is 8192 tokens. However, you requested 8203 tokens",
        "Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)",
    ],
)
def test_a_refusal_for_length_is_named_and_not_quoted(memory, evaluator, complaint):
    evaluator.intercept = lambda body: refusal(complaint)
    (warning,) = memory.reflect("Task", "Answer").warnings
    assert "too long for its context" in warning
    assert complaint not in warning


def test_a_conversation_that_is_too_long_is_distilled_in_parts(memory, place, provider):
    place.configure(provider.table("answerer"))
    window = [Passage(f"m{number}", f"m{number}", private=False) for number in range(5)]

    def refuse_more_than_two(body):
        return refusal("Context size exceeded") if len(passages(body["messages"][-1]["content"])) > 2 else None

    provider.intercept = refuse_more_than_two
    provider.usual = lambda text: {"insights": [{"text": name, "sources": [number]} for number, name in passages(text)]}
    proposals = distill.propose(gateway("answerer"), window)
    assert [distill.cited_ids(proposal, window) for proposal in proposals] == [[passage.id] for passage in window]


def test_a_text_that_is_too_long_to_embed_is_read_in_halves_and_costs_the_others_nothing(place, provider):
    place.configure(provider.table("embedder"))
    too_large = refusal("input (902 tokens) is too large to process. increase the physical batch size", 500)
    provider.intercept = lambda body: too_large if max(map(len, body["input"])) > 400 else None
    teapot, both, kettle = gateway("embedder").embed(["teapot", "teapot " * 40 + "kettle " * 40, "kettle"])
    assert both[teapot.index(max(teapot))] > 30
    assert both[kettle.index(max(kettle))] > 30


def embedder_settings(**entries):
    return Settings.of({"embedder": {"provider": "openai", **entries}}, "config.toml")


def test_prefixes_go_to_the_model_that_they_are_written_for():
    settings = embedder_settings(query_prefix="q ", passage_prefix="p ", local_query_prefix="l ")
    assert settings.remote("embedder").query_prefix == "q "
    assert settings.embedder_query_prefix == "l "
    assert settings.embedder_passage_prefix is None


def test_a_providers_vectors_are_made_again_only_if_their_prefix_has_changed():
    def fingerprint(**entries):
        return embedder_settings(**entries).remote("embedder").fingerprint

    # As the first release computed it.
    assert fingerprint() == fingerprint(query_prefix="q ") == "0a52525575049d2f"
    assert fingerprint(passage_prefix="p ") != fingerprint()
    assert fingerprint(model="e5-small") == fingerprint(model="e5-small", passage_prefix="passage: ")


def test_the_first_release_is_served_though_it_reads_prefixes_and_the_transcriber_differently():
    tables = {"embedder": {"provider": "openai", "query_prefix": "q "}, "transcriber": {"provider": "openai"}}
    roles = (
        Role(name="embedder", provider="openai", model="text-embedding-3-small"),
        Role(name="transcriber", provider="openai", model="gpt-4o-mini-transcribe"),
    )
    theirs = first_release_signature._repr((Home.find(), Settings(embedder_query_prefix="q ", roles=roles)))
    ours = first_release_signature.signatures(Home.find(), Settings.of(tables, "config.toml"))
    assert first_release_signature.short_hash(theirs) in ours


def test_a_setting_of_another_role_is_refused():
    with pytest.raises(BadInput, match="Only the embedder"):
        Settings.of({"answerer": {"provider": "openai", "query_prefix": "q "}}, "config.toml")


@pytest.mark.parametrize(
    ("more", "usage", "cost"),
    [
        ("", {"type": "duration", "seconds": 120}, 0.009),
        ("minute_price = 1", {"type": "duration", "seconds": 30}, 0.5),
        ("input_price = 2", {"type": "duration", "seconds": 120}, 0.009),
        ("input_price = 2", {"type": "tokens", "input_tokens": 1000, "output_tokens": 5}, 0.002),
        ("minute_price = 0", None, 0),
        ("", None, None),
    ],
)
def test_dictation_is_booked_as_it_is_billed(memory, place, provider, more, usage, cost):
    place.configure(provider.table("transcriber", more=f"send_audio = true\n{more}"))
    provider.intercept = lambda body: (200, {"text": "Hello.", "languages": [{"code": "en"}], "usage": usage})
    assert gateway("transcriber").transcribe(b"sound", "audio/webm") == "Hello."
    assert 'name="model"\r\n\r\ngpt-transcribe\r\n' in provider.received
    costs = memory.costs()
    assert costs.spending[0].cost == cost
    assert any("minute_price" in warning for warning in costs.warnings) == (cost is None)
