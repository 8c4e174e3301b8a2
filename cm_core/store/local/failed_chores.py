"""Remembers which background work of the local models has failed, so that `status` can say so without the daemon.

Each failure is a file in `.cm/failed-chores/`, which stays until that work succeeds.
"""

import json
from contextlib import suppress
from pathlib import Path

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.store import files
from cm_core.store.workspace import Workspace


def record(workspace: Workspace, name: str, consequence: str, reason: str, *, retry: str | None) -> None:
    """`retry` is the command that tries again, or None if no command can help."""
    if workspace.exists:
        failure = {"consequence": consequence, "reason": reason, "retry": retry}
        files.write(_file(workspace, name), json.dumps(failure).encode())


def clear(workspace: Workspace, name: str) -> None:
    _file(workspace, name).unlink(missing_ok=True)


def has_failed(workspace: Workspace, name: str) -> bool:
    return _file(workspace, name).exists()


def warnings(workspace: Workspace) -> list[Notice]:
    notices = []
    for file in sorted(_folder(workspace).glob("*.json")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            failure = json.loads(file.read_bytes())
            notices.append(_notice(failure["consequence"], failure["reason"], failure["retry"]))
    return notices


def _notice(consequence: str, reason: str, retry: str | None) -> Notice:
    if retry is None:
        return Notice(Code.CHORE_NOT_POSSIBLE, consequence=consequence, reason=reason)
    return Notice(Code.CHORE_FAILED, consequence=consequence, reason=reason, retry=retry)


def _file(workspace: Workspace, name: str) -> Path:
    return _folder(workspace) / f"{name}.json"


def _folder(workspace: Workspace) -> Path:
    return workspace.local / "failed-chores"
