"""What the inbox lists, and what accepting, dismissing and undoing do."""

import json
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from support import KEY, cm, folder_of, git, ids, run, write
from support.inbox import add_duplicates, add_rivals, block_daemon, note_files, only_item, write_old_note

from cm_core import BadInput, Conflict, Memory, NotFound
from cm_core.config.home import Home
from cm_core.model.notice_codes import Code
from cm_core.model.pair import Pair
from cm_core.ops.caller import Caller
from cm_core.ops.review import answering, pairs
from cm_core.ops.review.summary import briefing_line
from cm_core.store import answers
from cm_core.store.change import changing


@pytest.fixture(autouse=True)
def no_daemon(place):
    block_daemon(place.state)


@pytest.fixture
def agent(memory):
    return Memory("project", agent=True)


@pytest.fixture
def caller(memory):
    return Caller.of_task(Home.find(), "project", "test")


def fill(memory):
    write_old_note(memory)
    memory.thread("Move to Valkey", candidate=True)
    _, merged = add_duplicates(memory)
    child = memory.add("A child of the later one", parent=merged)
    memory.relate(child.id, "fixes", merged)
    add_rivals(memory)


def valid_on(memory, day):
    return ids(memory.search("request timeout of the gateway", as_of=day, kind="note"))


def codes(result):
    return [warning.code for warning in result.warnings]


def test_without_the_daemon_it_lists_what_is_known_with_the_most_useful_first(memory):
    fill(memory)
    inbox = cm("review", "-w", "project")
    assert [item["kind"] for item in inbox["items"]] == ["rival", "duplicate", "thread", "stale"]
    assert inbox["warning_codes"] == ["not_compared_by_meaning"]
    assert inbox["items"][0]["text"] == (
        '"The request timeout of the gateway is 60 seconds." (2025-03-01) may replace '
        '"The request timeout of the gateway is 30 seconds." (2024-01-10)'
    )
    listing = run("review", "-w", "project").stdout
    assert all(item["id"] in listing for item in inbox["items"])


def test_an_empty_inbox_and_a_wrong_id_create_no_workspace(memory, place):
    assert memory.review().items == []
    assert memory.review_answers().answers == []
    for operation in (memory.review_accept, memory.review_dismiss, memory.review_undo):
        with pytest.raises(NotFound):
            operation("../rival-\0")
    assert not (place.home / "project").exists()


def test_an_accepted_rival_ends_the_earlier_on_the_day_before_the_later(memory):
    earlier, later = add_rivals(memory)
    item = only_item(memory, "rival")
    assert item.ids == [earlier, later]
    assert cm("review", "accept", item.id, "-w", "project")["id"] == item.id
    assert ids(memory.get(earlier).superseded_by) == [later]
    assert valid_on(memory, "2025-02-28") == [earlier]
    assert valid_on(memory, "2025-03-01") == [later]
    assert memory.review().items == []


def test_a_later_note_that_states_no_day_begins_on_the_day_it_was_saved(memory):
    for name, seconds, day in (("thirty", 30, "2024-01-10"), ("sixty", 60, "2025-03-01")):
        text = f"---\nid: {name}\ncreated: {day}T12:00:00Z\n---\nThe request timeout of the gateway is {seconds} s."
        write(folder_of(memory) / f"{name}.md", text)
    memory.review_accept(only_item(memory, "rival").id)
    assert valid_on(memory, "2025-02-28") == ["thirty"]
    assert valid_on(memory, "2025-03-02") == ["sixty"]


def test_if_the_earlier_is_right_the_later_was_never_true(memory):
    earlier, later = add_rivals(memory)
    answer = cm("review", "accept", only_item(memory, "rival").id, "--keep-earlier", "-w", "project")
    assert answer["verdict"] == "reversed"
    assert ids(memory.get(later).superseded_by) == [earlier]
    assert valid_on(memory, "2023-01-01") == []
    for day in ("2024-06-01", "2025-03-01", "today"):
        assert valid_on(memory, day) == [earlier]


def test_only_a_rival_can_be_reversed(memory):
    add_duplicates(memory)
    with pytest.raises(BadInput, match="no rival"):
        memory.review_accept(only_item(memory, "duplicate").id, keep_earlier=True)


