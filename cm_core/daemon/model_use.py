"""Runs the models for clients, and keeps the cross-encoders in memory only while someone needs them."""

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial

from cm_core.daemon.indexer.indexer import Indexer
from cm_core.model.progress import Report
from cm_core.providers.local.reranker import Reranker

_MOST_THREADS = 4
_MOST_BACKGROUND_THREADS = 8
_BACKGROUND_NICENESS = 10
# An agent that was killed never says that its session has ended. It counts as open for this many idle times.
_SESSION_PATIENCE = 8
_UNUSED_RERANKER_SECONDS = 300


class ModelUse:
    def __init__(self, indexer: Indexer) -> None:
        self.threads = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        background_count = min(_usable_cores(), _MOST_BACKGROUND_THREADS)
        self.background_threads = ThreadPoolExecutor(background_count, initializer=_yield_to_searches)
        self._indexer = indexer
        self._idle_seconds = 60 * indexer.settings.daemon_idle_minutes
        self._session_seen_at: dict[str, float] = {}
        self._reranked_at = time.monotonic()
        # Cross-encoders other than the configured one, which judge an evaluation's results.
        self._judges: dict[str, Reranker] = {}

    def open_session(self, name: str) -> None:
        self._session_seen_at[name] = time.monotonic()
        self._indexer.load_reranker()

    def close_session(self, name: str) -> None:
        self._session_seen_at.pop(name, None)

    def has_open_session(self) -> bool:
        oldest = time.monotonic() - _SESSION_PATIENCE * self._idle_seconds
        return any(seen_at > oldest for seen_at in list(self._session_seen_at.values()))

    def reranker(self, deadline: float, report: Report) -> Reranker:
        """The configured cross-encoder. Raises Unavailable unless it is loaded by the deadline."""
        self._reranked_at = time.monotonic()
        return self._indexer.reranker.get(deadline, report)

    def cross_encoder(self, model: str, report: Report) -> Reranker:
        """Any cross-encoder, however long it takes to load."""
        settings = self._indexer.settings
        if model == settings.reranker_model:
            return self.reranker(math.inf, report)
        self._reranked_at = time.monotonic()
        judge = self._judges.get(model)
        if judge is None:
            judge = Reranker(replace(settings, reranker_model=model), self._indexer.home.cache, report)
            self._judges[model] = judge
        return judge

    def logits(self, reranker: Reranker, query: str, passages: list[str]) -> list[float]:
        self._reranked_at = time.monotonic()
        return list(self.threads.map(partial(reranker.logit, query), passages))

    def pair_logits(self, reranker: Reranker, pairs: list[tuple[str, str]]) -> list[float]:
        """For pairs of a query and a passage."""
        queries = [query for query, _ in pairs]
        passages = [passage for _, passage in pairs]
        return list(self.threads.map(reranker.logit, queries, passages))

    def unload_unused(self) -> None:
        now = time.monotonic()
        if self.has_open_session():
            self._reranked_at = now
        elif now - self._reranked_at > min(_UNUSED_RERANKER_SECONDS, self._idle_seconds / 2):
            self._indexer.unload_reranker()
            self._judges.clear()


def _usable_cores() -> int:
    affinity: Callable[[int], set[int]] | None = getattr(os, "sched_getaffinity", None)
    if affinity:
        return len(affinity(0))
    return os.cpu_count() or 1


def _yield_to_searches() -> None:
    # Only Linux gives a thread a priority of its own.
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _BACKGROUND_NICENESS)
