"""What is sent to Anthropic and OpenAI, and what becomes of their replies and failures."""

import json
import re
from pathlib import Path

import pytest
from support import KEY, PATIENCE_SECONDS, cm, eventually, folder_of, holders_of, ids, run, temporary_place, write
from support.claude_code import Conversation
from support.mcp_client import connected
from support.provider import Provider, passages

from cm_core import BadInput, Memory, Unavailable
from cm_core.config.home import Home
from cm_core.ops import provider_access
from cm_core.providers import cost_ledger

KINDS = pytest.mark.parametrize("kind", ["anthropic", "openai"])
RATED = {"reward": 0.9, "reasoning": "Fine."}


@pytest.fixture(scope="module")
def configured():
    """One daemon for the tests that search, with every role at one server."""
    with Provider() as server, temporary_place() as shared_place:
        roles = [server.table(role, "anthropic") for role in ("answerer", "reranker", "judge_a")]
        roles += [server.table(role) for role in ("evaluator", "enricher", "judge_b")]
        roles.append(server.table("embedder", more='query_prefix = "? "\npassage_prefix = "! "'))
        shared_place.configure("".join(roles) + '[privacy]\nnames = ["Zaphod"]\n')
        yield server, shared_place


@pytest.fixture
def remote(place, configured, monkeypatch, request):
    server, shared_place = configured
    shared_place.enter(monkeypatch)
    server.script = []
    server.usual = {}
    server.intercept = lambda body: None
    server.requests = []
    monkeypatch.setenv("CM_WORKSPACE", request.node.name[5:40])
    return server, Memory()


@KINDS
def test_every_sort_of_failure_degrades_says_so_and_records_no_score(memory, place, provider, kind):
    provider.usual = {"reward": -1, "reflection": "Bad."}
    failures = {
        "status 500": [500] * 3,
        "check the key": [401],
        "in time": ["hang"],
        "refused": ["refusal"],
        "cut off": ["cut"],
        "malformed": ["garbage"],
        "not the JSON": ["I think it is fine."],
        "no number": [{"reward": 7}],
    }
    for why, script in failures.items():
        # A reply that never comes is the only one that may take too long.
        timeout_seconds = 2 if script == ["hang"] else PATIENCE_SECONDS
        place.configure(provider.table("evaluator", kind, timeout_seconds=timeout_seconds))
        provider.script = script
        result = memory.reflect("Task", "Answer")
        assert why in result.warnings[0]
        assert result.reward is None
        assert eventually(lambda: provider.script == [])
        assert result.rubric
    assert not memory.recent().hits
    assert sum(spending.failed for spending in memory.costs().spending) == 7


@KINDS
def test_it_waits_as_long_as_it_is_told_and_reads_a_wordy_reply(memory, place, provider, kind):
    place.configure(provider.table("evaluator", kind))
    provider.script = [
        429,
        500,
        'Sure {see below}:\n```json\n{"reward": "-0.5", "reflection": "Check the port.",}\n```',
    ]
    result = memory.reflect("Which port?", "80")
    assert provider.requests[1]["at"] - provider.requests[0]["at"] >= 1
    assert result.reward == -0.5
    assert memory.lessons().lessons[0].reflection == "Check the port."


def test_a_key_alone_switches_nothing_on_and_goes_only_where_it_is_meant_to(memory, place, provider, monkeypatch):
    for name in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{name}_API_KEY", "the-real-key")
        monkeypatch.setenv(f"{name}_BASE_URL", f"http://127.0.0.1:{provider.server_port}")
    assert "from -1 to 1" in cm("reflect", "Task", "Answer")["rubric"]
    assert not provider.requests
    provider.usual = RATED
    for more, sent in (("", "Bearer none"), ('api_key_env = "OPENAI_API_KEY"', "Bearer the-real-key")):
        place.configure(provider.table("evaluator", more=more))
        assert memory.reflect("Task", "Answer").reward == 0.9
        assert provider.requests[-1]["headers"]["authorization"] == sent
    place.configure(provider.table("evaluator", more='api_key_env = "UNSET"'))
    assert "UNSET" in memory.reflect("Task", "Answer").warnings[0]
    place.configure('[evaluator]\nprovider = "openai"\napi_key = "x"')
    with pytest.raises(BadInput, match="environment variable"):
        memory.reflect("Task", "Answer")


