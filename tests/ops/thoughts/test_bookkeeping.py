"""The header keys that only keep records are not read as a note's text."""

from cm_core.ops import provider_access
from cm_core.search import documents
from cm_core.search.answers import lines
from cm_core.text import own_properties


def test_a_thought_is_only_its_text_to_the_index_to_ask_and_to_a_provider(live):
    text = "Frau Berger will das Angebot bis Freitag"
    note = live.get(live.thought(text).id)
    (hit,) = live.search("Angebot")
    assert {"typed_by", "said_at", "due"} <= set(note.properties)
    assert documents.analyse(1, note.path, note).texts == [text]
    assert [line.text for line in lines.of_note(hit, note)] == [text]
    with live._calling() as caller:
        (passage,) = provider_access.passages(caller, [hit], 1000)
    assert passage.text == f"(date, {note.date}, due {note.due})\n{text}"


def test_unrelated_thoughts_are_no_rivals(live):
    live.thought("Frau Berger will das Angebot bis Freitag")
    live.thought("Termin mit Jürgen Müller am Montag")
    live.thought("Henrike nach den Belegen fragen")
    live.index()
    assert live.thought("Ottilie anrufen").rivals == []
    live.index()
    assert live.review().items == []


def test_a_day_that_a_person_gives_a_note_is_still_read(memory):
    properties = {"due": "2031-03-04", "owner": "Ines"}
    note = memory.get(memory.add("Renew the lease", type="task", properties=properties).id)
    assert own_properties.of(note) == properties


def test_a_note_does_not_become_a_guess_by_a_merge(memory):
    kept = memory.add("The importer skips empty rows.").id
    merged = memory.merge(kept, memory.thought("Simplicity is harder than it looks").id)
    assert (memory.get(kept).properties, merged.warnings) == ({}, [])
