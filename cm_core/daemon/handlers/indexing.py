"""Brings the index up to date on request, purges it after a forget, and reports the daemon's state."""

import math
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from cm_core.daemon import waiting
from cm_core.daemon.chores.runner import ChoreRunner
from cm_core.daemon.indexer import similar_notes
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.indexer.mirror import Mirror
from cm_core.daemon.provider_vectors import ProviderVectors
from cm_core.daemon.rivals.backlog import Backlog
from cm_core.index.database import Broken
from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Report
from cm_core.model.results.daemon import DaemonStatus, Indexed
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.store.local import failed_chores


@dataclass(frozen=True)
class IndexHandlers:
    indexer: Indexer
    provider: ProviderVectors | None
    backlog: Backlog
    chores: ChoreRunner

    def index(self, report: Report, *, workspace: str, rebuild: bool) -> Indexed:
        # If Postgres fails under the first attempt, the second starts it again.
        with suppress(Broken):
            return self._attempt(workspace, rebuild, report)
        return self._attempt(workspace, rebuild, report)

    def purge(self, report: Report, *, workspace: str) -> bool:
        is_up_to_date = False
        with suppress(Unavailable):
            is_up_to_date = self._drop_what_is_gone(workspace, report)
        # Deleted rows stay in Postgres' files, so the private cluster is replaced.
        waiting.for_work(partial(self.indexer.renew, carry=is_up_to_date), "Renewing the index", report)
        with suppress(Unavailable):
            self.indexer.database.get(math.inf, report)
        return is_up_to_date or not self.indexer.home.database_url

    def start(self, report: Report, *, workspaces: list[str]) -> DaemonStatus:
        self._restart_postgres_if_dead()
        for loading in (self.indexer.database, self.indexer.embedder):
            with suppress(Unavailable):
                loading.get(math.inf, report)
        return self.status(report, workspaces=workspaces)

    def status(self, report: Report, *, workspaces: list[str]) -> DaemonStatus:
        self._restart_postgres_if_dead()
        for name in workspaces:
            for mirror in self.indexer.mirrors_of(name):
                mirror.reconcile()
        changes = [self.indexer.embedder.change, self.indexer.reranker.change]
        return DaemonStatus(
            pid=os.getpid(),
            postgres=self.indexer.database.state,
            embedder=self.indexer.embedder.state,
            reranker=self.indexer.reranker.state,
            model_changes=[change for change in changes if change],
        )

    def _restart_postgres_if_dead(self) -> None:
        if database := self.indexer.database.value:
            database.check()
        self.indexer.recover()

    def _attempt(self, workspace: str, rebuild: bool, report: Report) -> Indexed:
        mirrors = self.indexer.mirrors_of(workspace)
        embedded_before = {mirror.queue: mirror.queue.embedded for mirror in mirrors if mirror.queue}
        self.indexer.recover()
        for loading in (self.indexer.database, self.indexer.embedder):
            loading.start(at_once=True)
            loading.get(math.inf, report)
        reembedded_before = self.indexer.reembedded
        warnings = self._finish_change_of_model(report)
        queues = _index_all(mirrors, rebuild, report)
        self.chores.run_all(queues, report)
        warnings += failed_chores.warnings(queues[0].workspace)
        # The chores may have changed notes.
        queues = _index_all(mirrors, False, report)
        warnings += self._fetch_provider_vectors(workspace, queues, report)
        notes, *messages = queues
        waiting.for_work(partial(similar_notes.refresh, notes), "Finding neighbours", report)
        warnings += self._find_rivals(notes.workspace.name, report)
        embedded = sum(queue.embedded - embedded_before.get(queue, 0) for queue in queues)
        return Indexed(
            workspace=workspace,
            nodes=len(notes.partition.by_id),
            messages=sum(_count_messages(queue) for queue in messages),
            chunks=sum(queue.partition.chunk_count for queue in queues),
            embedded=embedded + self.indexer.reembedded - reembedded_before,
            warnings=warnings,
        )

    def _finish_change_of_model(self, report: Report) -> list[Notice]:
        """Waits until the configured embedder has taken over. Returns a warning if it cannot be fetched."""
        embedder = self.indexer.embedder
        if embedder.earlier:
            embedder.successor.start(at_once=True)
            with suppress(Unavailable):
                embedder.successor.get(math.inf, report)
            waiting.for_successor(self.indexer, report)
        change = embedder.change
        return [change] if change else []

    def _find_rivals(self, workspace: str, report: Report) -> list[Notice]:
        try:
            waiting.for_work(partial(self.backlog.work_off, workspace), "Looking for rivals", report)
        except Broken:
            raise
        except Unavailable as error:
            return [Notice(Code.RIVALS_NOT_LOOKED_FOR, reason=reason(error))]
        return []

    def _fetch_provider_vectors(self, workspace: str, queues: list[EmbeddingQueue], report: Report) -> list[Notice]:
        if self.provider is None:
            return []
        partitions = {queue.partition: queue.workspace for queue in queues}
        try:
            self.provider.retry()
            self.provider.view(workspace, partitions, [], math.inf, report)
        except Unavailable as error:
            return [Notice(Code.PROVIDER_VECTORS_BEHIND, reason=reason(error))]
        return []

    def _drop_what_is_gone(self, workspace: str, report: Report) -> bool:
        """Whether the index now holds only what the files do."""
        mirrors = self.indexer.mirrors_of(workspace)
        self.indexer.recover()
        self.indexer.database.get(math.inf, report)
        for mirror in mirrors:
            waiting.for_keywords(mirror, mirror.reconcile(None), math.inf, report)
            if mirror.queue:
                mirror.queue.vectors.drop_unused()
                mirror.queue.partition.drop_cache()
        return all(mirror.queue for mirror in mirrors)


def _index_all(mirrors: list[Mirror], rebuild: bool, report: Report) -> list[EmbeddingQueue]:
    queues = [_index_keywords(mirror, rebuild, report) for mirror in mirrors]
    for queue in queues:
        waiting.for_vectors(queue, math.inf, report, bulk_too=True)
    return queues


def _index_keywords(mirror: Mirror, rebuild: bool, report: Report) -> EmbeddingQueue:
    waiting.for_keywords(mirror, mirror.reconcile(None, rebuild=rebuild), math.inf, report)
    if mirror.queue is None:
        raise Unavailable("Postgres stopped")
    return mirror.queue


def _count_messages(queue: EmbeddingQueue) -> int:
    """Narration counts too, as it does for `status`, although the index leaves it out."""
    workspace = queue.workspace
    with reading(Caller.of_task(workspace.home, workspace.name, "daemon"), workspace) as reader:
        return sum(conversation.messages for conversation in reader.dialogue.conversations())
