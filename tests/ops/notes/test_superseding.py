"""A newer note takes the place of an older one, which stays true for its time."""

from datetime import date, timedelta

import pytest
from support import folder_of, git, ids

from cm_core import BadInput, Conflict, Memory


@pytest.fixture
def chain(live):
    live.add("Lunch is at noon.", valid_from="2020")
    first = live.add("Sessions are cached in Memcached.", type="decision", tags="cache", valid_from="2023-01-10")
    second = live.add("Sessions are cached in Redis.", supersedes=first.id, valid_from="2.3.2024")
    third = live.add("We moved to Valkey.", supersedes=second.id, valid_from="March 2, 2025")
    return first.id, second.id, third.id


def among(chain, hits):
    return [chain.index(hit.id) for hit in hits if hit.id in chain]


def test_superseding_marks_closes_and_relates_in_one_commit(live, chain):
    old = live.get(chain[1])
    new = live.get(chain[2])
    assert old.status == "superseded"
    assert old.valid_until == "2025-03-01"
    assert ids(old.superseded_by) == [new.id]
    assert new.type == "decision"
    assert new.tags == ["cache"]
    assert len(git(folder_of(live), "show", "--name-only", "--format=").split()) == 3


def test_a_chain_answers_for_today_and_for_each_earlier_day(live, chain):
    days = {
        "2023-01-09": [],
        "2023-01-10": [0],
        "2024-03-01": [0],
        "2024-03-02": [1],
        "2025-03-01": [1],
        "2025-03-02": [2],
    }
    for query in ("Where are sessions cached?", "Memcached", "Valkey"):
        assert {day: among(chain, live.search(query, as_of=day)) for day in days} == days
        assert among(chain, live.search(query)) == [2]


def test_a_query_for_the_old_fact_returns_the_successor_and_says_so(live, chain):
    results = live.search("Memcached")
    assert results[0].id == chain[2]
    assert results[0].instead_of == chain[0]
    assert results[0].snippet == "We moved to Valkey."
    assert chain[0] in results.warnings[0]
    assert "superseded" in results.warnings[0]
    assert live.search("Memcached", all=True)[0].id == chain[0]
    assert live.search("Memcached", all=True)[0].status == "superseded"


@pytest.mark.small_models
def test_the_successor_also_comes_without_postgres(place, monkeypatch):
    monkeypatch.setenv("CM_POSTGRES_BIN", "/nonexistent")
    memory = Memory("project")
    new = memory.add("We use Valkey", supersedes=memory.add("We use Redis").id)
    assert ids(memory.search("Redis")) == [new.id]


def test_deleting_the_middle_keeps_the_chain(live, chain):
    live.delete(chain[1])
    assert live.search("Memcached")[0].id == chain[2]


def test_outdated_and_expired_notes_come_only_with_all_and_are_marked(live):
    expired = live.add("The old badge opens door one", valid_until="2020")
    outdated = live.add("The badge opens door two")
    live.update(outdated.id, status="outdated")
    assert ids(live.search("badge")) == []
    assert ids(live.recent()) == []
    assert {hit.id: hit.status for hit in live.search("badge", all=True)} == {
        expired.id: "expired",
        outdated.id: "outdated",
    }
    assert live.get(expired.id).status == "expired"


def test_a_change_that_lies_ahead_leaves_the_old_note_current(live):
    old = live.add("The office is in Bonn.")
    tomorrow = date.today() + timedelta(1)
    new = live.add("The office is in Kiel.", supersedes=old.id, valid_from=tomorrow)
    assert {hit.id: hit.status for hit in live.search("office")} == {old.id: "active", new.id: "upcoming"}
    assert ids(live.search("office", as_of=tomorrow)) == [new.id]


def test_forks_and_cycles_are_refused_and_a_retry_is_harmless(memory):
    old = memory.add("Old")
    new = memory.add("New", supersedes=old.id)
    assert not memory.add("New", supersedes=old.id).created
    with pytest.raises(Conflict, match=new.id):
        memory.add("Other", supersedes=old.id)
    with pytest.raises(BadInput, match="each other"):
        memory.relate(old.id, "supersedes", new.id)
    back = memory.add("Old", supersedes=new.id)
    assert back.created
    assert ids(memory.recent()) == [back.id]


def test_relate_supersedes_too_and_unrelate_takes_it_back(memory):
    old = memory.add("Old")
    new = memory.add("New")
    memory.relate(old.id, "superseded_by", new.id)
    assert ids(memory.recent()) == [new.id]
    memory.unrelate(new.id, "supersedes", old.id)
    assert memory.get(old.id).status == "active"


def test_moving_a_successors_first_day_moves_the_end_before_it(memory):
    old = memory.add("Old", valid_from="2024")
    new = memory.add("New", supersedes=old.id, valid_from="2025")
    for first, last in (("2025-09-01", "2025-08-31"), ("2024-06-01", "2024-05-31")):
        memory.update(new.id, valid_from=first)
        assert memory.get(old.id).valid_until == last


def test_a_note_that_had_ended_stays_ended(memory):
    outdated = memory.add("Outdated").id
    expired = memory.add("Expired", valid_until="2024-02-01").id
    memory.update(outdated, status="outdated")
    later = memory.add("Later", supersedes=outdated, valid_from="2999").id
    memory.relate(later, "supersedes", expired)
    memory.unrelate(later, "supersedes", expired)
    assert [memory.get(note_id).status for note_id in (outdated, expired)] == ["superseded", "expired"]
