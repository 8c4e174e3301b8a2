from pathlib import Path

import pytest
from support import contents, folder_of, holders_of, write
from support.inbox import only_item
from support.machines import sync_all

from cm_core import Memory

ABOUT_ANNA = [
    "Anna Berger leitet seit Mai den Einkauf.",
    "Frau Berger will das Angebot auf Papier.",
    "Annas Idee mit dem Newsletter gefällt mir.",
]


def add_all(memory, texts=ABOUT_ANNA, **options):
    return {memory.add(text, **options).id for text in texts}


def accept_anna(memory):
    return memory.review_accept(only_item(memory, "entity").id).notes[-1]


def linked(memory, entity_id):
    return {neighbor.id for neighbor in memory.neighbors(entity_id).neighbors}


def entity_items(memory):
    return [item for item in memory.review().items if item.kind == "entity"]


def test_a_recurring_name_becomes_an_entity_with_its_mentions_and_an_undo_takes_that_back(live):
    earlier = add_all(live)
    add_all(live, ["Zahnarzt anrufen", "Rechnung vom Zahnarzt bezahlen", "Der Zahnarzt hat im August zu."])
    item = only_item(live, "entity")
    assert set(item.ids) == earlier
    notes_before = contents(folder_of(live) / "nodes")

    entity = live.get(live.review_accept(item.id).notes[-1])
    assert (entity.title, entity.properties["label"]) == ("Anna Berger", "Person")
    assert set(entity.properties["aliases"]) == {"Anna", "Frau Berger"}
    assert linked(live, entity.id) == earlier
    assert notes_before.items() <= contents(folder_of(live) / "nodes").items()

    thought = live.thought("Anna nach dem Budget fragen")
    assert thought.entities == [entity.id]
    assert live.thought("Anna Schmidt macht bei uns ein Praktikum.").entities == []
    note = live.add("Laut A. Berger ist der Vertrag unterschrieben.")
    assert not [item for item in live.review().items if entity.id in item.ids]
    assert linked(live, entity.id) == earlier | {thought.id, note.id}

    live.review_undo(item.id)
    assert live.neighbors(thought.id).neighbors == []
    assert only_item(live, "entity").id == item.id


def test_an_entity_made_by_hand_gets_its_mentions_and_a_removed_link_stays_away(live):
    first = live.add("Postgres wird jeden Sonntag gesichert.").id
    write(folder_of(live) / "orders.md", "We keep the orders in PostgreSQL.")
    entity = live.entity("Postgres", label="Database").id
    live.index()
    (second,) = linked(live, entity) - {first}
    assert "mentions" in Path(live.export("mermaid").path).read_text()
    assert (folder_of(live) / "orders.md").read_text() == "We keep the orders in PostgreSQL."

    assert [step.relation for step in live.unrelate(first, None, entity).removed] == ["mentions"]
    live.update(first, append="Postgres braucht mehr Speicher.")
    live.update(second, content="We keep the orders on paper.")
    live.index()
    assert linked(live, entity) == set()


def test_a_dismissed_name_is_not_asked_again_when_it_gets_fuller(live):
    add_all(live, ["Jürgen hat den Grill.", "Mit Jürgen über das Dach reden", "Jürgen mag keinen Fisch."])
    live.review_dismiss(only_item(live, "entity").id)
    add_all(live, ["Jürgen Müller wohnt jetzt nebenan.", "Herr Mueller hat ein Paket für uns."])
    assert entity_items(live) == []


def test_private_text_gives_an_agent_no_name(live):
    add_all(live, private=True)
    add_all(live, [f"{text} <private>Tom Whitlock knows.</private>" for text in ("Sell it.", "Rent is due.", "Go.")])
    assert entity_items(Memory(agent=True)) == []
    assert live.get(accept_anna(live)).private


def test_a_hit_leads_to_the_other_notes_about_its_entity(live):
    live.add("Unser Vermieter heißt Jürgen Müller.")
    away = live.add("Herr Mueller ist bis Ende Mai in Kanada.").id
    live.entity("Jürgen Müller", label="Person")
    live.index()
    (hit,) = [hit for hit in live.search("Wo ist unser Vermieter?") if hit.id == away]
    assert "graph" in hit.channels


@pytest.mark.thorough
def test_forgetting_a_note_leaves_none_of_its_names(live):
    note = live.add("Quirin Zwetschkenbaum hat den Schlüssel.")
    live.add("Der Keller ist feucht.")
    live.index()
    live.forget(note.id, yes=True)
    live.index()
    assert holders_of("Zwetschkenbaum", live._caller.home.state / "catalogs") == []


@pytest.mark.thorough
def test_two_machines_that_accept_one_name_get_one_entity(machines):
    for machine in machines:
        # For root, Postgres runs under another account.
        machine.root.chmod(0o711)
    add_all(machines[0].memory)
    sync_all(*machines)
    (entity,) = {accept_anna(machine.memory) for machine in machines}
    sync_all(*machines)
    for machine in machines:
        machine.memory.index()
        assert len(linked(machine.memory, entity)) == 3
        assert entity_items(machine.memory) == []
