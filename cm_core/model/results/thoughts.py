"""Tasks and dates."""

from dataclasses import dataclass

from cm_core.model.notice import Notice


@dataclass(frozen=True, kw_only=True)
class Task:
    """An open task, or a date that has not passed. `type` says which, and `date` is the day on which it was said."""

    id: str
    title: str
    type: str
    date: str
    due: str | None
    # As 14:00, in the local time of whoever said it.
    due_time: str | None
    # Whether its day has come.
    is_due: bool
    workspace: str


@dataclass(frozen=True)
class Tasks:
    """Today's first, then the overdue from the latest back, then the coming ones, and last those with no day."""

    tasks: list[Task]
    warnings: list[Notice]
