"""Tasks and dates come up when they are due, and leave when they are done or past."""

from datetime import date, timedelta
from pathlib import Path

import pytest
from support import cm

from cm_core import BadInput
from cm_core.model.notice_codes import Code
from cm_core.ops.reader import reading
from cm_core.ops.thoughts import due


def day(offset):
    return (date.today() + timedelta(offset)).isoformat()


def test_overdue_tasks_stay_and_past_dates_leave(memory):
    for title, kind, offset in [("old", "task", -9), ("past", "date", -1), ("now", "date", 0), ("soon", "task", 2)]:
        memory.add(title, type=kind, properties={"due": day(offset)})
    memory.add("whenever", type="task")
    memory.add("finished", type="task", properties={"due": day(0), "done": True})
    with memory._calling() as caller, reading(caller, caller.workspace()) as reader:
        assert [task.title for task in due.open_tasks(reader)] == ["now", "old", "soon", "whenever"]
        assert [task.title for task in due.due_tasks(reader)] == ["now", "old"]


def header_edit(memory, note_id, old, new):
    file = Path(memory.get(note_id).path)
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def due_ids(memory):
    return [task.id for task in memory.tasks(due=True).tasks]


def test_a_late_thought_is_counted_from_the_speakers_clock(memory):
    # In UTC it is Tuesday already.
    saved = memory.thought("Zahnarzt morgen 14 Uhr", said_at="2025-03-03T23:30-08:00")
    assert (saved.type, saved.due, saved.due_time) == ("date", "2025-03-04", "14:00")
    assert memory.get(saved.id).date == "2025-03-03"
    assert due_ids(memory) == []
    with pytest.raises(BadInput, match="said_at is no time"):
        memory.thought("Anything", said_at="soon")


def test_a_task_is_due_until_it_is_ticked_off(memory):
    task = memory.thought("Call the bank today").id
    memory.thought("Call the vet tomorrow")
    assert f'- [{task}, {day(0)}] task, today, said on {day(0)}: "Call the bank today"' in memory.context().text
    assert "vet" not in memory.context().text

    cm("update", task, "--done", "-w", memory.workspace)
    assert task not in memory.context().text
    assert memory.get(task).done
    assert [hit.done for hit in memory.recent() if hit.id == task] == [True]
    memory.update(task, done=False)
    assert [listed["id"] for listed in cm("thought", "--due", "-w", memory.workspace)["tasks"]] == [task]


@pytest.mark.parametrize(
    ("old", "new"),
    [("done: false", "done: true"), ("done: false", "state: done"), ("status: active", "status: done"), ("[ ]", "[x]")],
)
def test_a_tick_by_hand_counts_and_can_be_taken_back(memory, old, new):
    task = memory.thought("- [ ] Call the bank today").id
    header_edit(memory, task, old, new)
    assert due_ids(memory) == []
    memory.update(task, done=False)
    assert due_ids(memory) == [task]


def test_the_day_follows_the_text_until_someone_sets_it(memory):
    task = memory.thought("Call the bnak tomorrow", said_at=f"{day(-5)}T09:00").id
    memory.update(task, content="Call the bank tomorrow")
    assert memory.get(task).due == day(-4)
    memory.update(task, content="Call the bank in 3 days")
    assert memory.get(task).due == day(3)
    memory.update(task, due="tomorrow 9:30")
    memory.update(task, content="Call the bank in 9 days", type="date")
    assert (memory.get(task).due, memory.get(task).due_time) == (day(1), "09:30")
    memory.update(task, due="")
    assert memory.get(task).due is None


@pytest.mark.parametrize("typed", ["whenever", "31.2.2027", "31.2.2027 14:00", "3/4/2027"])
def test_a_day_that_cannot_be_read_is_refused(memory, typed):
    task = memory.add("Call the bank", type="task").id
    with pytest.raises(BadInput, match=typed):
        memory.update(task, due=typed)


def test_only_a_task_or_a_guess_can_be_ticked_off(memory):
    with pytest.raises(BadInput, match="has the type decision"):
        memory.update(memory.add("We chose Postgres").id, done=True)
    guessed = memory.thought("Library books").id
    memory.update(guessed, done=True)
    assert (memory.get(guessed).type, memory.get(guessed).done) == ("task", True)


def test_a_thought_that_becomes_a_task_by_hand_has_its_day(memory):
    saved = memory.thought("Taxes today", said_at=f"{day(-3)}T09:00")
    header_edit(memory, saved.id, "\ntype: thought", "\ntype: task")
    assert [(task.id, task.due) for task in memory.tasks(due=True).tasks] == [(saved.id, day(-3))]


def test_a_task_that_is_added_gets_its_day_but_not_from_private_text(memory):
    assert memory.get(memory.add("Pay the rent in two weeks", type="task").id).due == day(14)
    assert memory.get(memory.add("Pay <private>tomorrow</private>", type="task").id).due is None


def test_the_context_has_only_a_few_and_nothing_private(memory):
    memory.thought("Call the <private>clinic</private> today")
    for number in range(10):
        memory.add(f"Chore {number}", type="task", properties={"due": day(-number)})
    context = memory.context(budget=5000)
    assert (len(context.items), context.omitted) == (8, 2)
    assert "Call" not in context.text


def test_a_thought_that_is_said_again_is_open_again_and_counted_anew(memory):
    task = memory.thought("Call the bank tomorrow", said_at=f"{day(-9)}T09:00").id
    memory.update(task, done=True)
    again = memory.thought("Call the bank tomorrow")
    assert (again.id, again.due, again.done) == (task, day(1), False)
    assert [warning.code for warning in again.warnings] == [Code.THOUGHT_RENEWED]

    memory.update(task, due=day(4))
    assert memory.thought("Call the bank tomorrow").due == day(4)
    assert memory.thought("Call the bank tomorrow", said_at=f"{day(-9)}T09:00").due == day(4)


def test_a_thought_reopens_no_note_of_ones_own(memory):
    memory.add("Call the bank", type="task", properties={"done": True})
    assert memory.thought("Call the bank").done


def test_a_task_keeps_a_property_that_is_called_said_at(memory):
    task = memory.add("Call the bank", type="task", properties={"said_at": "the retro"})
    assert memory.get(task.id).properties["said_at"] == "the retro"


def test_the_list_says_when_thoughts_have_not_been_sorted(memory):
    memory.thought("Descale the kettle")
    assert [warning.code for warning in memory.tasks().warnings] == [Code.THOUGHTS_UNSORTED]