def test_costs_add_up_warn_past_the_budget_and_can_stop(memory, place, provider):
    table = provider.table("evaluator", more="input_price = 4000\noutput_price = 10000")
    provider.usual = RATED
    place.configure(table)
    assert [memory.reflect("Task", "Answer").warnings != [] for _ in range(3)] == [False, False, True]
    (spending,) = memory.costs().spending
    assert spending.purpose == "reflect"
    assert spending.calls == 3
    assert spending.input_tokens == 3000
    assert spending.cost == 15
    assert "15.00 of 10 EUR" in run("costs").stdout
    assert "budget" in memory.status().warnings[0]
    place.configure(table + "[costs]\nstop = true")
    assert "budget" in memory.reflect("Task", "Answer").warnings[0]
    assert len(provider.requests) == 3


@pytest.mark.parametrize("broken", [".pseudonym-key", ".costs"])
def test_a_gateway_that_cannot_do_its_job_makes_no_call(memory, place, provider, broken):
    place.configure(provider.table("evaluator"))
    write(place.home / broken, "damaged")
    assert "was not asked" in memory.reflect("Task", "Answer").warnings[0]
    assert not provider.requests


def test_embeddings_go_in_batches_within_the_limits(place, provider):
    place.configure(provider.table("embedder"))
    texts = ["a"] * 2100 + ["ä" * 9000] * 40
    assert len(provider_access.gateway(Home.find(), "w", "embedder").embed(texts)) == len(texts)
    for request in provider.requests:
        sizes = [len(text.encode()) for text in request["body"]["input"]]
        assert len(sizes) <= 2048
        assert max(sizes) <= 8192
        assert sum(sizes) <= 300_000
    assert len(provider.requests) == 3
    assert cost_ledger.spent(Home.find()) == pytest.approx(3 * 1000 * 0.02 / 1e6)


def test_no_provider_ever_receives_a_name_a_secret_or_a_private_note(remote):
    server, memory = remote
    memory.entity("Ada Lovelace", label="Person")
    write(folder_of(memory) / "People/Grace Hopper.md", "---\naliases: [Amazing]\n---\nWorks on the deploy.")
    write(folder_of(memory) / "typed.md", f"The deploy key is {KEY}")
    memory.add(f"Ada (ada@example.com, +49 171 2345678) and Zaphod deploy on Friday with {KEY}.", allow_secrets=True)
    hidden = memory.add("The deploy of the platypus is on Friday.", private=True)
    memory.add(f"The deploy.\n<private>\n{'Long. ' * 300}\n# Deploy of the platypus\n{'Long. ' * 300}</private>")
    source = memory.add("Deploys are secret.")
    derived = memory.insight("The platypus deploys.", [source.id])
    write(Path(source.path), Path(source.path).read_text().replace("status:", "private: true\nstatus:"))
    memory.add("deploy " * 41 + "dial 0171 234 5678 " + "filler " * 40)
    memory.add("Lunch with Priya about the deploy.", type="person")
    memory.index()
    for n in range(3):
        message = memory.log(f"Grace and I deploy version {n} on Friday.", conversation="Linus", speaker="Linus")

    def reply(text):
        name = re.search(r"(NAME_\w+) \(EMAIL", text)
        number = next((n for n, passage in passages(text) if "EMAIL" in passage), 1)
        rest = {"scores": [], "order": [2, 1], "entities": [], "insights": [], "reward": 1}
        return rest | {"answer": f"{name and name[1]} does [{number}]."}

    server.usual = reply
    answer = memory.ask("When does Ada deploy?")
    assert answer.answer == f"Ada does [{answer.citations[0]}]."
    assert hidden.id in ids(answer.hits)
    assert hidden.id in ids(memory.search("Ada's deploy", deep=True))
    memory.reflect("Ask Lovelace", f"Use {KEY}", context="Linus said so")
    memory.distill(message.conversation)
    memory.eval_add("When does Hopper deploy?")
    memory.eval_judge()
    memory._judge_texts("q1", "deploy", {hidden.id: "The platypus.", derived.id: "The platypus.", "other": "Amazing"})
    thought = memory.thought("Tell Ada about the deploy.")
    eventually(lambda: "enriched_by" in memory.get(thought.id).properties)
    purposes = {spending.purpose for spending in memory.costs().spending}
    assert purposes >= {"ask", "rerank", "reflect", "distill", "judge", "enrich", "embed"}
    planted = rf"(?i)\bada\b|lovelace|grace|hopper|amazing|zaphod|linus|example\.com|234 ?5678|priya|platypus|{KEY}"
    assert not re.findall(planted, server.received)
    assert not holders_of(
        re.search(r"NAME_\w{6}", server.requests[-1]["body"]["messages"][-1]["content"])[0], Home.find().path
    )


