"""Insights, lessons and other notes that rest on sources."""

import pytest
from support import cm, ids
from support.samples import log_standup

from cm_core import BadInput, Conflict, NotFound
from cm_core.model import vocab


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
