"""Reads documents in a process of its own, so that one which crashes or hangs a converter costs only itself."""

import json
import os
import resource
import select
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from cm_core.config import process
from cm_core.formats import readers
from cm_core.formats.readers.parsed import Parsed, Part
from cm_core.model.errors import BadInput, reason

_SECONDS = 600
_MEMORY_BYTES = 6 << 30


class Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, file: Path) -> Parsed:
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        child = self._process = self._process or subprocess.Popen(
            process.python_command(__name__), stdin=pipe, stdout=pipe, stderr=quiet, cwd="/"
        )
        assert child.stdin
        assert child.stdout
        with suppress(BrokenPipeError):
            child.stdin.write(json.dumps(str(file)).encode() + b"\n")
            child.stdin.flush()
        if not select.select([child.stdout], [], [], _SECONDS)[0]:
            self.close()
            raise BadInput("Reading it took more than ten minutes.")
        if not (line := child.stdout.readline()).endswith(b"\n"):
            self.close()
            raise BadInput("Its reader crashed. The file is damaged, or needs too much memory.")
        if isinstance(reply := json.loads(line), str):
            raise BadInput(reply)
        return Parsed(**reply | {"parts": [Part(**part) for part in reply["parts"]]})

    def close(self) -> None:
        if child := self._process:
            self._process = None
            child.kill()
            with suppress(BrokenPipeError):
                child.communicate()


def main() -> None:
    # Whatever a library prints must not end up among the replies.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENBLAS_NUM_THREADS="1")
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    sys.addaudithook(_stay_offline)
    for line in sys.stdin:
        file = Path(json.loads(line))
        reply: Parsed | str
        try:
            reply = readers.read(file.read_bytes(), file.name)
        except BadInput as error:
            reply = str(error)
        except OSError as error:
            reply = f"{reason(error)}."
        print(json.dumps(reply, default=vars), file=replies, flush=True)


def _stay_offline(event: str, arguments: Any) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        raise OSError("a reader may not use the network")
