"""A later note comes before the earlier one that it may replace, although nobody has said `supersedes`."""

from pathlib import Path

import pytest
from support import cm, eventually, ids, run
from support.inbox import block_daemon

from cm_core import Memory

EARLIER = "Deploys go through Capistrano."
LATER = "We switched to Kamal for shipping."
QUESTION = "How do deploys go?"
OTHER_NOTES = [
    "The office coffee machine is descaled on Fridays.",
    "Invoices are numbered by year.",
    "Die Tests laufen nachts um drei.",
]


def add_pair(memory, earlier=EARLIER, later=LATER, **options_of_later):
    """Returns the id of the earlier note, and what the save of the later one said."""
    for text in OTHER_NOTES:
        memory.add(text)
    earlier_id = memory.add(earlier, source_date="2025-02-01").id
    added = memory.add(later, **{"source_date": "2026-04-01"} | options_of_later)
    return earlier_id, added


def rivals_in(hits):
    return {hit.id: hit.rivals for hit in hits if hit.rivals}


@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        (EARLIER, LATER, QUESTION),
        (EARLIER, LATER, "Capistrano"),
        ("Das Daily ist um 9:30 Uhr.", "Das Daily findet um 11 Uhr statt.", "Wann ist das Daily um 9:30?"),
        ("Sessions are stored in Redis.", "Die Sessions liegen jetzt in Postgres.", "Where are sessions stored?"),
    ],
)
def test_the_save_names_the_earlier_note_and_a_search_puts_the_later_first(live, earlier, later, question):
    earlier_id, added = add_pair(live, earlier, later)
    assert [rival.id for rival in added.rivals] == [earlier_id]
    hits = live.search(question)
    assert ids(hits)[:2] == [added.id, earlier_id]
    assert rivals_in(hits) == {earlier_id: [added.id]}
    assert hits[0].score >= hits[1].score
    assert ids(live.search(question, limit=1)) == [added.id]
    assert ids(live.search(question, deep=True))[:2] == [added.id, earlier_id]
    assert live.get(earlier_id).rivals == [added.id]
    assert live.get(earlier_id).status == "active"


@pytest.mark.parametrize(
    ("earlier", "later", "question"),
    [
        ("The billing service listens on port 8081.", "The search service listens on port 8084.", "billing port"),
        ("Staging runs two replicas of the API.", "Production now runs six replicas of the API.", "staging replicas"),
        ("Die CI prüft den Code mit ruff.", "Die CI prüft außerdem die Lizenzen.", "Womit prüft die CI den Code?"),
    ],
)
def test_a_fact_that_only_looks_alike_keeps_its_place(live, earlier, later, question):
    earlier_id, _ = add_pair(live, earlier, later)
    hits = live.search(question)
    assert hits[0].id == earlier_id
    assert rivals_in(hits) == {}
    assert [item for item in live.review().items if item.kind == "rival"] == []


def test_titles_tell_two_subjects_apart_and_do_not_hide_a_change(live):
    live.add("It listens on port 8081, behind the proxy.", title="Billing service")
    assert live.add("It listens on port 8084, behind the proxy.", title="Search service").rivals == []
    earlier_id = live.add(EARLIER, title="How we deploy").id
    assert [rival.id for rival in live.add(LATER, title="Kamal for deployments").rivals] == [earlier_id]


def test_a_title_does_not_hide_a_new_value(live):
    earlier_id = live.add("Backups are kept for 30 days.", title="Backup retention").id
    later = live.add("Backups are kept for 90 days.", title="Longer backup retention")
    assert live.get(earlier_id).rivals == [later.id]


def test_the_commands_say_how_to_settle_it_and_mark_both(live):
    earlier_id = live.add(EARLIER, source_date="2025-02-01").id
    live.index()
    saved = run("add", LATER).stdout
    later_id = live.get(earlier_id).rivals[0]
    assert f"cm update {later_id} --supersedes {earlier_id}" in saved
    found = run("search", QUESTION).stdout
    assert found.index(f"May replace {earlier_id}") < found.index(f"May be replaced by {later_id}")
    cm("update", later_id, "--supersedes", earlier_id)
    assert ids(live.search(QUESTION)) == [later_id]


