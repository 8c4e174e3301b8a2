"""Two machines answer the same items, and one of them may still run the first release."""

import shutil
from itertools import product

import pytest
from support import cm, first_release, holders_of, ids
from support.inbox import add_duplicates, add_rivals, block_daemon, note_files, only_item
from support.machines import sync_all

from cm_core import Conflict
from cm_core.model.notice_codes import Code
from cm_core.model.pair import Pair
from cm_core.ops.review import pairs


@pytest.fixture
def both(machines):
    for machine in machines:
        block_daemon(machine.root / "state")
    return machines


def answer(memory, item_id, verdict):
    if verdict == "dismissed":
        memory.review_dismiss(item_id)
    else:
        memory.review_accept(item_id, keep_earlier=verdict == "reversed")


def verdicts(machine):
    return [given.verdict for given in machine.memory.review_answers().answers]


@pytest.mark.parametrize(("first", "last"), list(product(["accepted", "reversed", "dismissed"], repeat=2)))
def test_of_two_answers_to_a_rival_the_later_counts_on_both_machines(both, first, last):
    a, b = both
    earlier, later = add_rivals(a.memory)
    sync_all(a, b)
    before = note_files(a.folder)
    item = only_item(a.memory, "rival")
    answer(a.memory, item.id, first)
    answer(b.memory, item.id, last)
    warnings = sync_all(a, b)
    assert {warning.code for warning in warnings} <= {Code.ANSWER_OVERRULED}
    current = {"accepted": {later}, "reversed": {earlier}, "dismissed": {earlier, later}}[last]
    for machine in both:
        assert verdicts(machine) == [last]
        assert set(ids(machine.memory.recent())) == current
        assert machine.memory.review().items == []
    a.memory.review_undo(item.id)
    assert sync_all(a, b) == []
    assert note_files(b.folder) == before
    assert ids(b.memory.review().items) == [item.id]


def test_both_accept_every_kind_and_both_undo_it(both, monkeypatch):
    a, b = both
    add_duplicates(a.memory)
    a.memory.thread("Move to Valkey", candidate=True)
    earlier = a.memory.add("Deploys go through Capistrano.", source_date="2024").id
    for machine in both:
        said = machine.memory.log("We ship with Kamal.", conversation="standup", id="1", at="2025-03-01").id
    monkeypatch.setattr(pairs, "open_pairs", lambda reader: [Pair("rival", earlier, said, 0.9)])
    sync_all(a, b)
    before = note_files(a.folder)
    items = a.memory.review().items
    assert len(items) == 3
    for machine in both:
        for item in items:
            machine.memory.review_accept(item.id)
    accepted = a.notes().keys()
    assert sync_all(a, b) == []
    assert b.notes().keys() == accepted
    for machine in both:
        for item in items:
            machine.memory.review_undo(item.id)
    assert sync_all(a, b) == []
    assert note_files(a.folder) == before


def test_an_undo_here_leaves_the_answer_that_was_given_there(both):
    a, b = both
    add_duplicates(a.memory)
    sync_all(a, b)
    item = only_item(a.memory, "duplicate")
    a.memory.review_accept(item.id)
    a.sync()
    b.memory.review_dismiss(item.id)
    a.memory.review_undo()
    assert sync_all(a, b) == []
    assert verdicts(a) == ["dismissed"]
    assert len(a.notes()) == 2


def test_a_persons_answer_overrules_an_agents_later_merge(both):
    a, b = both
    add_duplicates(a.memory)
    sync_all(a, b)
    before = a.notes()
    item = only_item(a.memory, "duplicate")
    a.memory.review_dismiss(item.id)
    b.agent.review_accept(item.id)
    assert [warning.code for warning in sync_all(a, b)] == [Code.ANSWER_OVERRULED]
    assert b.notes() == before


@pytest.mark.parametrize("obstacle", ["edit", "privacy"])
def test_an_answer_stands_if_undoing_it_would_lose_an_edit_or_publish_a_note(both, obstacle):
    a, b = both
    kept, _ = add_duplicates(a.memory, private=obstacle == "privacy")
    sync_all(a, b)
    item = only_item(a.memory, "duplicate")
    a.memory.review_accept(item.id)
    if obstacle == "edit":
        a.memory.update(kept, append="And before a release.")
    accepted = a.notes()
    b.memory.review_dismiss(item.id)
    assert [warning.code for warning in sync_all(a, b)] == [Code.ANSWER_OUTDATED]
    assert b.notes() == accepted
    assert verdicts(b) == ["accepted"]


def test_an_undo_does_not_bring_back_what_another_machine_has_forgotten(both):
    a, b = both
    _, later = add_rivals(a.memory, title="Zebra")
    a.memory.review_accept(only_item(a.memory, "rival").id)
    sync_all(a, b)
    b.memory.forget(later, yes=True)
    sync_all(b, a, yes=True)
    with pytest.raises(Conflict, match="forgotten"):
        a.memory.review_undo()
    assert holders_of("Zebra", a.root, b.root) == []


def test_the_first_release_goes_on_syncing_and_keeps_the_answers(both):
    a, b = both
    old = first_release.installed() | b.variables | {"CM_WORKSPACE": "project"}
    add_rivals(a.memory)
    add_duplicates(a.memory)
    rival, duplicate = a.memory.review().items
    a.memory.review_accept(rival.id)
    a.memory.review_dismiss(duplicate.id)
    a.sync()
    for text in ("Saved before the answers came.", "Saved before the undo came."):
        cm("add", text, env=old)
        synced = cm("sync", env=old)
        assert (synced["pushed"], synced["conflicts"], synced["warnings"]) == (True, [], [])
        assert cm("status", env=old)["problems"] == []
        assert b.git("status", "--porcelain") == ""
        assert a.sync().warnings == []
        assert note_files(a.folder) == note_files(b.folder)
        if len(verdicts(a)) == 2:
            a.memory.review_undo(rival.id)
            a.sync()
    assert verdicts(b) == ["dismissed"]


def test_a_guard_goes_when_its_rule_is_forgotten_elsewhere_though_the_note_is_not_here(both):
    a, b = both
    backup = a.memory.backup().path
    rule = a.memory.add("Never run zebractl here.", type="convention").id
    a.memory.guard(rule, commands=["zebractl"])
    sync_all(a, b)
    shutil.rmtree(a.folder)
    a.memory.restore_backup(backup)
    b.memory.forget(rule, yes=True)
    b.sync(yes=True)
    a.sync(remote=b.git("remote", "get-url", "origin").strip())
    assert holders_of("zebractl", a.root) == []
