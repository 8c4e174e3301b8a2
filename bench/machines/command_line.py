"""Runs `cm` without the cost of starting Python."""

import io
import os
import sys
import tempfile
import warnings
from unittest import mock

from cm_core.adapters import cli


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


def run_forked(words: list[str], given: str) -> tuple[int, str]:
    """The same in a forked process, with `given` on standard input. A hook sets timers and ends its process."""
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
