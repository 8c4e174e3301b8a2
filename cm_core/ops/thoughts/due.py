"""Lists the tasks and dates that are open, and those of them that are due."""

from cm_core.model.query import is_current
from cm_core.model.results.thoughts import Task
from cm_core.ops.reader import Reader
from cm_core.text.thoughts import schedule


def open_tasks(reader: Reader) -> list[Task]:
    """The tasks that are not done, and the dates that have not passed. It opens no file.

    Today's come first, then the overdue from the latest back, then the coming ones, and last the tasks with no day.
    """
    today = reader.caller.today
    tasks = []
    for due, note in reader.marked_as("open:"):
        day, _, time = due.partition(" ")
        has_passed = note.type == schedule.DATE and day < today
        if has_passed or note.conflict_of or not is_current(note, today) or reader.is_template(note):
            continue
        task = Task(
            id=note.id,
            title=note.title,
            type=note.type,
            date=note.date,
            due=day or None,
            due_time=time or None,
            is_due=bool(day) and day <= today,
            workspace=note.workspace,
        )
        tasks.append(task)
    return in_order(tasks)


def due_tasks(reader: Reader) -> list[Task]:
    """The open tasks whose day has come, and today's dates."""
    return [task for task in open_tasks(reader) if task.is_due]


def in_order(tasks: list[Task]) -> list[Task]:
    by_time = sorted(tasks, key=lambda task: (task.due or "", task.due_time or "24:00", task.id))
    due = sorted((task for task in by_time if task.is_due), key=lambda task: task.due or "", reverse=True)
    coming = [task for task in by_time if task.due and not task.is_due]
    without_day = sorted((task for task in by_time if not task.due), key=lambda task: task.date, reverse=True)
    return due + coming + without_day
