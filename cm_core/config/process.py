"""Runs a function of this package in a process of its own.

A task reports on its standard output, with a line of JSON each time: a list is progress, and a string is the reason
why it failed.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from cm_core.config.home import PACKAGE
from cm_core.model.errors import Unavailable, reason
from cm_core.model.progress import Progress, Report

_running_tasks: set[subprocess.Popen[bytes]] = set()


def python_command(module: str, *arguments: str) -> list[str]:
    """The command that calls `main()` of a module, from this very copy of the package."""
    root = str(PACKAGE.parent)
    # On one line, so that a list of processes stays readable. An installed package is on the path already.
    code = f"import sys; {root!r} in sys.path or sys.path.insert(0, {root!r}); import {module} as m; m.main()"
    # With -P, a module in the user's current folder cannot stand in for one of ours.
    return [sys.executable, "-P", "-c", code, *arguments]


def run_task(module: str, *arguments: str, report: Report, given: Iterable[object] | None = None) -> None:
    """Runs `main()` of a module in another process, and waits for it. Raises Unavailable if it fails.

    It is for downloads and conversions, so that the daemon keeps neither their memory nor their libraries. A task
    that is `given` some values must begin by reading them all, with `given_to_task`.
    """
    command = python_command(module, *arguments)
    stdin = subprocess.DEVNULL if given is None else subprocess.PIPE
    failure = None
    # What it writes goes to the shared cache, which the account that runs Postgres must read.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stdin=stdin, umask=0o022) as task:
        _running_tasks.add(task)
        if given is not None:
            _hand_over(task, given)
        assert task.stdout is not None
        for line in task.stdout:
            failure = read_task_line(line.decode(errors="replace"), report) or failure
    _running_tasks.discard(task)
    if task.returncode:
        raise Unavailable(failure or f"{module} ended with status {task.returncode}")


def read_task_line(line: str, report: Report) -> str | None:
    """Passes on the progress in a line of a task's output. Returns why the task has failed, if the line says that."""
    if line.startswith("["):
        report(Progress(*json.loads(line)))
    elif line.startswith('"'):
        return str(json.loads(line))
    return None


def _hand_over(task: subprocess.Popen[bytes], values: Iterable[object]) -> None:
    import pickle

    assert task.stdin is not None
    try:
        # A task that has ended says why on its output.
        with suppress(BrokenPipeError), task.stdin:
            for value in values:
                pickle.dump(value, task.stdin)
    except BaseException:
        task.kill()
        _running_tasks.discard(task)
        raise


def given_to_task() -> Iterator[Any]:
    """In a process that `run_task` has started, the values that it was given."""
    import pickle

    with suppress(EOFError):
        while True:
            yield pickle.load(sys.stdin.buffer)


def end_tasks() -> None:
    """Kills the running tasks. What they have downloaded so far stays, and is resumed."""
    for task in list(_running_tasks):
        task.kill()
        task.wait()


def serve_task(work: Callable[[Report], object]) -> None:
    """Does the work in a process that `run_task` has started, and passes its progress and its failure on."""

    def report(step: Progress) -> None:
        print(json.dumps([step.task, step.done, step.total]), flush=True)

    try:
        work(report)
    except Exception as error:
        print(json.dumps(reason(error)), flush=True)
        raise


def release_memory() -> None:
    """Hands free memory back to the system.

    Loading a model or a workspace leaves hundreds of megabytes behind, which glibc does not return unasked.
    """
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
