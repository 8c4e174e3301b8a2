"""What the daemon does by itself: neighbours after a change, topics now and then, and the rest once a day."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType

from cm_core.config import process
from cm_core.daemon.indexer import similar_notes
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.model.errors import ContextMemoryError, reason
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
# Work waits this many times as long as it took, so that it stays a small share of the machine.
_PACE = 20

log = logging.getLogger(__name__)


@dataclass
class _Job:
    not_before: float = 0
    done_for: object = None


class Upkeep:
    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer
        self._jobs: dict[tuple[str, str], _Job] = {}
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        while not self._indexer.stopped.wait(2):
            process.release_memory()
            for mirror in (each for each in self._indexer.mirrors() if not each.has_messages):
                workspace, backlog = mirror.workspace, mirror.backlog
                self._when_due(workspace, "daily", time.time() // 600, 0, partial(self._daily, workspace))
                if self._indexer.settings.remote("enricher") and (waiting := enrich.waiting(workspace)):
                    self._when_due(
                        workspace, "enrich", (waiting, time.time() // 1800), 0, _task(enrich, workspace), pace=1
                    )
                if backlog and backlog.embedder and not (backlog.urgent or backlog.bulk):
                    state = (backlog, backlog.shelf.version)
                    self._when_due(workspace, "nearest", state, 0, partial(similar_notes.refresh, backlog))
                    self._when_due(workspace, "topics", time.time() // 300, 60, partial(_topics, backlog))

    def _when_due(
        self,
        workspace: Workspace,
        name: str,
        state: object,
        pause: float,
        work: Callable[[], None],
        pace: float = _PACE,
    ) -> None:
        """Runs the work once for each state."""
        job = self._jobs.setdefault((workspace.name, name), _Job())
        if job.done_for == state or time.monotonic() < job.not_before or not workspace.exists:
            return
        began = time.monotonic()
        try:
            work()
        except Exception as error:
            unexpected = not isinstance(error, ContextMemoryError | OSError)
            log.warning("%s, %s: %s", workspace.name, name, reason(error), exc_info=unexpected)
        job.done_for, job.not_before = state, began + max(pause, pace * (time.monotonic() - began))

    def _daily(self, workspace: Workspace) -> None:
        forgotten_sentences.expire(workspace)
        # `abs`, because a clock that was wrong must not put this off for years.
        if abs(time.time() - (last := usage.load(workspace).at)) >= _DAY:
            usage.fold(workspace)
            for repository in (each for each in repositories(workspace).values() if each.exists):
                with workspace.lock_history():
                    repository.run("gc", "--auto", "--quiet")
            # Not on a day on which the user has run it.
            if last and (workspace.path / "eval").is_dir() and not eval_runs.has_run_today(workspace):
                self._when_due(workspace, "drift", time.time() // _DAY, 0, _task(drift, workspace))
        if self._indexer.settings.backup_folder:
            folder = default_backup_folder(workspace.home)
            if all(abs(time.time() - file.stat().st_mtime) >= _DAY for file in backups_in(workspace, folder)):
                archive.write_in(workspace, folder)


def _topics(backlog: EmbeddingQueue) -> None:
    workspace = backlog.workspace
    with reading(Caller.of_task(workspace.home, workspace.name, "daemon"), workspace) as reader:
        if reader.condition.count() < 3 or reader.condition.has_current_topics():
            return
    _task(topics, backlog.workspace)()


def _task(module: ModuleType, workspace: Workspace) -> Callable[[], None]:
    return partial(process.run_task, module.__name__, workspace.name, report=lambda step: None)
