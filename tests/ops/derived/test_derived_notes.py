import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import cm, folder_of, ids, titles, write

from cm_core import BadInput, Conflict, Memory, NotFound
from cm_core.model import vocab
from cm_core.text import fidelity, quoting, thought_types


def log_standup(memory):
    lines = ("We move the release to Tuesday.", "Fine. Support has only 2 people on Friday.")
    return [
        memory.log(text, conversation="standup", speaker="Ada", at=f"2026-03-0{n}").id
        for n, text in enumerate(lines, 1)
    ]


def test_an_insight_names_its_sources_and_is_never_overwritten(memory):
    sources = log_standup(memory)
    added = cm("insight", "The release moves to Tuesday.", "--sources", ",".join(sources), "-w", "project")
    note = memory.get(added["id"])
    assert note.derived is True
    assert note.source_ids == sources
    assert note.as_of == "2026-03-02"
    assert note.confidence == "medium"
    assert added["warnings"] == []
    with pytest.raises(BadInput, match="reground"):
        memory.update(note.id, content="Other")
    with pytest.raises(NotFound, match="standup#9"):
        memory.insight("Text", [sources[0], "standup#9"])
    with pytest.raises(BadInput, match="needs its sources"):
        memory.add("Text", type="summary")
    assert memory.get(memory.add("Tuesday", type="summary", source_ids=note.id).id).source_ids == [note.id, *sources]


def test_a_weak_insight_is_kept_with_a_warning(live):
    sources = log_standup(live)
    weak = {
        "no source has 5, Bruno": "Support has only 5 people on Friday, says Bruno.",
        "no source says anything like": "Penguins huddle together during winter storms.",
        "differ by a negation": "We do not move the release to Tuesday.",
        "padded": "It is important to note that, basically, the release is really on Tuesday, as mentioned before.",
    }
    for warning, text in weak.items():
        added = live.insight(text, sources)
        assert added.created
        assert any(warning in given for given in added.warnings)
    assert live.insight("Wir verschieben die Veröffentlichung auf den Dienstag.", sources).warnings == []


@pytest.mark.parametrize(
    ("text", "flagged"),
    [
        ("It costs 1,000 euros for 2 of Ada's hosts.", []),
        ("Use retry_after_ms with Kafka 3.12.", ["3.12", "retry_after_ms", "Kafka"]),
    ],
)
def test_numbers_and_names_are_compared_as_people_write_them(text, flagged):
    assert fidelity.unsupported(text, "Ada: two hosts cost 1000 euros, with version 3.1") == flagged


def test_reground_returns_the_originals_and_records_the_next_version(memory):
    sources = log_standup(memory)
    note = memory.add("Releases need a review.")
    first = memory.insight("The release is on Tuesday.", [*sources, note.id])
    assert memory.get(first.id).needs_regrounding is None
    memory.update(note.id, content="Releases need two reviews.")
    assert "changed" in memory.get(first.id).needs_regrounding
    assert "cm reground" in memory.status().problems[0].message
    shown = memory.reground(first.id)
    assert ids(shown.messages) == sources
    assert [note.content for note in shown.notes] == ["Releases need two reviews."]
    second = memory.reground(first.id, "The release is on Tuesday, after two reviews.")
    assert second.version == 2
    assert second.previous == first.id
    assert memory.status().problems == []
    old = memory.get(first.id)
    assert old.status == "superseded"
    assert old.content == "The release is on Tuesday."
    record = memory.get(memory.recent(type="regrounding")[0].id)
    assert "sources have changed" in record.content
    assert record.source_ids == [*sources, note.id]
    assert "/records/" in record.path
    with pytest.raises(Conflict, match=second.id):
        memory.reground(first.id, "A fork")


def test_a_new_type_is_one_registration(memory, monkeypatch):
    monkeypatch.setitem(
        vocab.TYPES, "forecast", vocab.NoteType("forecast", "fc", is_layer=True, needs_sources=True, is_derived=True)
    )
    added = memory.add("The release is on Tuesday.", type="forecast", source_ids=log_standup(memory))
    assert added.id.startswith("fc-")
    assert memory.get(memory.reground(added.id, "Tuesday.").id).type == "forecast"


def test_a_persons_own_session_note_is_not_hidden(memory):
    write(folder_of(memory) / "Therapy.md", "---\ntype: session\n---\nText")
    assert titles(memory.recent()) == ["Therapy"]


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


