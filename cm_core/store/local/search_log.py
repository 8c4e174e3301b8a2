"""What was searched for and asked, so that evaluation can use real queries and `ask` can understand a follow-up.

It stays on this machine, in `.cm/`.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from cm_core.store import files
from cm_core.store.workspace import Workspace
from cm_core.text.privacy import secrets
from cm_core.text.privacy.private_spans import without_private

FILE = "searches.jsonl"
_MAX_BYTES = 2_000_000


@dataclass(frozen=True)
class _Entry:
    at: float
    query: str
    asked_by: str | None


def record(workspace: Workspace, query: str, *, asked_by: str | None = None) -> None:
    """Log a query, without its private text and its secrets. `asked_by` marks a question to `ask`. This never fails."""
    with suppress(OSError):
        workspace.local.mkdir(mode=0o700, exist_ok=True)
        with open(workspace.local / FILE, "a+b", buffering=0, opener=files.owner_only) as log:
            if log.tell() > _MAX_BYTES:
                _drop_older_half(log)
            now = int(time.time())
            masked_query, _ = secrets.mask(without_private(query))
            entry = {"at": now, "query": masked_query}
            if asked_by:
                entry["asked_by"] = asked_by
            line = json.dumps(entry) + "\n"
            log.write(line.encode())


def queries(workspace: Workspace) -> list[str]:
    """Each logged query once, the oldest first. For a question it is what was searched, and not a bare "why?"."""
    return list(dict.fromkeys(entry.query for entry in _entries(workspace) if not entry.asked_by))


def questions(workspace: Workspace, asked_by: str, *, most_seconds_apart: float) -> list[str]:
    """The questions that someone has just been asking, the oldest first. A longer pause ends such a run."""
    latest_first: list[str] = []
    later = time.time()
    for entry in reversed([entry for entry in _entries(workspace) if entry.asked_by == asked_by]):
        if abs(later - entry.at) > most_seconds_apart:
            break
        latest_first.append(entry.query)
        later = entry.at
    return latest_first[::-1]


def clear(workspace: Workspace) -> None:
    (workspace.local / FILE).unlink(missing_ok=True)


def _entries(workspace: Workspace) -> Iterator[_Entry]:
    with suppress(OSError), (workspace.local / FILE).open("rb") as lines:
        for line in lines:
            with suppress(ValueError, KeyError, TypeError):
                logged = json.loads(line)
                yield _Entry(float(logged["at"]), str(logged["query"]), logged.get("asked_by"))


def _drop_older_half(log: BinaryIO) -> None:
    log.seek(-_MAX_BYTES // 2, os.SEEK_END)
    _partial_line, _, newer_lines = log.read().partition(b"\n")
    log.truncate(0)
    log.write(newer_lines)
