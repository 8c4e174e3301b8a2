"""Lists the tasks and dates that are open, and those of them that are due."""

from dataclasses import replace
from typing import Any

from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import is_current
from cm_core.model.results.derived import Thought
from cm_core.model.results.notes import Added
from cm_core.model.results.search import Hit
from cm_core.model.results.thoughts import Task, Tasks
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.reader import Reader, reading
from cm_core.store.local import failed_chores, type_guesses
from cm_core.store.workspace import Workspace
from cm_core.text.thoughts import schedule

_FIRST_DIGIT_OF_YEAR = "2"


@operation
def tasks(caller: Caller, *, due: bool = False) -> Tasks:
    """List the open tasks and the dates that have not passed, of this workspace and of `global`.

    `due` lists only those whose day has come.
    """
    found = []
    are_all_sorted = True
    for workspace in caller.scopes():
        with reading(caller, workspace, refresh=True) as reader:
            found += due_tasks(reader) if due else open_tasks(reader)
            are_all_sorted = are_all_sorted and not _has_unsorted_thoughts(reader)
    return Tasks(in_order(found), [] if are_all_sorted else [Notice(Code.THOUGHTS_UNSORTED)])


def _has_unsorted_thoughts(reader: Reader) -> bool:
    """Saving starts no daemon, so they may wait for long. If the daemon cannot sort them, `status` says so."""
    if failed_chores.has_failed(reader.workspace, type_guesses.CHORE):
        return False
    looks = type_guesses.load(reader.workspace)
    return any(note.id not in looks for note in reader.marked("guessed"))


def open_tasks(reader: Reader) -> list[Task]:
    """The tasks that are not done, and the dates that have not passed. It opens no file.

    Today's come first, then the overdue from the latest back, then the coming ones, and last the tasks with no day.
    """
    dates = _marked(reader, schedule.DATE)
    coming_dates = [task for task in dates if task.due and task.due >= reader.caller.today]
    return in_order(_marked(reader, schedule.TASK) + coming_dates)


def due_tasks(reader: Reader) -> list[Task]:
    """The open tasks whose day has come, and today's dates. Past dates and tasks with no day cost nothing."""
    with_day = _marked(reader, schedule.TASK, _FIRST_DIGIT_OF_YEAR)
    todays_dates = _marked(reader, schedule.DATE, reader.caller.today)
    return in_order([task for task in with_day if task.is_due] + todays_dates)


def _marked(reader: Reader, type_name: str, start_of_due: str = "") -> list[Task]:
    today = reader.caller.today
    found = []
    for rest_of_due, note in reader.marked_as(f"open:{type_name}:{start_of_due}"):
        if note.conflict_of or not is_current(note, today) or reader.is_template(note):
            continue
        day, _, time = (start_of_due + rest_of_due).partition(" ")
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
        found.append(task)
    return found


def in_order(tasks: list[Task]) -> list[Task]:
    by_time = sorted(tasks, key=lambda task: (task.due or "", task.due_time or "24:00", task.id))
    due = sorted((task for task in by_time if task.is_due), key=lambda task: task.due or "", reverse=True)
    coming = [task for task in by_time if task.due and not task.is_due]
    without_day = sorted((task for task in by_time if not task.due), key=lambda task: task.date, reverse=True)
    return due + coming + without_day


def fields_of(note: Note) -> dict[str, Any]:
    """The fields `due`, `due_time` and `done` of a result, from a whole note."""
    if note.type not in schedule.TYPES:
        return {}
    return schedule.due_keys(schedule.due_of(note)) | {"done": schedule.is_done(note)}


def on_hits(caller: Caller, hits: list[Hit]) -> list[Hit]:
    """Fills those fields in. It opens a reader only for a task or a date."""
    filled = list(hits)
    for name in {hit.workspace for hit in hits if hit.type in schedule.TYPES}:
        with reading(caller, Workspace.open(caller.home, name)) as reader:
            for position, hit in enumerate(hits):
                if hit.workspace == name and hit.type in schedule.TYPES:
                    filled[position] = replace(hit, **_fields_by_id(reader, hit.id))
    return filled


def as_thought(caller: Caller, added: Added, entities: list[str]) -> Thought:
    with reading(caller, caller.workspace()) as reader:
        return Thought(**vars(added), entities=entities, **_fields_by_id(reader, added.id))


def _fields_by_id(reader: Reader, note_id: str) -> dict[str, Any]:
    file = reader.load(note_id, scan=False)
    return fields_of(file.note) if file else {}
