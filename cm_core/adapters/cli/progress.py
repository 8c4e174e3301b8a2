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

        def report(step: Progress) -> None:
            if time.monotonic() - began > _QUIET_SECONDS:
                show(step)

        yield report


class _Lines:
    def __init__(self) -> None:
        self._last_step: Progress | None = None
        self._printed_at = 0.0

    def __call__(self, step: Progress) -> None:
        if not self._is_worth_a_line(step):
            return
        self._last_step = step
        self._printed_at = time.monotonic()
        text = f"{step.task}: {step.done:,} of {step.total:,}" if step.total else f"{step.task} ..."
        print(text, file=sys.stderr)

    def _is_worth_a_line(self, step: Progress) -> bool:
        if self._last_step is None or step.task != self._last_step.task:
            return True
        return step != self._last_step and time.monotonic() - self._printed_at > _SECONDS_PER_LINE


class _Bar:
    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._display: rich.progress.Progress | None = None

    def __call__(self, step: Progress) -> None:
        if self._display is None:
            self._display = self._open()
        display = self._display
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
