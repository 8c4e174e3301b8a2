"""Reads documents in a process of its own, so that one which crashes or hangs a converter costs only itself."""

import json
import os
import resource
import select
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from cm_core.config import process
from cm_core.formats import readers
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput, reason

_TIMEOUT_SECONDS = 10 * 60
_MAX_MEMORY_BYTES = 6 * 1024**3
_SIGN_OF_LIFE = b" "
_CHUNK_BYTES = 1024**2
_STDOUT = 1
_STDERR = 2


class Worker:
    """Starts the process when it is first needed, and again after a crash.

    The process gets a file's path in one line of JSON. It replies with the document, or with why it cannot be read.
    A long scan may take hours, so the process sends a space whenever it starts Tesseract, which renews the time limit.
    """

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, file: Path) -> Parsed:
        child = self._running_process()
        assert child.stdin
        assert child.stdout
        with suppress(BrokenPipeError):
            child.stdin.write(json.dumps(str(file)).encode() + b"\n")
            child.stdin.flush()
        try:
            reply = json.loads(_next_line(child.stdout.fileno()))
        except BadInput:
            self.close()
            raise
        if isinstance(reply, str):
            raise BadInput(reply)
        reply["parts"] = [Part(**part) for part in reply["parts"]]
        return Parsed(**reply)

    def close(self) -> None:
        if child := self._process:
            self._process = None
            # The group includes Tesseract. macOS refuses to signal one whose processes have all ended.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            with suppress(BrokenPipeError):
                child.communicate()

    def _running_process(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            self._process = subprocess.Popen(
                process.python_command(__name__),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                cwd="/",
                process_group=0,
            )
        return self._process


def _next_line(replies: int) -> bytearray:
    line = bytearray()
    while not line.endswith(b"\n"):
        readable, _, _ = select.select([replies], [], [], _TIMEOUT_SECONDS)
        if not readable:
            raise BadInput("Reading it took more than ten minutes.")
        chunk = os.read(replies, _CHUNK_BYTES)
        if not chunk:
            raise BadInput("Its reader crashed. The file is damaged, or needs too much memory.")
        line += chunk
    return line


def main() -> None:
    """Runs in the worker's process, and reads one file for each line of standard input."""
    # Whatever a library prints must not end up among the replies.
    replies = os.fdopen(os.dup(_STDOUT), "w")
    os.dup2(_STDERR, _STDOUT)
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
    sys.addaudithook(_stay_offline)
    sys.addaudithook(partial(_show_life, replies.fileno()))
    for line in sys.stdin:
        reply = _read_or_explain(Path(json.loads(line)))
        print(json.dumps(reply, default=vars), file=replies, flush=True)


def _read_or_explain(file: Path) -> Parsed | str:
    try:
        return readers.read(file.read_bytes(), file.name)
    except BadInput as error:
        return str(error)
    except OSError as error:
        return f"{reason(error)}."


def _stay_offline(event: str, arguments: Any) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise OSError("a reader may not use the network")


def _show_life(replies: int, event: str, arguments: Any) -> None:
    if event != "subprocess.Popen":
        return
    try:
        os.write(replies, _SIGN_OF_LIFE)
    except BrokenPipeError:
        # Whoever asked has been killed, so nobody wants the remaining pages.
        os._exit(1)
