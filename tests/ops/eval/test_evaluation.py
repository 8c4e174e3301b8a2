"""Measuring search on a user's own queries."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from itertools import product

import pytest
from support import CACHE, KEY, cm, data, folder_of, holders_of, run, write
from support.claude_code import Conversation
from support.mcp_client import connected

from bench import datasets
from cm_core import BadInput, Memory
from cm_core.providers.local import models
from cm_core.providers.local.pins import ENTAILMENT_MODEL


def talk(memory, place, conversations=6):
    """Imports conversations of nine questions and two answers, with one, four and seven sentences in turn."""
    lines = []
    for topic, number in product(range(conversations), range(11)):
        length = 1 + 3 * (number % 3)
        sentences = [f"Topic {topic} point {number} has detail {detail}." for detail in range(length)]
        line = {
            "conversation": f"c{topic}",
            "id": str(number),
            "speaker": "assistant" if number > 8 else "user",
            "at": "2026-01-01",
            "text": " ".join(sentences),
        }
        lines.append(line)
    memory.import_(write(place.folder / "talk.jsonl", "\n".join(map(json.dumps, lines))))


def test_a_sample_is_stratified_split_and_holds_no_dialogue(memory, place):
    talk(memory, place)
    drawn = memory.eval_sample(20).queries
    assert Counter(query.length for query in drawn) == {"short": 8, "medium": 8, "long": 4}
    assert Counter(query.split for query in drawn) == {"calibration": 10, "golden": 10}
    assert set(Counter(query.message.partition("#")[0] for query in drawn).values()) <= {3, 4, 5}
    assert not holders_of("has detail", folder_of(memory) / "eval", folder_of(memory) / ".git")
    assert not {query.message for query in drawn} & {query.message for query in memory.eval_sample(7).queries}

    run("eval", "remove", drawn[0].id, "-w", "project")
    memory.forget(drawn[1].message, yes=True)
    assert len(memory.eval_queries().queries) == 25


@pytest.mark.parametrize(
    ("person", "machine", "more"),
    [("Ada", "ChatGPT", {}), ("Ada", "CLAUDE", {}), ("User", "Jarvis", {}), ("Ada", "Jarvis", {"role": "assistant"})],
)
def test_an_assistants_words_are_never_drawn(memory, place, person, machine, more):
    lines = []
    for number in range(4):
        lines.append({"conversation": "c", "speaker": person, "text": f"Which port has server {number}?"})
        lines.append({"conversation": "c", "speaker": machine, "text": f"Server {number} listens on port 80."} | more)
    memory.import_(write(place.folder / "talk.jsonl", "\n".join(map(json.dumps, lines))))
    assert [query.text[:5] for query in memory.eval_sample().queries] == ["Which"] * 4


def test_labels_come_from_the_terminal_and_a_querys_own_message_is_no_hit(live, place):
    talk(live, place, 1)
    (query, *_) = live.eval_sample(3).queries
    pending = live.eval_pending().pending
    assert len(pending) == 15
    assert query.message not in [result.id for result in pending if result.query_id == query.id]
    asked = run("eval", "label", stdin="y\nmaybe\nn\ns\nq\n").stdout
    assert "2 of 15 results are labelled" in asked
    assert json.loads((folder_of(live) / f"eval/labels/{pending[0].query_id}.json").read_text()) == {
        pending[0].id: True,
        pending[1].id: False,
    }
    assert live.eval_run().mrr == 1


def test_one_model_cannot_be_both_judges(memory, place):
    memory.eval_add("Anything")
    place.configure('[judge_b]\nprovider = "local"')
    with pytest.raises(BadInput, match="not independent"):
        memory.eval_judge()


@pytest.mark.thorough
def test_the_whole_loop_runs_with_no_key_and_a_damaged_ranking_trips_the_drift_warning(live, place):
    collection = min(datasets.locomo_messages(data("locomo")), key=lambda conversation: len(conversation.messages))
    live.import_(write(place.folder / "in.jsonl", "\n".join(map(json.dumps, collection.messages))))
    live.index()
    id_of = {message["id"]: f"{message['conversation']}#{message['id']}" for message in collection.messages}
    for question in collection.questions[:16]:
        live.eval_add(question.text, relevant=[id_of[message_id] for message_id in question.evidence])
    measured = live.eval_run()
    assert measured.queries == 16
    assert measured.precision_at_5 > 0.1
    assert measured.precision_at_5 <= measured.best_precision_at_5
    assert measured.best_precision_at_5 < measured.target
    assert measured.intervals["mrr"][0] < measured.mrr
    assert measured.mrr < measured.intervals["mrr"][1]
    assert measured.model_labels == 0
    judged = live.eval_judge()
    assert judged.judged == 80
    assert judged.pairs == 80
    assert live.eval_judge().judged == 0
    assert judged.kappa < 0.7
    assert judged.wilcoxon_p is not None
    assert judged.recalibrated_kappa >= judged.kappa
    assert judged.tiebreaks
    assert live.eval_pending().pending[0].tiebreak
    assert live.eval_run().model_labels
    assert not live.eval_drift().drifted
    settings = folder_of(live) / "memory.toml"
    damaged = settings.read_text() + "\n[ranking]\nkeyword = 0  # mine\nvector = 0.01\nspeaker = 9\n"
    write(settings, damaged)
    with connected("--toolset", "cognitive") as session:
        drift = session.call("get_golden_test_results")
    assert drift["drifted"] is True
    assert drift["changed"] == ["settings"]
    assert "got worse" in live.status().warnings[0]
    assert "got worse" in live.consolidate().warnings[0]
    assert "got worse" in Conversation(place.folder, place.folder).hook("SessionStart", source="startup")
    assert live.eval_calibrate().gain > 0.1
    assert settings.read_text() == damaged
    assert "Applied" in run("eval", "calibrate", "--apply").stdout
    assert "# mine" in settings.read_text()
    write(settings, damaged.partition("[ranking]")[0])
    assert not live.eval_drift().drifted
    assert not live.status().warnings


def test_a_beir_folder_is_measured_apart_from_the_notes(place):
    texts = {"a/1": "Penguins huddle in winter.", "B": "Interest rates rose.", "c": "She plays the violin."}
    write(
        place.folder / "set/corpus.jsonl",
        "\n".join(json.dumps({"_id": k, "title": "", "text": v}) for k, v in texts.items()),
    )
    write(
        place.folder / "set/queries.jsonl",
        '{"_id": 1, "text": "Pinguine"}\n{"_id": 2, "text": "violin"}\n{"_id": 3, "text": "x"}',
    )
    write(
        place.folder / "set/qrels/test.tsv", "query-id\tcorpus-id\tscore\r\n1\ta/1\t1\r\n2\tmissing\t2\r\n2\tc\t0\r\n"
    )
    result = cm("eval", "run", "--beir", "set")
    assert result["queries"] == 2
    assert result["precision_at_5"] == 0.1
    assert result["recall_at_5"] == 0.5
    assert result["mrr"] == 0.5
    assert result["ndcg_at_10"] == 0.5
    assert not place.home.exists()
    assert not list(place.state.iterdir())


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_a_day_of_commands_with_no_provider_opens_no_outside_connection(live, place, monkeypatch):
    live.add("Anything.")
    # The downloads.
    live.search("anything", deep=True)
    models.prepare(ENTAILMENT_MODEL, CACHE, print)
    place.enter(monkeypatch)
    talk(Memory(), place, 1)
    write(place.folder / "a.html", "<p>Staging listens on 8443.</p>")
    day = f"""