def test_a_rival_that_was_only_said_becomes_a_note_with_its_source(memory, monkeypatch):
    earlier = memory.add("Deploys go through Capistrano.", source_date="2024", type="workflow", tags="ops").id
    chatter = "The weather was fine and the lunch was long. " * 20
    text = f"{chatter}Deploys now go through Kamal. It is quicker. {chatter}"
    said = memory.log(text, conversation="standup", speaker="user", at="2025-03-01T12:00:00Z").id
    monkeypatch.setattr(pairs, "open_pairs", lambda reader: [Pair("rival", earlier, said, 0.9)])
    before = note_files(folder_of(memory))
    item = only_item(memory, "rival")
    assert item.ids == [earlier, said]
    note = memory.get(memory.review_accept(item.id).notes[-1])
    assert note.content == "Deploys now go through Kamal. It is quicker."
    assert (note.type, note.tags, note.source_ids, note.date) == ("workflow", ["ops"], [said], "2025-03-01")
    assert memory.get(earlier).valid_until == "2025-02-28"
    assert "standup" not in str([file.read_text() for file in folder_of(memory).glob("answers/*.json")])
    memory.review_undo()
    assert note_files(folder_of(memory)) == before

    made = memory.review_accept(item.id).notes[-1]
    memory.add("Kamal needs Docker.", parent=made)
    with pytest.raises(Conflict, match=f"other notes have come to refer to {made}"):
        memory.review_undo()


def test_a_rule_that_was_said_twice_is_answered_and_undone_as_one(memory):
    old = memory.add("Always use pip to install packages.", type="convention", source_date="2024").id
    said = []
    for day in ("2025-03-01", "2025-04-01"):
        said.append(memory.log("From now on always use uv, never pip.", conversation=day, at=f"{day}T12:00Z").id)
    before = note_files(folder_of(memory))
    item = only_item(memory, "rule")
    assert item.ids == [said[1], said[0], old]
    assert "said 2 times, reverses" in item.text
    note = memory.get(memory.review_accept(item.id).notes[-1])
    assert (note.type, set(note.source_ids)) == ("convention", set(said))
    assert ids(memory.get(old).superseded_by) == [note.id]
    assert ids(memory.review_answers().answers) == [item.id]
    memory.review_undo()
    assert note_files(folder_of(memory)) == before

    memory.review_dismiss(item.id)
    memory.forget(said[0], yes=True)
    assert memory.review().items == []


def test_accepting_merges_starts_a_thread_and_marks_as_outdated(memory):
    fill(memory)
    duplicate, thread, stale = memory.review().items[1:]
    for item in (duplicate, thread, stale):
        memory.review_accept(item.id)
    kept = memory.get(duplicate.ids[0])
    assert "Run the linter" in kept.content
    assert "Please run the linter" in kept.content
    assert kept.tags == ["git", "lint"]
    assert [other.relation for other in kept.relations if other.relation == "fixed_by"]
    assert ids(memory.threads().threads) == thread.ids
    assert memory.get(stale.ids[0]).status == "outdated"


@pytest.mark.parametrize("verdict", ["accept", "dismiss"])
def test_every_answer_is_undone_byte_for_byte_and_the_last_first(memory, verdict):
    fill(memory)
    folder = folder_of(memory)
    items = memory.review().items
    states = []
    for item in items:
        states.append(note_files(folder))
        getattr(memory, f"review_{verdict}")(item.id)
    assert memory.review().items == []
    for item in reversed(items):
        assert memory.review_undo().id == item.id
        assert note_files(folder) == states.pop()
    assert memory.review().items == items
    assert git(folder, "status", "--porcelain") == ""
    with pytest.raises(NotFound, match="no answer"):
        memory.review_undo()


def test_a_merge_in_an_attached_vault_is_undone_too(memory, place):
    vault = place.folder / "vault"
    write(vault / "Lint.md", "Run the linter before every single commit to main.\r\n")
    write(vault / "Inbox/Lint again.md", "Please run the linter before every single commit to main.")
    memory.init(path=vault)
    before = note_files(vault)
    memory.review_accept(only_item(memory, "duplicate").id)
    assert len(note_files(vault)) == 1
    memory.review_undo()
    assert note_files(vault) == before


def test_answers_and_their_commits_hold_no_text(memory):
    fill(memory)
    folder = folder_of(memory)
    start = git(folder, "rev-parse", "HEAD").strip()
    for item in memory.review().items:
        memory.review_accept(item.id)
    stored = git(folder, "log", "--format=%B", f"{start}..") + git(folder, "log", "--format=", "-p", "--", "answers")
    assert stored.count('"by": "person"') == 4
    for word in ("gateway", "linter", "valkey", "child", "fax.md", "hall"):
        assert word not in stored.lower()


