"""Runs `cm` without the cost of starting Python."""

import io
import json
import os
import sys
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

from cm_core.adapters import cli


class HookFailed(Exception):
    """A hook was killed, or has logged a failure."""


def run(words: list[str]) -> tuple[int, str]:
    """Runs `cm` in this process. Returns the exit status, and all that it printed."""
    printed = io.BytesIO()
    stream = io.TextIOWrapper(printed, encoding="utf-8", write_through=True)
    nothing = io.TextIOWrapper(io.BytesIO())
    with mock.patch.multiple(sys, argv=["cm", *words], stdin=nothing, stdout=stream, stderr=stream):
        try:
            cli.run(is_script=False)
        except SystemExit as ending:
            return int(ending.code or 0), printed.getvalue().decode()


def run_hook(words: list[str], event: Mapping[str, object]) -> str:
    """Returns what the hook printed. Raises HookFailed if it failed, since its silence would pass every check."""
    earlier_count = len(_hook_failures())
    status, printed = _run_forked(words, json.dumps(event))
    failures = _hook_failures()[earlier_count:]
    if status or failures:
        raise HookFailed(f"{event['hook_event_name']} ended with status {status}, and logged {failures}")
    return printed


def _hook_failures() -> list[str]:
    """The log's lines, except those about the daemon, which most machines lack on purpose."""
    log = Path(os.environ["CM_STATE"]) / "hooks.log"
    lines = log.read_text().splitlines() if log.exists() else []
    return [line for line in lines if not (": Unavailable" in line and "client/daemon.py" in line)]


def _run_forked(words: list[str], given: str) -> tuple[int, str]:
    """Runs `cm` in a forked process, with `given` on standard input. A hook sets timers and ends its process.

    No other thread may be running the product's code, since a lock that it holds is never released in the fork.
    """
    with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile("w+") as stdout:
        stdin.write(given)
        stdin.seek(0)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            child = os.fork()
        if not child:
            try:
                sys.argv = ["cm", *words]
                sys.stdin = stdin
                sys.stdout = stdout
                sys.stderr = stdout
                cli.run(is_script=False)
            except SystemExit as ending:
                stdout.flush()
                os._exit(int(ending.code or 0))
            finally:
                os._exit(1)
        _, status = os.waitpid(child, 0)
        stdout.seek(0)
        return os.waitstatus_to_exitcode(status), stdout.read()