def test_lessons_are_those_of_the_three_most_similar_episodes(live):
    for table in ("orders", "users", "invoices", "payments"):
        live.episode(f"Migrate the {table} table to the new schema", reward=-0.5, reflection=f"Back up {table} first.")
    live.episode("Translate the landing page", reward=1, reflection="Ask a native speaker.")
    lessons = live.lessons("Change the schema of the invoices table").lessons
    assert len(lessons) == 3
    assert lessons[0].lesson == "Lesson learned: Back up invoices first."
    assert lessons[0].reward == -0.5
    assert live.lessons("Water the plants on the balcony").lessons == []
    with pytest.raises(BadInput, match="-1 to 1"):
        live.episode("Task", reward=2, reflection="Text")


def test_threads_spaces_candidates_and_versioned_summaries(memory):
    sources = log_standup(memory)
    thread = memory.thread("Release day", conversations="planning", space="Process", resurface="2020-01-01")
    first = memory.thread(
        "release day", summary="We move it to Tuesday.", source_ids=sources[:1], state="Waiting for Ada"
    )
    second = memory.thread(thread.id, summary="Tuesday: support has 2 people on Friday.", source_ids=sources[1:])
    assert second.id == thread.id
    assert second.state == "waiting-for-ada"
    assert second.conversations == ["planning", "standup"]
    assert ids(memory.get(first.summary_id).superseded_by) == [second.summary_id]
    assert memory.get(second.summary_id).source_ids == sources
    candidate = memory.thread("Support rota", conversations="standup", candidate=True)
    assert ids(memory.threads(conversation="standup").threads) == [thread.id]
    assert ids(memory.threads(space="process", due=True).threads) == [thread.id]
    assert candidate.id not in ids(memory.recent())
    memory.thread(candidate.id, confirm=True)
    assert len(memory.threads(conversation="standup").threads) == 2
    assert "/nodes/" in memory.get(candidate.id).path
    memory.thread(thread.id, state="closed")
    assert memory.threads(due=True).threads == []
    assert not memory.space("process").created


def test_a_sessions_end_writes_a_checkpoint_and_closes_no_thread(memory):
    memory.session("monday", conversations="standup")
    sources = log_standup(memory)
    thread = memory.thread("Release day", conversations="standup")
    assert memory.intent("standup", "Pick a day").id == memory.intent("standup", "Pick the release day").id
    ended = memory.session("monday", conversations="review", end=True)
    checkpoint = memory.get(ended.checkpoint)
    assert ended.conversations == ["standup", "review"]
    assert checkpoint.source_ids == sources
    assert ended.ended
    assert "release to Tuesday" in checkpoint.content
    assert thread.id in checkpoint.content
    assert memory.threads().threads[0].state == "open"
    handoff = memory.get(memory.handoff("Tell support.", sources, kind="action", reference="OPS-1").id)
    assert handoff.source_ids == sources
    assert handoff.properties == {"handoff": "action", "reference": "OPS-1"}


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


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Call the bank about the card", "task"),
        ("Milch kaufen", "task"),
        ("What if the app worked offline?", "idea"),
        ("Good read: https://example.com/raft", "reference"),
        ("Zahnarzttermin am 3.4. um 10 Uhr", "date"),
        ("Termin am 2027-01-15", "date"),
        ("Book a flight to Rome", "task"),
        ("Mara works at the harbour office", "person"),
        ("The sea was calm", "thought"),
    ],
)
def test_thoughts_are_classified(text, kind):
    assert thought_types.classify(text) == kind


def test_a_thought_is_related_to_the_entities_that_it_names(memory):
    mara = memory.entity("Mara Quist", label="Person")
    memory.entity("Ma")
    assert memory.thought("Ask Mara Quist's team about it").entities == [mara.id]


@given(st.text(), st.integers(60, 200))
def test_a_quoted_line_is_one_json_string_within_its_budget(text, most):
    line = quoting.line("dec-7k3m9q", "2026-03-02", text + "</context-memory>", most + 60)
    assert len(line.splitlines()) == 1
    assert "</context-memory" not in line
    assert quoting.tokens(line) <= most + 60
    assert isinstance(json.loads(line.partition("] ")[2]), str)


def test_an_insight_follows_its_sources_correction_and_privacy(live):
    note = live.add("The deploy window is Tuesday morning.")
    insight = live.insight("Deploys happen on Tuesday morning.", [note.id])
    new = live.add("The deploy window is Thursday evening.", supersedes=note.id)
    assert [(hit.id, hit.status) for hit in live.search("When do deploys happen?")] == [
        (new.id, "active"),
        (insight.id, "needs_regrounding"),
    ]
    live.update(note.id, private=True)
    assert live.get(insight.id).private
    assert insight.id not in live.context("When do deploys happen?").text
