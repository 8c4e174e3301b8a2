"""What the user lays down in a conversation waits in the inbox, once, until it is answered or outdated."""

import json
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from support import ROOT, folder_of, holders_of, write
from support.background import as_rivals
from support.inbox import block_daemon, note_files, only_item

from cm_core import Memory

UV = "We use uv here, never pip."
UV_AGAIN = "Don't ever run pip install in this repo."
PIP = "From now on use pip instead of uv."


@pytest.fixture(autouse=True)
def no_daemon(place):
    block_daemon(place.state)


@pytest.fixture
def say(memory):
    """Logs a message on the next day, in a conversation of its own, and returns its id."""
    days = count(1)

    def log(text, **options):
        day = next(days)
        return memory.log(text, conversation=f"talk{day}", at=f"2026-03-{day:02}T12:00:00Z", **options).id

    return log


def proposed(memory):
    return [item.statements[-1].text for item in memory.review().items if item.kind == "rule"]


def accept(memory):
    memory.review_accept(only_item(memory, "rule").id)
    (note,) = [note for note in memory.recent(type="convention") if note.status == "active"]
    return memory.get(note.id)


def test_a_rule_is_proposed_in_the_users_words_and_no_file_says_so(memory, say):
    message_id = say(f"Add a retry to the mailer. {UV} Three attempts should do.")
    say("Don't touch the tests for now.")
    say("Always run the linter first.", speaker="assistant")
    say("Always run the linter first.", speaker="Ada")
    say("Go on. <private>Never push to main.</private>")
    assert proposed(memory) == [UV]
    assert only_item(memory, "rule").ids == [message_id]
    assert note_files(folder_of(memory)) == {}


def test_of_a_real_transcript_only_the_typed_rules_are_proposed(memory):
    memory.import_(ROOT / "tests/data/claude-code-session.jsonl")
    assert proposed(memory) == [
        "Never drop tables here. Rename them and wait a week.",
        "Always write commit messages in English",
    ]


def test_a_repeat_counts_up_and_keeps_the_id(memory, say):
    first = say(UV)
    before = only_item(memory, "rule")
    later = [say(UV_AGAIN), say("Wir nutzen hier uv, kein pip.")]
    after = only_item(memory, "rule")
    assert after.id == before.id
    assert after.ids == [later[1], later[0], first]


def test_two_rules_in_one_message_are_answered_one_by_one(memory, say):
    say(f"{UV} Never push to main.")
    first, second = memory.review().items
    memory.review_accept(first.id)
    assert [item.id for item in memory.review().items] == [second.id]


def test_accepting_makes_a_convention_that_rests_on_the_message(memory, say):
    message_id = say(UV)
    note = accept(memory)
    assert (note.content.strip(), note.source_ids, note.date) == (UV, [message_id], "2026-03-01")
    memory.update(note.id, title="Tools", content="Dependencies are managed as the handbook says.")
    say(UV_AGAIN)
    assert proposed(memory) == []


def test_an_accepted_rule_that_is_made_private_is_not_proposed_to_an_agent(memory, say):
    say(UV)
    memory.update(accept(memory).id, private=True)
    say(UV)
    assert proposed(Memory(memory.workspace, agent=True)) == []


@pytest.mark.parametrize("workspace", ["project", "global"])
def test_what_a_current_convention_states_is_not_proposed(memory, say, workspace):
    say(UV)
    notes = Memory(workspace)
    note = notes.add("Python packages are installed with uv. Do not use pip.", type="convention")
    assert proposed(memory) == []
    notes.update(note.id, status="outdated")
    assert proposed(memory) == []
    memory.log(UV, conversation="afterwards", at=(datetime.now(UTC) + timedelta(minutes=1)).isoformat())
    assert proposed(memory) == [UV]


def test_a_rule_that_an_agent_has_saved_does_not_come_back_when_its_note_is_superseded(memory, say):
    say(UV)
    note = memory.add(UV, type="convention")
    memory.add("Dependencies come from the Nix flake.", type="convention", supersedes=note.id)
    assert proposed(memory) == []


@pytest.mark.parametrize("workspace", ["project", "global"])
def test_what_a_private_convention_states_is_not_proposed_to_an_agent(memory, say, workspace):
    say(UV)
    Memory(workspace).add(UV, type="convention", private=True)
    assert proposed(Memory(memory.workspace, agent=True)) == []


def test_a_proposal_does_not_reverse_a_note_once_the_two_are_dismissed_as_rivals(memory, say):
    note = memory.add(UV, type="convention", source_date="2025")
    memory.review_dismiss(as_rivals(note.id, say(PIP)))
    memory.review_accept(only_item(memory, "rule").id)
    assert memory.get(note.id).status == "active"