def test_a_dismissed_item_leaves_the_inbox_and_cleanup(memory):
    fill(memory)
    listed = memory.cleanup()
    assert [len(listed.contradictions), len(listed.duplicates), len(listed.stale)] == [1, 1, 1]
    for item in memory.review().items:
        assert cm("review", "dismiss", item.id, "-w", "project")["id"] == item.id
        if item.kind != "stale":
            memory.update(item.ids[0], add_tags="edited")
    assert memory.review().items == []
    assert memory.threads(candidates=True).threads == []
    listed = memory.cleanup(auto_mark=True)
    assert listed.contradictions + listed.duplicates + listed.stale + listed.marked == []


def test_a_dismissed_stale_note_comes_back_after_another_period(memory, monkeypatch):
    write_old_note(memory)
    item = only_item(memory, "stale")
    memory.review_dismiss(item.id)
    for days, expected in ((89, []), (90, [item.id])):
        monkeypatch.setattr(Caller, "today", (date.today() + timedelta(days)).isoformat())
        assert ids(memory.review().items) == expected
    memory.review_accept(item.id)
    assert [answer.verdict for answer in memory.review_answers().answers] == ["accepted"]


def test_the_same_answer_can_be_given_again_and_another_cannot(memory):
    add_rivals(memory)
    item = only_item(memory, "rival")
    memory.review_accept(item.id)
    assert codes(memory.review_accept(item.id)) == [Code.ANSWERED_BEFORE]
    with pytest.raises(Conflict, match="cm review undo"):
        memory.review_dismiss(item.id)


@pytest.mark.parametrize("happened", ["rewritten", "deleted", "forgotten", "superseded", "appended"])
def test_accepting_does_nothing_if_a_note_has_changed_or_gone(memory, happened):
    _, later = add_rivals(memory)
    item = only_item(memory, "rival")
    if happened == "rewritten":
        memory.update(later, content="Lunch is at noon.")
    elif happened == "deleted":
        Path(memory.get(later).path).unlink()
    elif happened == "forgotten":
        memory.forget(later, yes=True)
    elif happened == "superseded":
        memory.add("There is no gateway any more.", supersedes=later)
    else:
        memory.update(later, append="In staging.")
    before = note_files(folder_of(memory))
    with pytest.raises(Conflict if happened == "appended" else NotFound):
        memory.review_accept(item.id, if_revision=item.revision)
    assert note_files(folder_of(memory)) == before


@pytest.mark.parametrize(
    ("happened", "reason"),
    [("edited", "has been changed since"), ("renamed", "renamed"), ("restored", "since"), ("forgotten", "forgotten")],
)
def test_undo_refuses_to_harm_what_has_happened_since(memory, happened, reason):
    kept, merged = add_duplicates(memory)
    memory.review_accept(only_item(memory, "duplicate").id)
    file = Path(memory.get(kept).path)
    if happened == "edited":
        write(file, file.read_text() + "And before a release.\n")
    elif happened == "renamed":
        file.rename(file.with_name("Linting.md"))
    elif happened == "restored":
        memory.restore(merged)
    else:
        memory.forget(merged, yes=True)
    before = note_files(folder_of(memory))
    with pytest.raises(Conflict, match=f"cannot be undone, because .*{reason}"):
        memory.review_undo()
    assert note_files(folder_of(memory)) == before


def test_what_could_not_be_undone_is_not_accepted(memory):
    file = write_old_note(memory, text=f"The key is {KEY}\n")
    with pytest.raises(Conflict, match="could not be undone"):
        memory.review_accept(only_item(memory, "stale").id)
    assert file.read_text() == f"The key is {KEY}\n"


def test_an_agent_neither_sees_nor_answers_nor_undoes_what_is_private(memory, agent, caller):
    add_rivals(memory, private=True)
    add_duplicates(memory, private=True)
    write_old_note(memory, text="---\nprivate: true\n---\nThe safe is behind the painting.")
    memory.update(memory.thread("Leaving the firm", candidate=True).id, private=True)
    items = memory.review().items
    assert len(items) == 4
    assert agent.review().items == []
    assert briefing_line(caller) is None
    for item in items:
        for operation in (agent.review_accept, agent.review_dismiss):
            with pytest.raises(NotFound, match="no open item"):
                operation(item.id)
        memory.review_dismiss(item.id)
        for operation in (agent.review_dismiss, agent.review_undo):
            with pytest.raises(NotFound):
                operation(item.id)
    assert agent.review_answers().answers == []


