"""The slow chores of one workspace: the daily clean-up and backup, topics, and what a language model does."""

import time
from types import ModuleType

from cm_core.config import process
from cm_core.ops.background import work
from cm_core.ops.caller import Caller
from cm_core.ops.eval import drift
from cm_core.ops.reader import reading
from cm_core.ops.thoughts import enrich
from cm_core.store.backup import archive
from cm_core.store.backup.ownership import backups_in, default_backup_folder
from cm_core.store.catalog import topics
from cm_core.store.git.repository import repositories
from cm_core.store.local import eval_runs, forgotten_sentences, usage
from cm_core.store.workspace import Workspace

_DAY = 86400
_LEAST_NOTES_FOR_TOPICS = 3


def daily(workspace: Workspace) -> None:
    """Called often. The files say what has not been done for a day, so a restart repeats nothing."""
    forgotten_sentences.expire(workspace)
    last_time = usage.load(workspace).at
    if _is_a_day_old(last_time):
        usage.apply_recalls(workspace)
        _collect_garbage(workspace)
        if last_time:
            _measure_drift(workspace)


def back_up_if_due(workspace: Workspace) -> None:
    folder = default_backup_folder(workspace.home)
    if all(_is_a_day_old(file.stat().st_mtime) for file in backups_in(workspace, folder)):
        archive.write_in(workspace, folder)


def renew_topics(workspace: Workspace) -> None:
    with reading(Caller.of_task(workspace.home, workspace.name, "daemon"), workspace) as reader:
        if reader.statistics.count() < _LEAST_NOTES_FOR_TOPICS or reader.statistics.has_current_topics():
            return
    _run_in_own_process(topics, workspace)


def enrich_thoughts(workspace: Workspace) -> None:
    _run_in_own_process(enrich, workspace)


def ask_background_model(workspace: Workspace) -> None:
    if work.is_waiting(workspace):
        _run_in_own_process(work, workspace)


def _collect_garbage(workspace: Workspace) -> None:
    for repository in repositories(workspace).values():
        if repository.exists:
            with workspace.lock_history():
                repository.run("gc", "--auto", "--quiet")


def _measure_drift(workspace: Workspace) -> None:
    """Not on a day on which the user has run it."""
    if (workspace.path / "eval").is_dir() and not eval_runs.has_run_today(workspace):
        _run_in_own_process(drift, workspace)


def _is_a_day_old(moment: float) -> bool:
    # `abs`, because a clock that was wrong must not put the work off for years.
    return abs(time.time() - moment) >= _DAY


def _run_in_own_process(module: ModuleType, workspace: Workspace) -> None:
    process.run_task(module.__name__, workspace.name, report=lambda step: None)