@pytest.mark.parametrize(
    ("query", "secret"),
    [
        ("ERROR connect failed postgres://app:S3cr3tPw9x@10.0.0.5:5432/db", "S3cr3tPw9x"),
        ("Login fails\n\n<private>\nMy salary is paid by the platypus.\n</private>\nretries=3", "platypus"),
    ],
)
def test_a_pasted_query_is_masked_before_it_is_cut_into_parts(remote, query, secret):
    server, memory = remote
    memory.add("Teapot.")
    assert memory.search(query).warnings == []
    assert "fail" in server.received
    assert secret not in server.received


def test_a_follow_up_sends_nothing_private_of_the_question_or_the_answer_before_it(remote):
    server, memory = remote
    memory.add("The vault is in the cellar. <private>The code of the vault is platypus.</private>")
    server.usual = {"answer": None}
    memory.ask("And who chose it?", earlier="What is the code of the vault <private>at the wombat's</private>?")
    assert "who chose" in server.received
    assert not re.search("platypus|wombat", server.received)


def test_an_answer_cites_only_what_was_retrieved(remote):
    server, memory = remote
    note = memory.add("Staging listens on port 8443.")
    memory.episode("Which port does staging use?", reward=-1, reflection="Look it up first.")
    server.usual = lambda text: {
        "answer": f"8443 [{next(n for n, p in passages(text) if '8443' in p)}] [9].",
        "confidence": 0.8,
    }
    answer = memory.ask("Which port does staging use?")
    assert answer.answer == f"8443 [{note.id}]."
    assert answer.citations == [note.id]
    assert answer.confidence == 0.8
    assert "not retrieved" in answer.warnings[0]
    assert "Look it up first." in server.requests[-1]["text"]
    assert memory.ask("And since when?").citations == [note.id]
    assert r"<earlier-questions>\nWhich port does staging use?" in server.requests[-1]["text"]
    server.usual = {"answer": None}
    assert "The memory has no answer" in run("ask", "Which port is next?").stdout
    server.usual = {"answer": "Made up [7].", "citations": [7]}
    assert memory.ask("Which port is next?").answer is None


def test_remote_vectors_serve_a_search_and_local_ones_hooks_and_outages(remote, place):
    server, memory = remote
    teapot = memory.add("Teapot.")
    memory.add("A small marsupial that smiles.")
    secret = memory.add("Meine Gehaltserhöhung kommt bald.", private=True)
    Conversation(place.folder, place.folder).hook("UserPromptSubmit", prompt="Which marsupial smiles?")
    assert not server.requests
    assert ids(memory.search("quokka"))[0] == teapot.id
    assert ids(memory.search("pay rise"))[0] == secret.id
    memory.eval_add("quokka", relevant=[teapot.id], split="golden")
    server.usual = 400
    with pytest.raises(Unavailable, match="not kept"):
        memory.eval_drift()
    results = memory.search("an animal with a pouch")
    assert "local model" in results.warnings[0]
    assert "marsupial" in results[0].title
    server.usual = {}
    assert memory.index().warnings == []
    assert memory.search("quokka").warnings == []


def test_the_providers_embedder_gets_its_prefixes(remote):
    server, memory = remote
    memory.add("Teapot.")
    memory.search("quokka")
    inputs = [text for request in server.requests for text in request["body"]["input"]]
    assert [text[:2] for text in inputs if "quokka" in text] == ["? "]
    assert {text[:2] for text in inputs if "quokka" not in text} == {"! "}


def test_an_answer_comes_from_the_passages_that_fit_the_context_and_says_so(remote):
    server, memory = remote
    for port in range(4):
        memory.add(f"Service {port} listens on port 844{port}.")

    def refuse_more_than_two(body):
        if "messages" in body and len(passages(body["messages"][-1]["content"])) > 2:
            return 400, {"error": {"message": "prompt is too long: 900 tokens > 800 maximum"}}
        return None

    server.intercept = refuse_more_than_two
    server.usual = {"answer": "On that one [2]."}
    answer = memory.ask("Which port?")
    assert answer.citations == [answer.hits[1].id]
    assert "only the best 2 of 4 passages" in answer.warnings[0]
    server.usual = {"answer": None}
    assert memory.ask("Which port?").answer is None


