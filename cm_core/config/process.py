"""Runs a function of this package in a process of its own."""

import json
import subprocess
import sys
from collections.abc import Callable

from cm_core.config.home import PACKAGE
from cm_core.model.errors import Unavailable, reason
from cm_core.model.progress import Progress, Report

_tasks: set[subprocess.Popen[str]] = set()


def python_command(module: str, *arguments: str) -> list[str]:
    """The command that calls `main()` of a module, from this very copy of the package."""
    root = str(PACKAGE.parent)
    code = f"import sys; {root!r} in sys.path or sys.path.insert(0, {root!r}); import {module} as m; m.main()"
    return [sys.executable, "-P", "-c", code, *arguments]


def run_task(module: str, *arguments: str, report: Report) -> None:
    """Run a download or a conversion apart, so that the daemon keeps neither its memory nor its libraries."""
    command = python_command(module, *arguments)
    failure = None
    # What it writes goes to the shared cache, which the account that runs Postgres must read.
    with subprocess.Popen(command, stdout=subprocess.PIPE, stdin=subprocess.DEVNULL, text=True, umask=0o022) as task:
        _tasks.add(task)
        assert task.stdout is not None
        for line in task.stdout:
            if line.startswith("["):
                report(Progress(*json.loads(line)))
            elif line.startswith('"'):
                failure = json.loads(line)
    _tasks.discard(task)
    if task.returncode:
        raise Unavailable(failure or f"{module} ended with status {task.returncode}")


def end_tasks() -> None:
    """What they have downloaded so far stays, and is resumed."""
    for task in list(_tasks):
        task.kill()
        task.wait()


def serve_task(work: Callable[[Report], object]) -> None:
    """The other side of `run_task`."""
    try:
        work(lambda step: print(json.dumps([step.task, step.done, step.total]), flush=True))
    except Exception as error:
        print(json.dumps(reason(error)), flush=True)
        raise


def release_memory() -> None:
    """Loading a model or a workspace leaves hundreds of megabytes behind, which glibc does not return unasked."""
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
