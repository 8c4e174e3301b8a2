"""This machine's runs of the golden set. Another machine has another index, so its runs do not compare."""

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

_REQUIRED_FIELDS = {"at": str, "warnings": list, "drifted": bool, "precisions": dict, "state": dict}


def load(workspace: Workspace) -> list[dict[str, Any]]:
    """This machine's runs, the oldest first. One that lacks a field is left out."""
    if not (workspace.path / "eval/runs").is_dir():
        return []
    machine = machine_name.name(workspace.home)
    runs = eval_files.load(workspace, "runs", f"*-{machine}").values()
    return [run for run in runs if _is_complete(run)]


def add(change: Change, run: dict[str, Any]) -> None:
    """Write a run as `<time>-<number>-<machine>`. The number tells runs of the same second apart."""
    same_second = [earlier for earlier in load(change.workspace) if earlier["at"] == run["at"]]
    time = run["at"].replace(":", "")
    machine = machine_name.name(change.workspace.home)
    eval_files.write(change, "runs", f"{time}-{len(same_second)}-{machine}", run)


def has_run_today(workspace: Workspace) -> bool:
    return any(day_of(run["at"]) == date.today().isoformat() for run in load(workspace))


def alarm(workspace: Workspace) -> list[Notice]:
    """The first warning of the last run, if that run found a drift."""
    try:
        runs = load(workspace)
    except (StoreError, OSError):
        return []
    if not runs:
        return []
    last_run = runs[-1]
    if last_run["drifted"] and last_run["warnings"]:
        return [Notice(Code.LAST_RUN_GOT_WORSE, alarm=last_run["warnings"][0])]
    return []


def _is_complete(run: dict[str, Any]) -> bool:
    return all(isinstance(run.get(name), kind) for name, kind in _REQUIRED_FIELDS.items())