def test_a_deep_search_takes_the_models_order_or_else_the_local_one(remote):
    server, memory = remote
    for text in ("The cache is Valkey.", "The cache was Redis.", "Lunch is at noon, says the cache."):
        memory.add(text)
    server.usual = {"order": []}
    local = memory.search("cache", deep=True)
    server.usual = {"order": [3, 1]}
    assert ids(memory.search("cache", deep=True, limit=2)) == [local[2].id, local[0].id]
    assert "locally" in local.warnings[0]


def test_distilling_keeps_insights_with_real_sources_and_goes_on_where_it_ended(remote):
    server, memory = remote
    _, decision = (memory.log(text, conversation="c") for text in ("Hello.", "We ship on Tuesdays from now on."))
    server.usual = {
        "insights": [{"text": "We ship on Tuesdays.", "sources": [2]}, {"text": "Made up.", "sources": [5]}]
    }
    result = memory.distill("c")
    assert [memory.get(insight.id).source_ids for insight in result.insights] == [[decision.id]]
    assert "left out" in result.warnings[-1]
    assert memory.distill("c").insights == []
    assert len(server.requests) == 1
    memory.log("More.", conversation="c")
    server.usual = 401
    with pytest.raises(Unavailable, match="Run it again"):
        memory.distill("c")


def test_a_thought_is_saved_at_once_and_enriched_behind(remote):
    server, memory = remote
    entities = [{"name": "Mira", "label": "Person"}, {"name": "Acme", "label": "Organization"}, {"name": "Invented"}]
    server.usual = {
        "type": "idea",
        "entities": entities,
        "relations": [{"from": "Mira", "relation": "advises", "to": "Acme"}],
    }
    with connected("--toolset", "thoughts") as session:
        added = session.call("capture_thought", content="Mira advises Acme now.")
    eventually(lambda: "enriched_by" in memory.get(added["id"]).properties)
    note = memory.get(added["id"])
    assert note.type == "idea"
    assert note.content == "Mira advises Acme now."
    assert note.properties == {"enriched_by": "gpt-5.4-mini", "guessed_type": "idea", "typed_by": "enricher"}
    assert {(relation.title, relation.properties["derived"]) for relation in note.relations} == {
        ("Mira", True),
        ("Acme", True),
    }
    later = [memory.thought(f"Number {n}.").id for n in range(10)]
    eventually(lambda: all("enriched_by" in memory.get(note_id).properties for note_id in later))
    told = ["advises" in request["text"].partition("<known-relations>")[2][:60] for request in server.requests]
    assert told == [False] * 10 + [True]


@pytest.mark.thorough
def test_judges_that_agree_are_halved_and_a_failed_call_is_no_score(remote):
    server, memory = remote
    texts = {f"d{n}": "good" if n % 2 else "bad" for n in range(50)}

    def honest(text, best=0.9):
        return {
            "scores": [
                {"passage": n, "score": best if quality == "good" else 1 - best} for n, quality in passages(text)
            ]
        }

    server.usual = honest
    server.script = [honest, 401]
    with connected("--toolset", "cognitive") as session:
        failed = session.call("store_dual_judge_scores", query_id=0, query="Q", docs=[{"id": 1, "content": "good"}])
    assert failed["scores"] == {"1": {"claude-haiku-4-5": 0.9}}
    assert failed["pairs"] == 0
    assert "no score" in failed["warnings"][0]
    assert [memory._judge_texts(f"a{n}", "Q", texts).mode for n in range(2)] == ["dual", "single"]
    results = [memory._judge_texts(f"b{n}", "Q", texts) for n in range(8)]
    assert results[-1].pairs - 100 >= 8
    assert results[-1].pairs - 100 <= 35
    assert results[-1].kappa == 1
    for n in range(40):
        server.script = [honest, lambda text: honest(text, 0.1)]
        if memory._judge_texts(f"c{n}", "Q", texts).mode == "dual":
            break
    assert n > 2
    assert n < 39
    stored = json.loads((folder_of(memory) / "eval/judgements/a0.json").read_text())
    assert stored["d1"]["scores"] == {"claude-haiku-4-5": 0.9, "gpt-5.4-mini": 0.9}
