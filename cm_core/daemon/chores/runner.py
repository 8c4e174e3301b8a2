"""Runs the chores of a workspace: each by itself when the index has changed, and all of them for `index`."""

import threading
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cm_core.daemon import waiting
from cm_core.daemon.chores.chore import Chore, Workplace
from cm_core.daemon.chores.listed import CHORES
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue, state_of
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.model_use import ModelUse
from cm_core.index.database import Broken
from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.progress import Progress, Report
from cm_core.ops.caller import Caller
from cm_core.providers.local.embedder import NeedsDefaultEmbedder
from cm_core.store.local import failed_chores


class ChoreRunner:
    def __init__(self, indexer: Indexer, models: ModelUse) -> None:
        self._indexer = indexer
        self._models = models
        # Each of these is by the name of the workspace and that of the chore.
        self._locks: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)
        self._done_at: dict[tuple[str, str], object] = {}
        self._progress: dict[tuple[str, str], Progress] = {}

    def is_due(self, chore: Chore, name: str) -> bool:
        """Whether the workspace's index has changed since the chore last began and succeeded. It opens no file."""
        queues = self._indexer.finished_queues(name)
        return bool(queues) and self._done_at.get((name, chore.name)) != state_of(queues)

    def run_if_ready(self, chore: Chore, name: str) -> None:
        if queues := self._indexer.finished_queues(name):
            self._run(chore, queues)

    def run_all(self, queues: list[EmbeddingQueue], report: Report) -> None:
        """Returns when every chore is done or has failed. `failed_chores` then knows why."""
        for chore in CHORES:
            try:
                self._wait_for(chore, queues, report)
            except Broken:
                raise
            except ContextMemoryError:
                continue

    def _wait_for(self, chore: Chore, queues: list[EmbeddingQueue], report: Report) -> None:
        key = (queues[0].workspace.name, chore.name)

        def report_latest(step: Progress) -> None:
            report(self._progress.get(key, step))

        waiting.for_work(partial(self._run, chore, queues), chore.task, report_latest)

    def _run(self, chore: Chore, queues: list[EmbeddingQueue]) -> None:
        workspace = queues[0].workspace
        key = (workspace.name, chore.name)
        with self._locks[key]:
            if not workspace.exists:
                return
            state = state_of(queues)
            try:
                chore.work(self._workplace(queues, partial(self._progress.__setitem__, key)))
            except Broken:
                raise
            except ContextMemoryError as error:
                retry = None if isinstance(error, NeedsDefaultEmbedder) else "cm index"
                with suppress(OSError):
                    failed_chores.record(workspace, chore.name, chore.without_it, reason(error), retry=retry)
                raise
            finally:
                self._progress.pop(key, None)
            failed_chores.clear(workspace, chore.name)
            self._done_at[key] = state

    def _workplace(self, queues: list[EmbeddingQueue], report: Report) -> Workplace:
        notes, *messages = queues
        assert notes.embedder is not None
        caller = Caller.of_task(self._indexer.home, notes.workspace.name, "daemon")
        return Workplace(
            workspace=notes.workspace,
            caller=replace(caller, report=report),
            notes=notes,
            messages=messages[0] if messages else None,
            embedder=notes.embedder,
            models=self._models,
        )