from cm_core import Memory
from cm_core.adapters.mcp import build
memory = Memory()
memory.add("We use Valkey.")
memory.ingest("a.html")
memory.thought("Call Mira.")
memory.index()
memory.search("port {KEY}", deep=True)
assert memory.ask("Which cache?").answer is None
assert memory.reflect("a", "b").rubric
sampled = [query.text for query in memory.eval_sample(5, searches=True).queries]
assert [text for text in sampled if "port" in text] == ["port [REDACTED:openai-key]"]
memory.eval_judge()
memory._briefing("s", is_new=True)
memory._recall_for_prompt("s", "Which cache?", 5)
memory.consolidate()
memory.costs()
memory.export("all", "out")
memory.backup()
build("all", None, None)
memory.stop_daemon()
"""
    trace = ["strace", "--seccomp-bpf", "-f", "-qq", "-e", "trace=connect", "-e", "signal=none", "-o", "trace"]
    keys = {"OPENAI_API_KEY": "x", "ANTHROPIC_API_KEY": "x"}
    done = subprocess.run([*trace, sys.executable, "-c", day], env=os.environ | keys, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    calls = (place.folder / "trace").read_text()
    assert "daemon.sock" in calls
    assert "PGSQL" in calls
    assert "AF_INET" not in calls


@pytest.mark.small_models
def test_the_search_log_can_be_switched_off_and_does_not_outlive_a_forget(memory, place):
    note = memory.add("The quokka plan.")
    memory.search("quokka plan")
    assert holders_of("quokka", folder_of(memory) / ".cm")
    memory.forget(note.id, yes=True)
    place.configure("[eval]\nlog_searches = false")
    memory.search("quokka plan")
    assert not holders_of("quokka", place.home)
