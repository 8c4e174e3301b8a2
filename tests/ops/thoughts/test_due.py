"""Tasks and dates come up when they are due, and leave when they are done or past."""

from datetime import date, timedelta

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
