"""Shows slow work on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from cm_core.model.progress import Progress, Report

if TYPE_CHECKING:
    import rich.progress

_QUIET_SECONDS = 1.0
_SECONDS_PER_LINE = 5.0


@contextmanager
def showing_progress() -> Iterator[Report]:
    began = time.monotonic()
    with ExitStack() as stack:
        show = _Bar(stack) if sys.stderr.isatty() else _Lines()
        yield lambda step: show(step) if time.monotonic() - began > _QUIET_SECONDS else None


class _Lines:
    def __init__(self) -> None:
        self._last: tuple[Progress | None, float] = (None, 0)

    def __call__(self, step: Progress) -> None:
        last, at = self._last
        if not last or step.task != last.task or (step != last and time.monotonic() - at > _SECONDS_PER_LINE):
            self._last = (step, time.monotonic())
            print(
                f"{step.task}: {step.done:,} of {step.total:,}" if step.total else f"{step.task} ...", file=sys.stderr
            )


class _Bar:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._display: rich.progress.Progress | None = None

    def __call__(self, step: Progress) -> None:
        display = self._display = self._display or self._open()
        if not display.tasks or display.tasks[0].description != step.task:
            for task in display.task_ids:
                display.remove_task(task)
            display.add_task(step.task, total=step.total or None)
        display.update(display.task_ids[0], completed=step.done, total=step.total or None)

    def _open(self) -> "rich.progress.Progress":
        from rich import console, progress

        display = progress.Progress(
            progress.SpinnerColumn(),
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn("{task.completed:,} of {task.total:,}"),
            progress.TimeRemainingColumn(),
            console=console.Console(stderr=True),
            transient=True,
        )
        return self._stack.enter_context(display)