def test_private_spans_stay_hidden_in_the_inbox_and_after_a_merge(memory, agent):
    kept, merged = add_duplicates(memory)
    memory.update(merged, append="<private>Zebra</private>")
    item = only_item(agent, "duplicate")
    assert "Zebra" not in repr(item)
    agent.review_accept(item.id)
    assert "Zebra" in memory.get(kept).content
    assert "Zebra" not in repr(agent.get(kept))


@pytest.mark.parametrize("add_pair", [add_rivals, add_duplicates])
@pytest.mark.parametrize("private_one", [0, 1])
def test_a_person_is_told_before_and_after_a_public_note_is_hidden(memory, agent, add_pair, private_one):
    pair = add_pair(memory)
    memory.update(pair[private_one], private=True)
    (item,) = memory.review().items
    assert "agents will get neither" in item.text
    assert "private" in memory.review_accept(item.id).warnings[0]
    assert agent.recent().hits == []
    was_made_private = (add_pair, private_one) in ((add_rivals, 0), (add_duplicates, 1))
    assert (Code.PUBLIC_AGAIN in codes(memory.review_undo())) is was_made_private
    assert ids(agent.recent()) == [pair[1 - private_one]]


def test_an_answer_says_who_gave_it_and_an_agent_cannot_undo_a_persons(memory, agent, caller):
    fill(memory)
    rival, duplicate, thread, _ = memory.review().items
    memory.review_dismiss(thread.id)
    agent.review_accept(duplicate.id)
    with changing(caller.workspace(), "test") as change:
        answering.answer_in(caller, change, rival.id, answers.ACCEPTED, model="haiku")
    assert [answer.by for answer in memory.review_answers().answers] == ["model:haiku", "agent", "person"]
    with pytest.raises(Conflict, match="only they can undo"):
        agent.review_undo(thread.id)
    assert memory.review_undo().id == thread.id
    assert agent.review_undo().id == duplicate.id
    assert memory.review_undo(rival.id).by == "model:haiku"


@pytest.mark.parametrize("damage", ["", "[]", '{"by": 1, "at": "", "notes": [], "changed": []}', "<<<<<<< HEAD"])
def test_a_damaged_answer_still_counts_is_reported_and_can_be_dropped(memory, damage):
    add_rivals(memory)
    item = only_item(memory, "rival")
    memory.review_dismiss(item.id)
    assert memory.status().problems == []
    score = memory.validate().score
    (file,) = folder_of(memory).glob("answers/*.json")
    write(file, damage)
    assert memory.review().items == []
    assert f"cm review undo {item.id}" in memory.status().problems[0].message
    assert memory.validate().score < score
    memory.review_undo(item.id)
    assert memory.review().items == [item]


def test_other_files_in_a_folder_called_answers_are_left_alone(memory):
    folder = folder_of(memory)
    write(folder / "answers/exam.json", json.dumps({"1": "b"}))
    write(folder / "answers/Exam.md", "The first answer is b.")
    assert memory.review_answers().answers == []
    assert git(folder_of(memory), "ls-files", "answers") == "answers/Exam.md\n"


def test_the_list_of_answers_follows_a_change_of_the_folder(memory, caller, monkeypatch):
    fill(memory)
    first, second = memory.review().items[:2]
    memory.review_dismiss(first.id)
    # As if the folder had always been quiet for long enough to be cached.
    monkeypatch.setattr(answers, "_SETTLING_SECONDS", -1)
    workspace = caller.workspace()
    assert answers.answered(workspace) is answers.answered(workspace)
    memory.review_dismiss(second.id)
    assert answers.answered(workspace).keys() == {first.id, second.id}
    memory.review_undo(first.id)
    assert answers.answered(workspace).keys() == {second.id}


def test_a_backup_has_the_answers_and_what_their_undo_needs(memory, place):
    add_duplicates(memory)
    before = note_files(folder_of(memory))
    item = only_item(memory, "duplicate")
    memory.review_accept(item.id)
    restored = Memory("restored")
    restored.restore_backup(memory.backup().path)
    assert restored.review_undo().id == item.id
    assert note_files(folder_of(restored)) == before


def test_the_briefings_line_names_what_waits(memory, caller):
    assert briefing_line(caller) is None
    write_old_note(memory)
    folder_of(memory)
    assert briefing_line(caller) == "Waiting for the user in `cm review`: stale notes."
    memory.thread("Move to Valkey", candidate=True)
    assert briefing_line(caller) == "Waiting for the user in `cm review`: 1 thread candidate."
    assert briefing_line(replace(caller, name="other")) is None
