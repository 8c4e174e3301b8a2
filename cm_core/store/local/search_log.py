"""What was searched for, so that evaluation can use real queries. It stays on this machine, in `.cm/`."""

import json
import os
import time
from contextlib import suppress

from cm_core.store.workspace import Workspace
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import without_private

FILE = "searches.jsonl"
_BYTES = 2_000_000


def record(workspace: Workspace, query: str) -> None:
    """Never fails."""
    with suppress(OSError):
        workspace.local.mkdir(mode=0o700, exist_ok=True)
        with open(workspace.local / FILE, "a+b", 0, opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            if log.tell() > _BYTES:
                log.seek(-_BYTES // 2, os.SEEK_END)
                newer = log.read().partition(b"\n")[2]
                log.truncate(0)
                log.write(newer)
            log.write(
                json.dumps({"at": int(time.time()), "query": secrets.mask(without_private(query))[0]}).encode() + b"\n"
            )


def queries(workspace: Workspace) -> list[str]:
    found = []
    with suppress(OSError), (workspace.local / FILE).open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                found.append(str(json.loads(line)["query"]))
    return list(dict.fromkeys(found))


def clear(workspace: Workspace) -> None:
    (workspace.local / FILE).unlink(missing_ok=True)
