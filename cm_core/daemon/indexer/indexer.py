"""The daemon's background work: Postgres, the model, a mirror for each workspace, and what falls due."""

import logging
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.daemon.indexer.background_load import BackgroundLoad
from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.indexer.mirror import Mirror
from cm_core.daemon.indexer.watcher import Watcher
from cm_core.index import partition
from cm_core.index.database import Database
from cm_core.index.postgres import transfer
from cm_core.index.postgres.cluster import Cluster
from cm_core.model.errors import ContextMemoryError, Unavailable, reason
from cm_core.model.progress import Report
from cm_core.providers.local.embedder import Embedder
from cm_core.providers.local.reranker import Reranker
from cm_core.store import dialogue, scan
from cm_core.store.catalog import catalog as catalogs
from cm_core.store.git import hand_edits
from cm_core.store.workspace import Workspace, names

# Network drives send no events, and events get lost.
_SCAN_SECONDS, _UNWATCHED_SCAN_SECONDS = 120, 2
# Long enough for text to come back after a `git checkout` or an undo.
_KEEP_UNUSED_VECTORS_SECONDS = 600
# Messages are committed after this many times the quiet that a note needs.
_DIALOGUE_PATIENCE = 15

log = logging.getLogger(__name__)


class Indexer:
    def __init__(self, home: Home, settings: Settings) -> None:
        self.home, self.settings = home, settings
        self.database = BackgroundLoad(self._open_database, "Starting Postgres", self._reconcile_all)
        self.embedder = BackgroundLoad(
            partial(Embedder, settings, home.cache), "Loading the model", self._reconcile_all
        )
        self.reranker = BackgroundLoad(partial(Reranker, settings, home.cache), "Loading the reranker", lambda: None)
        self._cluster = None if home.database_url else Cluster(home)
        self._wants_reranker = False
        self._carried = home.state / "carried"
        self._mirrors: dict[tuple[str, bool], Mirror] = {}
        self._lock = threading.RLock()
        self._work, self.stopped = threading.Event(), threading.Event()
        self._committing = threading.Lock()
        self._watcher = Watcher(self._notice)
        self.database.start()
        self.embedder.start()
        for loop in (self._embed, self._keep_house, self._build_indexes):
            threading.Thread(target=loop, daemon=True).start()

    def mirror(self, name: str, *, has_messages: bool = False) -> Mirror:
        workspace = Workspace.open(self.home, name)
        with self._lock:
            if (mirror := self._mirrors.get((name, has_messages))) is None:
                mirror = Mirror(workspace, has_messages, self.database, self.embedder, self._work)
                self._mirrors[name, has_messages] = mirror
            elif mirror.workspace == workspace and mirror.workspace.id == workspace.id:
                return mirror
            # It is new, was made anew, or has another vault now.
            mirror.workspace = workspace
            self._is_watched(workspace)
        mirror.reconcile(None)
        return mirror

    def both(self, name: str) -> list[Mirror]:
        """That of the notes, and that of the messages if there ever were any."""
        notes = self.mirror(name)
        has_messages = (name, True) in self._mirrors or dialogue.root(notes.workspace).is_dir()
        return [notes, self.mirror(name, has_messages=True)] if has_messages else [notes]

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
                    transfer.dump(database, self._carried) if carry else transfer.discard(self._carried)
                database.close()
                self.database.drop(database)
            self._cluster.discard()
            self.database.start(at_once=True)

    def recover(self) -> None:
        """Open Postgres again after it failed."""
        with self._lock:
            if (database := self.database.value) and database.failure and not self.stopped.is_set():
                log.warning("%s", database.failure)
                database.close()
                if self._cluster and database.failure.damaged:
                    self._cluster.discard()
                self.database.drop(database)
                self.database.start()

    @property
    def is_busy(self) -> bool:
        return any(backlog.urgent or backlog.bulk for backlog in self._backlogs())

    def stop(self, *, commit: bool) -> None:
        self.stopped.set()
        if database := self.database.value:
            database.close()
        if self._cluster:
            self._cluster.close()
        for mirror in self.mirrors():
            if commit and mirror.edited_at is not None:
                self._commit(mirror)
        # Kept for good, so that the process does not end in the middle of a commit.
        self._committing.acquire(timeout=30)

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

    def _is_watched(self, workspace: Workspace) -> bool:
        # One watch serves the whole home, because the system allows a user few of them.
        own = workspace.path if workspace.path.is_symlink() else self.home.path
        with self._lock:
            return all([self._watcher.covers(folder) for folder in (own, workspace.vault) if folder])  # noqa: C419

    def _notice(self, path: str, whole: bool) -> None:
        for mirror in self.mirrors():
            if mirror.has_messages:
                _notice_dialogue(mirror, path, whole)
                continue
            for prefix, root in mirror.workspace.roots().items():
                if whole and f"{root}/".startswith(f"{path}/"):
                    mirror.reconcile(None)
                elif path.startswith(f"{root}/") and not scan.is_hidden(inner := prefix + path[len(f"{root}/") :]):
                    if (whole and not inner.startswith(dialogue.FOLDER)) or scan.counts(inner):
                        mirror.edited_at = time.monotonic()
                        mirror.reconcile(None if whole or inner == scan.IGNORE_FILE else [inner])
                elif path == f"{root}/{scan.IGNORE_FILE}":
                    mirror.reconcile(None)

    def _backlogs(self) -> list[EmbeddingQueue]:
        backlogs = (mirror.backlog for mirror in self.mirrors())
        return [b for b in backlogs if b and b.embedder and not b.shelf.database.failure]

    def _embed(self) -> None:
        threads = ThreadPoolExecutor(min(_cores(), 8), initializer=_yield_to_searches)
        while not self.stopped.is_set():
            self._work.clear()
            backlogs = self._backlogs()
            with self._surviving(pause=1):
                if due := [b for b in backlogs if b.urgent] or [b for b in backlogs if b.bulk]:
                    due[0].step(threads)
                    continue
                for backlog in backlogs:
                    if _has_passed(_KEEP_UNUSED_VECTORS_SECONDS, backlog.changed_at):
                        backlog.changed_at = None
                        remote = self.settings.remote("embedder")
                        backlog.vectors.prune(remote.fingerprint if remote else None)
                self._work.wait(60)

    def _build_indexes(self) -> None:
        while not self.stopped.wait(2):
            for backlog in self._backlogs():
                if backlog.vectors.needs_index and not backlog.bulk:
                    with self._surviving(pause=600):
                        backlog.vectors.build_index()

    def _keep_house(self) -> None:
        while not self.stopped.wait(min(1, self.settings.daemon_commit_after_seconds / 2)):
            self.recover()
            with self._surviving(pause=10):
                existing = names(self.home)
                with self._lock:
                    for gone in [key for key in self._mirrors if key[0] not in existing]:
                        self._mirrors.pop(gone).close()
                # One at a time, so that the workspace that a client asks for comes first.
                known = {name for name, _ in list(self._mirrors)}
                for name in [name for name in existing if name not in known][:1]:
                    with suppress(ContextMemoryError):
                        self.both(name)
            for mirror in self.mirrors():
                name = mirror.workspace.name
                if (name, True) not in self._mirrors and os.path.isdir(dialogue.root(mirror.workspace)):
                    with suppress(ContextMemoryError):
                        self.both(name)
                interval = _SCAN_SECONDS if self._is_watched(mirror.workspace) else _UNWATCHED_SCAN_SECONDS
                if _has_passed(interval, mirror.scanned_at):
                    mirror.reconcile(None)
                quiet = self.settings.daemon_commit_after_seconds * (_DIALOGUE_PATIENCE if mirror.has_messages else 1)
                if _has_passed(quiet, mirror.edited_at):
                    self._commit(mirror)

    def _commit(self, mirror: Mirror) -> None:
        mirror.edited_at, done = None, False
        with self._committing, self._surviving(pause=0), catalogs.opened(mirror.workspace) as catalog:
            if mirror.has_messages:
                with dialogue.lock(mirror.workspace):
                    dialogue.commit(mirror.workspace)
            done = mirror.has_messages or not hand_edits.commit(catalog)
        if not done:
            mirror.edited_at = time.monotonic()

    @contextmanager
    def _surviving(self, pause: float) -> Iterator[None]:
        """A background loop logs a failure and goes on."""
        try:
            yield
        except Exception as error:
            if not self.stopped.is_set():
                log.warning("%s", reason(error), exc_info=not isinstance(error, ContextMemoryError))
                self.stopped.wait(pause)


def _notice_dialogue(mirror: Mirror, path: str, whole: bool) -> None:
    folder = f"{dialogue.root(mirror.workspace)}/"
    inner = path.removeprefix(folder)
    if (whole and folder.startswith(f"{path}/")) or (
        inner != path and inner[:1].isdigit() and (whole or path.endswith(".jsonl"))
    ):
        mirror.edited_at = time.monotonic()
        mirror.reconcile(None if whole else [inner.rpartition("/")[2].partition(".")[0]])


def _has_passed(seconds: float, since: float | None) -> bool:
    return since is not None and time.monotonic() - since >= seconds


def _cores() -> int:
    usable: Callable[[int], set[int]] | None = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1


def _yield_to_searches() -> None:
    # Only Linux gives a thread a priority of its own.
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
