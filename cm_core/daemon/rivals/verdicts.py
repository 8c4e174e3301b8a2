"""Runs the cross-encoder on pairs of statements, and remembers what it said."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial

from cm_core.config.settings import Settings
from cm_core.daemon.indexer.indexer import Indexer
from cm_core.daemon.model_use import ModelUse
from cm_core.model.errors import Unavailable
from cm_core.model.progress import Report
from cm_core.providers.local import kept_models
from cm_core.providers.local.embedder import Embedder
from cm_core.providers.local.reranker import Reranker
from cm_core.search.documents import text_hash
from cm_core.search.rivals.verdict import Comparer, Verdict

_MOST_REMEMBERED = 10_000


class Verdicts:
    def __init__(self, indexer: Indexer, models: ModelUse) -> None:
        self._indexer = indexer
        self._models = models
        # By a hash of the two texts, so that no text stays here after a forget.
        self._remembered: dict[bytes, Verdict] = {}

    @property
    def are_possible(self) -> bool:
        """The adapter that compares statements fits only the default cross-encoder."""
        return self._indexer.settings.reranker_model == Settings().reranker_model

    def comparer(self, embedder: Embedder, threads: Executor, deadline: float, report: Report) -> Comparer:
        """The cross-encoder is loaded only when there is a pair to read. Raises Unavailable then, if that fails."""
        return Comparer(partial(self._compare, threads, deadline, report), embedder.note_scale)

    def hurried_deadline(self, deadline: float) -> float:
        """For a caller who can wait while the cross-encoder is loaded, but not while it is downloaded."""
        indexer = self._indexer
        if indexer.reranker.value or kept_models.configured("reranker", indexer.home, indexer.settings):
            return deadline
        return time.monotonic()

    def _compare(
        self, threads: Executor, deadline: float, report: Report, pairs: Sequence[tuple[str, str]]
    ) -> list[Verdict]:
        keys = [text_hash(f"{earlier}\0{later}") for earlier, later in pairs]
        remembered = self._remembered
        missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in remembered}
        if missing:
            reranker = self._reranker(deadline, report)
            verdicts = threads.map(lambda pair: reranker.compare(*pair), missing.values())
            remembered.update(zip(missing, list(verdicts), strict=True))
        if len(remembered) > _MOST_REMEMBERED:
            self._remembered = {}
        return [remembered[key] for key in keys]

    def _reranker(self, deadline: float, report: Report) -> Reranker:
        reranker = self._models.reranker(deadline, report)
        if reranker.can_compare:
            return reranker
        # After an upgrade, the earlier form of the model serves until the new one is there.
        self._indexer.reranker.successor.get(deadline, report)
        self._indexer.reranker.switch()
        reranker = self._models.reranker(deadline, report)
        if not reranker.can_compare:
            raise Unavailable("the cross-encoder in use cannot compare statements")
        return reranker
