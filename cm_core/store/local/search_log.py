"""What was searched for, so that evaluation can use real queries. It stays on this machine, in `.cm/`."""

import json
import os
import time
from contextlib import suppress
from typing import BinaryIO

from cm_core.store import files
from cm_core.store.workspace import Workspace
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import without_private

FILE = "searches.jsonl"
_MAX_BYTES = 2_000_000


def record(workspace: Workspace, query: str) -> None:
    """Log a query, without its private text and its secrets. This never fails."""
    with suppress(OSError):
        workspace.local.mkdir(mode=0o700, exist_ok=True)
        with open(workspace.local / FILE, "a+b", buffering=0, opener=files.owner_only) as log:
            if log.tell() > _MAX_BYTES:
                _drop_older_half(log)
            now = int(time.time())
            masked_query, _ = secrets.mask(without_private(query))
            line = json.dumps({"at": now, "query": masked_query}) + "\n"
            log.write(line.encode())


def queries(workspace: Workspace) -> list[str]:
    """Each logged query once, the oldest first."""
    logged = []
    with suppress(OSError), (workspace.local / FILE).open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                logged.append(str(json.loads(line)["query"]))
    return list(dict.fromkeys(logged))


def clear(workspace: Workspace) -> None:
    (workspace.local / FILE).unlink(missing_ok=True)


def _drop_older_half(log: BinaryIO) -> None:
    log.seek(-_MAX_BYTES // 2, os.SEEK_END)
    _partial_line, _, newer_lines = log.read().partition(b"\n")
    log.truncate(0)
    log.write(newer_lines)
