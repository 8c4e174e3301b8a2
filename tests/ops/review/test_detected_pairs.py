"""The pairs that the daemon finds by meaning, in the inbox, in `cleanup` and over MCP."""

from support import ids
from support.inbox import only_item
from support.mcp_client import connected

EARLIER = "Deploys go through Capistrano."
LATER = "We switched from Capistrano to Kamal for deploys."


def test_a_changed_fact_is_listed_and_marked_until_it_is_dismissed(live):
    earlier = live.add(EARLIER, source_date="2024").id
    later = live.add(LATER).id
    item = only_item(live, "rival")
    assert item.ids == [earlier, later]
    assert [(finding.id, finding.other) for finding in live.cleanup().contradictions] == [(earlier, later)]
    assert live.get(earlier).rivals == [later]

    live.review_dismiss(item.id)
    assert live.review().items == []
    assert live.cleanup().contradictions == []
    assert live.get(earlier).rivals == []
    assert [hit.rivals for hit in live.search("How do we deploy?")] == [[], []]

    live.review_undo()
    assert live.get(earlier).rivals == [later]


def test_an_item_can_be_answered_right_after_its_note_was_edited_or_put_back(live):
    earlier = live.add(EARLIER, source_date="2024").id
    later = live.add(LATER).id
    item = only_item(live, "rival")
    live.update(later, add_tags="ops")
    for _ in range(2):
        live.review_accept(item.id)
        assert ids(live.search("How do we deploy?")) == [later]
        assert ids(live.search("How do we deploy?", as_of="2025-01-01")) == [earlier]
        live.review_undo()


def test_the_same_in_other_words_is_a_duplicate_and_another_environment_is_not(live):
    first = live.add("Invoices are sent out on the first day of each month.", source_date="2024").id
    second = live.add("We send the invoices at the start of every month, on the 1st.").id
    live.add("The staging database of the shop listens on port 5433.")
    live.add("The production database of the shop listens on port 5432.")
    assert [(item.kind, item.ids) for item in live.review().items] == [("duplicate", [first, second])]
    assert [{finding.id, finding.other} for finding in live.cleanup().duplicates] == [{first, second}]


def test_an_agent_is_told_of_a_rival_and_settles_it_with_one_call(live):
    earlier = live.add(EARLIER, source_date="2024").id
    live.index()
    with connected() as session:
        stored = session.call("memory_store", content=LATER)
        assert stored["rivals"] == [{"id": earlier, "title": EARLIER.rstrip(".")}]
        assert f'memory_update with id "{stored["id"]}" and supersedes' in stored["to_settle"]
        live.index()
        hits = session.call("memory_search", query="How do we deploy?")["hits"]
        assert [(hit["id"], hit.get("rivals")) for hit in hits] == [(stored["id"], None), (earlier, [stored["id"]])]
        assert session.call("memory_get", id=earlier)["rivals"] == [stored["id"]]
        session.call("memory_update", id=stored["id"], supersedes=earlier)
        assert session.call("memory_get", id=earlier)["status"] == "superseded"
        assert "to_settle" not in session.call("memory_store", content="Lunch is at noon.")
