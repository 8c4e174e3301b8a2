"""This machine's runs of the golden set. Another machine has another index, so its runs do not compare."""

from contextlib import suppress
from datetime import date
from typing import Any

from cm_core.model.errors import StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.store import eval_files
from cm_core.store.change import Change
from cm_core.store.local import machine_name
from cm_core.store.workspace import Workspace

_NEEDED = {"at": str, "warnings": list, "drifted": bool, "precisions": dict, "state": dict}


def load(workspace: Workspace) -> list[dict[str, Any]]:
    """The oldest first. One that lacks something is left out."""
    if not (workspace.path / "eval/runs").is_dir():
        return []
    found = eval_files.load(workspace, "runs", f"*-{machine_name.name(workspace.home)}").values()
    return [run for run in found if all(isinstance(run.get(name), kind) for name, kind in _NEEDED.items())]


def add(change: Change, run: dict[str, Any]) -> None:
    number = sum(each["at"] == run["at"] for each in load(change.workspace))
    eval_files.write(
        change, "runs", f"{run['at'].replace(':', '')}-{number}-{machine_name.name(change.workspace.home)}", run
    )


def has_run_today(workspace: Workspace) -> bool:
    return any(day_of(run["at"]) == date.today().isoformat() for run in load(workspace))


def alarm(workspace: Workspace) -> list[Notice]:
    """The warning of the last run, if it found a drift."""
    with suppress(StoreError, OSError):
        return [
            Notice(Code.LAST_RUN_GOT_WORSE, alarm=each)
            for run in load(workspace)[-1:]
            if run["drifted"]
            for each in run["warnings"][:1]
        ]
    return []