def test_a_day_in_the_past_gets_what_held_then(live):
    earlier_id, added = add_pair(live)
    for filters in ({"as_of": "2025-12-31"}, {"until": "2025-12-31"}):
        hits = live.search(QUESTION, **filters)
        assert hits[0].id == earlier_id
        assert added.id not in ids(hits)
        assert rivals_in(hits) == {}
    assert ids(live.search(QUESTION, as_of="2026-04-02"))[:2] == [added.id, earlier_id]


def test_what_begins_in_the_future_is_no_rival_yet(live):
    earlier_id, _ = add_pair(live, source_date=None, valid_from="2090-01-01")
    assert rivals_in(live.search(QUESTION)) == {}
    assert live.get(earlier_id).rivals == []


def test_a_filter_holds_and_the_hit_still_names_its_rival(live):
    earlier_id = live.add(EARLIER, tags="release", source_date="2025-02-01").id
    later_id = live.add(LATER).id
    hits = live.search(QUESTION, tag="release")
    assert ids(hits) == [earlier_id]
    assert hits[0].rivals == [later_id]


def test_a_note_that_is_dated_back_is_the_earlier_one(live):
    later_id = live.add(LATER).id
    live.index()
    added = live.add(EARLIER, source_date="2020-01-01")
    assert added.rivals == []
    assert ids(live.search(QUESTION)) == [later_id, added.id]


def test_of_two_notes_from_one_second_git_knows_the_later(live):
    first = live.add("Backups are kept for 30 days.")
    second = live.add("Backups are kept for 90 days.")
    for added in (second, first):
        file = Path(added.path)
        lines = [line for line in file.read_text().splitlines(keepends=True) if not line.startswith("created:")]
        file.write_text("".join([lines[0], f"created: {live.get(first.id).created}\n", *lines[1:]]))
    live.index(rebuild=True)
    assert live.get(first.id).rivals == [second.id]
    assert live.get(second.id).rivals == []


def test_a_chain_of_changes_comes_latest_first(live):
    texts = {"2024": "The API timeout is 10 seconds.", "2025": "The API timeout is 20 seconds."}
    texts["2026"] = "We raised the API timeout to 45 seconds."
    oldest_first = [live.add(text, source_date=year).id for year, text in texts.items()]
    assert ids(live.search("API timeout 10 seconds")) == oldest_first[::-1]


def test_the_successor_of_a_rival_takes_its_place(live):
    earlier_id, added = add_pair(live)
    live.index()
    successor_id = live.add("Nomad it is, since May.", supersedes=added.id).id
    assert ids(live.search("Capistrano"))[:2] == [successor_id, earlier_id]
    assert live.get(earlier_id).rivals == [successor_id]


def test_a_pair_follows_edits_deletions_and_answers(live):
    earlier_id, added = add_pair(live)
    live.update(earlier_id, add_tags="release")
    assert rivals_in(live.search(QUESTION)) == {earlier_id: [added.id]}
    live.update(added.id, content="The parking garage closes at eight.")
    assert rivals_in(live.search(QUESTION)) == {}
    live.update(added.id, content=LATER)
    assert rivals_in(live.search(QUESTION)) == {earlier_id: [added.id]}
    live.delete(added.id)
    assert rivals_in(live.search(QUESTION)) == {}
    live.restore(added.id)
    (item,) = [item for item in live.review().items if item.kind == "rival"]
    live.review_dismiss(item.id)
    assert rivals_in(live.search(QUESTION)) == {}
    assert live.get(earlier_id).rivals == []


def test_an_agent_learns_nothing_of_a_private_rival(live):
    agent = Memory(agent=True)
    earlier_id, added = add_pair(live, private=True)
    assert rivals_in(live.search(QUESTION)) == {earlier_id: [added.id]}
    hits = agent.search(QUESTION)
    assert hits[0].id == earlier_id
    assert rivals_in(hits) == {}
    assert agent.get(earlier_id).rivals == []
    assert added.id not in [rival.id for rival in agent.add("Shipping has moved from Kamal to Nomad.").rivals]


