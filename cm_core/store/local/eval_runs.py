"""This machine's runs of the golden set. Another machine has another index, so its runs do not compare."""

import json
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from cm_core.config.home import short_hash
from cm_core.model.errors import StoreError
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.store import eval_files, files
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


def warnings_of(run: dict[str, Any]) -> list[Notice]:
    """With their codes, if the release that made the run has stored those."""
    try:
        stored = zip(run["warnings"], run["notices"], strict=True)
        return [Notice.from_json(sentence, name, facts) for sentence, (name, facts) in stored]
    except (AttributeError, KeyError, TypeError, ValueError):
        return [Notice(Code.STORED_WARNING, text=text) for text in run["warnings"]]


def keep_snapshot(workspace: Workspace, snapshot: dict[str, Any], still_compared: list[dict[str, Any]]) -> str:
    """Keep what is too bulky for a run's file in `.cm/`, and return its name. Those of other runs are removed."""
    text = json.dumps(snapshot)
    name = short_hash(text)
    needed_names = [run.get("snapshot") for run in still_compared]
    for file in _snapshots(workspace).glob("*.json"):
        if file.stem not in needed_names:
            file.unlink(missing_ok=True)
    files.write(_snapshots(workspace) / f"{name}.json", text.encode())
    return name


def snapshot_of(workspace: Workspace, run: dict[str, Any]) -> Any:
    """None if the run has none, or it is gone."""
    name = str(run.get("snapshot"))
    with suppress(OSError, ValueError):
        if eval_files.NAME.fullmatch(name):
            return json.loads((_snapshots(workspace) / f"{name}.json").read_bytes())
    return None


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


def _snapshots(workspace: Workspace) -> Path:
    return workspace.local / "eval-snapshots"


def _is_complete(run: dict[str, Any]) -> bool:
    return all(isinstance(run.get(name), kind) for name, kind in _REQUIRED_FIELDS.items())