def test_a_convention_that_cites_the_message_closes_it_in_any_words(memory, say):
    memory.add("Astral's installer is the only one.", type="convention", source_ids=say(UV))
    assert proposed(memory) == []


def test_a_dismissed_rule_stays_dismissed(memory, say):
    first = say(UV)
    say(UV_AGAIN)
    memory.review_dismiss(only_item(memory, "rule").id)
    say(UV)
    assert proposed(memory) == []
    memory.forget(first, yes=True)
    assert proposed(memory) == []


def test_a_reversal_takes_the_place_of_the_earlier_rule_until_it_is_dismissed(memory, say):
    say(UV)
    say(PIP)
    item = only_item(memory, "rule")
    assert [statement.text for statement in item.statements] == [UV, PIP]
    memory.review_dismiss(item.id)
    assert proposed(memory) == [UV]


def test_the_time_of_saying_decides_and_not_that_of_arriving(memory):
    memory.log(PIP, conversation="later", at="2026-03-02T12:00:00Z")
    assert proposed(memory) == [PIP]
    memory.log(UV, conversation="earlier", at="2026-03-01T12:00:00Z")
    assert proposed(memory) == [PIP]


def test_accepting_a_reversal_supersedes_the_convention_and_it_can_come_back(memory, say):
    say(UV)
    first = accept(memory)
    say(PIP)
    second = accept(memory)
    assert memory.get(first.id).status == "superseded"
    assert proposed(memory) == []
    say(UV)
    assert accept(memory).content.strip() == UV
    assert memory.get(second.id).status == "superseded"


def test_a_note_with_other_rules_in_it_is_not_superseded(memory, say):
    listed = memory.add("- Use uv, never pip.\n- Never push to main.", type="convention", source_date="2025")
    say(PIP)
    item = only_item(memory, "rule")
    assert item.statements[0].id == listed.id
    memory.review_accept(item.id)
    assert memory.get(listed.id).status == "active"


def test_a_rule_that_a_later_convention_reverses_is_not_proposed(memory, say):
    say(UV)
    memory.add("Use pip, not uv.", type="convention")
    assert proposed(memory) == []


@pytest.mark.parametrize("target", ["talk1#a", "talk1"])
def test_forgetting_removes_the_proposal_everywhere(memory, say, place, target):
    say("Never use quokkalib in this repo.", id="a")
    assert len(proposed(memory)) == 1
    memory.forget(target, yes=True)
    assert proposed(memory) == []
    assert holders_of("quokkalib", place.home, place.state) == []


def test_each_message_of_a_growing_conversation_counts_once(memory):
    texts = [UV, *(f"Step {number} is done." for number in range(70)), "Never push to main.", "Go on."]
    for number, text in enumerate(texts):
        memory.log(text, conversation="long", id=str(number))
    assert [item.ids for item in memory.review().items] == [["long#71"], ["long#0"]]


def test_proposals_follow_the_files(memory, say, place):
    say(UV)
    (file,) = folder_of(memory).glob("dialogue/*/*/*.jsonl")
    before = only_item(memory, "rule")
    shutil.rmtree(place.state / "catalogs")
    assert only_item(memory, "rule") == before
    write(file, json.dumps(json.loads(file.read_text()) | {"text": PIP}) + "\n")
    assert proposed(memory) == [PIP]
    file.unlink()
    assert proposed(memory) == []


def test_a_rival_that_states_a_rule_becomes_a_convention_without_the_task_around_it(memory, say):
    note = memory.add(UV, type="convention", source_date="2025")
    item_id = as_rivals(note.id, say(f"Add a retry to the mailer. {PIP} Three attempts should do."))
    made_id = memory.review_accept(item_id).notes[-1]
    assert memory.get(made_id).content.strip() == PIP
    assert memory.review().items == []


def test_a_message_and_the_note_that_was_made_of_it_are_asked_about_once(memory, say):
    earlier = memory.add("Releases are shipped with Capistrano.", source_date="2025")
    message_id = say("From now on, always deploy with Kamal.")
    as_rivals(earlier.id, message_id)
    item_id = as_rivals(earlier.id, accept(memory).id)
    assert only_item(memory, "rival").id == item_id
    memory.review_dismiss(item_id)
    assert [item for item in memory.review().items if item.kind == "rival"] == []
    memory.review_undo()
    assert only_item(memory, "rival").id == item_id


def test_a_message_with_an_impossible_day_does_not_break_the_inbox(memory, say):
    say(UV)
    note = memory.add(UV, type="convention")
    memory.add("Dependencies come from the Nix flake.", type="convention", supersedes=note.id)
    (file,) = folder_of(memory).glob("dialogue/*/*/*.jsonl")
    write(file, file.read_text().replace("2026-03-01", "2026-02-31"))
    assert proposed(memory) == []
