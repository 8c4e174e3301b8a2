"""Holds what the daemon searches with: Postgres, the models, and a mirror of each workspace's files."""

import logging
import os
import threading
import time
from contextlib import suppress

from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.daemon.indexer import file_events
from cm_core.daemon.indexer.background_load import BackgroundLoad
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.mirror import Mirror
from cm_core.daemon.indexer.model_in_use import EmbedderInUse, ModelInUse
from cm_core.daemon.indexer.watcher import Watcher
from cm_core.daemon.turns import Turns
from cm_core.index import partition
from cm_core.index.database import Database
from cm_core.index.postgres import transfer
from cm_core.index.postgres.cluster import Cluster
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.progress import Report
from cm_core.providers.local.reranker import Reranker
from cm_core.store import dialogue, steps
from cm_core.store.catalog.catalog import open_catalog
from cm_core.store.git import hand_edits
from cm_core.store.workspace import Workspace, names

# How long the daemon, when it ends, waits for a commit that is under way.
_COMMIT_SECONDS = 30

log = logging.getLogger(__name__)


class Indexer:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.home = home
        self.settings = settings
        self.stopped = threading.Event()
        self.has_text_to_embed = threading.Event()
        self.searches = Turns()
        self.database = BackgroundLoad(self._open_database, "Starting Postgres", self._reconcile_all)
        self.embedder = EmbedderInUse(home, settings, self.database, self._reconcile_all)
        self.reranker = ModelInUse(Reranker, "reranker", home, settings, lambda: None)
        # How many chunks the embedder's successor has embedded, and what has last stopped it.
        self.reembedded = 0
        self.reembedding_failure: Exception | None = None
        self._cluster = None if home.database_url else Cluster(home)
        self._wants_reranker = False
        # Where the vectors wait while the cluster is replaced.
        self._carried = home.state / "carried"
        # By the workspace's name, and whether the mirror is that of its messages.
        self._mirrors: dict[tuple[str, bool], Mirror] = {}
        self._lock = threading.RLock()
        self._committing = threading.Lock()
        self._watcher = Watcher(self._on_file_event)
        self.database.start()
        self.embedder.start()

    def mirror(self, name: str) -> Mirror:
        """That of a workspace's notes."""
        return self._mirror_for(Workspace.open(self.home, name), has_messages=False)

    def mirrors_of(self, name: str) -> list[Mirror]:
        """That of the notes, and that of the messages if there ever were any."""
        workspace = Workspace.open(self.home, name)
        notes = self._mirror_for(workspace, has_messages=False)
        has_messages = (workspace.name, True) in self._mirrors or os.path.isdir(dialogue.root(workspace))
        return [notes, self._mirror_for(workspace, has_messages=True)] if has_messages else [notes]

    def mirrors(self) -> list[Mirror]:
        return list(self._mirrors.values())

    def load_reranker(self) -> None:
        """After the embedder, which matters more."""
        self._wants_reranker = True
        if self.embedder.value:
            self.reranker.start()

    def unload_reranker(self) -> None:
        self._wants_reranker = False
        if reranker := self.reranker.value:
            self.reranker.drop(reranker)

    def renew(self, *, carry: bool) -> None:
        """Replace the private cluster by a new one. Without `carry`, that starts empty."""
        with self._lock:
            if not self._cluster:
                return
            if database := self.database.value:
                with suppress(Unavailable, OSError):
                    if carry:
                        transfer.dump(database, self._carried)
                    else:
                        transfer.discard(self._carried)
                database.close()
                self.database.drop(database)
            self._cluster.discard()
            self.database.start(at_once=True)

    def recover(self) -> None:
        """Open Postgres again after it failed."""
        with self._lock:
            database = self.database.value
            if database and database.failure and not self.stopped.is_set():
                log.warning("%s", database.failure)
                database.close()
                if self._cluster and database.failure.damaged:
                    self._cluster.discard()
                self.database.drop(database)
                self.database.start()

    @property
    def is_busy(self) -> bool:
        if self.embedder.successor.value and self.database.value and not self.reembedding_failure:
            return True
        return not all(queue.is_empty for queue in self.usable_queues())

    def usable_queues(self) -> list[EmbeddingQueue]:
        """Those that have a model and a working database."""
        queues = [mirror.queue for mirror in self.mirrors()]
        return [queue for queue in queues if queue and queue.embedder and not queue.partition.database.failure]

    def finished_queues(self, name: str) -> list[EmbeddingQueue]:
        """That of a workspace's notes, and that of its messages if there is one. None that still lacks vectors.

        The list is empty while those of the notes are missing.
        """
        queues = [queue for queue in self.usable_queues() if queue.workspace.name == name]
        queues = [queue for queue in queues if queue.is_empty and queue.embedder is self.embedder.value]
        queues.sort(key=lambda queue: queue.has_messages)
        if not queues or queues[0].has_messages:
            return []
        return queues

    def follow_workspaces(self) -> None:
        """Drops the mirrors of workspaces that are gone, and adds those that are missing."""
        existing = names(self.home)
        with self._lock:
            for name, has_messages in list(self._mirrors):
                if name not in existing:
                    self._mirrors.pop((name, has_messages)).close()
            mirrored = {name for name, _ in self._mirrors}
        new = [name for name in existing if name not in mirrored]
        # One new workspace at a time, so that the one that a client asks for comes first.
        for name in new[:1] + self._with_first_messages():
            with suppress(ContextMemoryError):
                self.mirrors_of(name)

    def watch(self, workspace: Workspace) -> bool:
        """Watches the workspace's folders for changes. False if the system does not let us watch them all."""
        # One watch serves the whole home, because the system allows a user few of them.
        folders = [workspace.path if workspace.path.is_symlink() else self.home.path]
        if workspace.vault:
            folders.append(workspace.vault)
        with self._lock:
            are_watched = [self._watcher.covers(folder) for folder in folders]
        return all(are_watched)

    def commit(self, mirror: Mirror) -> None:
        """Commits hand edits or new messages. If that does not work, it falls due again."""
        mirror.edited_at = None
        is_committed = False
        try:
            with self._committing:
                is_committed = _commit(mirror)
        finally:
            if not is_committed:
                mirror.edited_at = time.monotonic()

    def stop(self, *, commit: bool) -> None:
        self.stopped.set()
        if database := self.database.value:
            database.close()
        if self._cluster:
            self._cluster.close()
        for mirror in self.mirrors():
            if commit and mirror.edited_at is not None:
                try:
                    self.commit(mirror)
                except Exception as error:
                    log.warning("%s, commit: %s", mirror.name, reason(error))
        # Kept for good, so that the process does not end in the middle of a commit.
        self._committing.acquire(timeout=_COMMIT_SECONDS)

    def _mirror_for(self, workspace: Workspace, *, has_messages: bool) -> Mirror:
        with self._lock:
            mirror = self._mirrors.get((workspace.name, has_messages))
            if mirror is None:
                mirror = Mirror(workspace, has_messages, self.database, self.embedder, self.has_text_to_embed)
                self._mirrors[workspace.name, has_messages] = mirror
            elif mirror.workspace == workspace and mirror.workspace.id == workspace.id:
                return mirror
            # It is new, was made anew, or has another vault now.
            mirror.workspace = workspace
            self.watch(workspace)
        mirror.reconcile(None)
        return mirror

    def _open_database(self, report: Report) -> Database:
        address = self._cluster.start(report) if self._cluster else None
        try:
            database = Database(self.home, address)
            if self._cluster:
                transfer.load(database, self._carried)
        except Unavailable:
            if not self._cluster:
                raise
            # It runs but cannot be used, so its files are damaged.
            self._cluster.discard()
            database = Database(self.home, self._cluster.start(report))
        # With no workspace at all, it is more likely that the home's drive is missing.
        if existing := names(self.home):
            partition.keep_only(database, existing)
        return database

    def _reconcile_all(self) -> None:
        if self._wants_reranker:
            self.load_reranker()
        for mirror in self.mirrors():
            mirror.reconcile()

    def _with_first_messages(self) -> list[str]:
        """The workspaces that have messages by now, and no mirror of them yet."""
        workspaces = [mirror.workspace for mirror in self.mirrors()]
        unmirrored = [workspace for workspace in workspaces if (workspace.name, True) not in self._mirrors]
        return [workspace.name for workspace in unmirrored if os.path.isdir(dialogue.root(workspace))]

    def _on_file_event(self, path: str, is_folder: bool) -> None:
        if self.stopped.is_set():
            # Reading the files now could bring back a state folder that someone is deleting.
            return
        if file_events.is_own_log(path):
            return
        for mirror in self.mirrors():
            file_events.pass_to(mirror, path, is_folder)


def _commit(mirror: Mirror) -> bool:
    """Whether git has taken the commit."""
    with open_catalog(mirror.workspace) as catalog:
        if mirror.has_messages:
            with dialogue.lock(mirror.workspace):
                dialogue.commit(mirror.workspace)
                steps.commit(mirror.workspace)
            return True
        warnings = hand_edits.commit(catalog)
        return not warnings