def test_text_in_private_tags_makes_no_rival(live):
    earlier_id, added = add_pair(live, later=f"Lunch is at noon. <private>{LATER}</private>")
    live.index()
    assert added.rivals == []
    assert Memory(agent=True).get(earlier_id).rivals == []


def test_a_long_note_brings_its_rival_only_where_that_is_what_was_asked(live):
    paragraphs = [
        "Visitors sign in at the front desk, get a badge, and are picked up there by whoever has invited them. " * 2,
        "Lunch is delivered at noon on every working day, and whoever wants some has to order it before ten. " * 2,
        "The plants on the balcony are watered by the office manager, who also looks after the lost property. " * 2,
        "Backups are kept for 30 days.",
    ]
    handbook_id = live.add("\n\n".join(paragraphs), title="Handbook", source_date="2025").id
    later_id = live.add("Backups are now kept for 90 days.").id
    assert ids(live.search("Are backups kept for 30 days?")) == [later_id, handbook_id]
    hits = live.search("Where do visitors sign in?")
    assert hits[0].id == handbook_id
    assert rivals_in(hits) == {}


def test_the_briefing_and_the_context_give_the_later_first(live):
    earlier_id = live.add(EARLIER, relevance="critical", source_date="2025-02-01").id
    later_id = live.add(LATER, source_date="2026-04-01").id
    live.index()
    briefing, _ = live._briefing("session", is_new=True)
    for text in (briefing, live.context(QUESTION).text):
        later_line, earlier_line = [line for line in text.splitlines() if line.startswith("- [")]
        assert later_line.startswith(f"- [{later_id}, 2026-04-01]")
        assert f"may replace {earlier_id}" in later_line
        assert earlier_line.startswith(f"- [{earlier_id}, 2025-02-01]")
        assert f"may be replaced by {later_id}" in earlier_line


def test_no_budget_leaves_the_earlier_note_alone(live):
    earlier_id, added = add_pair(live)
    shown = [[item.id for item in live.context(QUESTION, budget=budget).items] for budget in range(40, 200, 10)]
    assert [added.id, earlier_id] in shown
    assert [earlier_id] not in shown


def test_a_prompt_gets_the_later_note_also_if_the_earlier_has_arrived_before(live):
    agent = Memory(agent=True)
    prompt = "Do our deploys go through Capistrano?"
    earlier_id = live.add(EARLIER).id
    live.index()
    assert earlier_id in agent._recall_for_prompt("first", prompt, 30)
    later_id = live.add(LATER).id
    assert f"- [{later_id}," in agent._recall_for_prompt("first", prompt, 30)
    assert agent._recall_for_prompt("first", prompt, 30) == ""
    both = agent._recall_for_prompt("second", prompt, 30)
    assert both.index(f"- [{later_id},") < both.index(f"- [{earlier_id},")


def test_notes_written_by_hand_are_compared_in_the_background(live):
    folder = Path(live.add(OTHER_NOTES[0]).path).parent
    (folder / "old.md").write_text(f"---\nid: old\ncreated: 2025-01-01\n---\n{EARLIER}\n")
    (folder / "new.md").write_text(f"---\nid: new\ncreated: 2026-01-01\n---\n{LATER}\n")
    eventually(lambda: live.get("old").rivals == ["new"])


def test_the_same_fact_in_other_words_is_a_duplicate(live):
    earlier_id, added = add_pair(live, "All timestamps are stored in UTC.", "Zeitstempel speichern wir immer in UTC.")
    assert [(item.kind, set(item.ids)) for item in live.review().items if len(item.ids) == 2] == [
        ("duplicate", {earlier_id, added.id})
    ]
    assert [{finding.id, finding.other} for finding in live.cleanup().duplicates] == [{earlier_id, added.id}]


def test_without_the_daemon_a_save_names_rivals_by_their_wording(memory, place):
    block_daemon(place.state)
    earlier_id = memory.add("The request timeout of the gateway is 30 seconds.").id
    added = memory.add("The request timeout of the gateway is 60 seconds.")
    assert [rival.id for rival in added.rivals] == [earlier_id]
    assert memory.add(LATER).rivals == []
