"""Loads the embedder and the reranker. After an upgrade or a change of the settings, the earlier model serves on.

The configured model then loads beside it, as its successor, and is tried again and again if it cannot be fetched.
A reranker takes over as soon as it is loaded, and an embedder once `reembedding.py` has made its vectors.
"""

import logging
import math
import time
from collections.abc import Callable
from typing import TypeVar

from cm_core.config.home import Home
from cm_core.config.settings import Settings
from cm_core.daemon.indexer.background_load import BackgroundLoad
from cm_core.index import vectors
from cm_core.index.database import Database
from cm_core.model.errors import Unavailable, reason
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.progress import Report
from cm_core.providers.local import embedder, kept_models
from cm_core.providers.local.embedder import Embedder
from cm_core.providers.local.kept_models import KeptModel
from cm_core.providers.local.reranker import Reranker

T = TypeVar("T", bound=Embedder | Reranker)

# Nobody waits for a successor, and an attempt may download hundreds of megabytes.
_LONGEST_PAUSE_SECONDS = 3600

log = logging.getLogger(__name__)


class ModelInUse(BackgroundLoad[T]):
    """`value` is the model that answers now."""

    def __init__(
        self, make: Callable[..., T], role: str, home: Home, settings: Settings, on_ready: Callable[[], None]
    ) -> None:
        noun = "model" if role == "embedder" else role
        super().__init__(self._load_first, f"Loading the {noun}", on_ready)
        self.successor: BackgroundLoad[T] = BackgroundLoad(
            self._load_configured, f"Loading the new {noun}", lambda: None, longest_pause=_LONGEST_PAUSE_SECONDS
        )
        # The earlier model, for as long as it serves.
        self.earlier: KeptModel | None = None
        self.switched_at: float | None = None
        self._make = make
        self._role = role
        self._home = home
        self._settings = settings

    @property
    def change(self) -> Notice | None:
        """Says why the model in use is not the configured one."""
        earlier = self.earlier
        if earlier is None:
            return None
        old = kept_models.name_of(self._role, earlier.settings)
        new = kept_models.name_of(self._role, self._settings)
        state = self.successor.state
        if state.code is Code.FAILED:
            return Notice(Code.EARLIER_MODEL_KEPT, old=old, new=new, reason=state.facts["reason"])
        if state.code is Code.READY:
            return Notice(Code.NEW_MODEL_EMBEDDING, old=old, new=new)
        return Notice(Code.NEW_MODEL_LOADING, old=old, new=new)

    def load_successor(self) -> None:
        if self.earlier and self.value:
            self.successor.start()

    def switch(self) -> None:
        """Lets the successor take over, if it is loaded. The earlier model is freed when its last user ends."""
        successor = self.successor.value
        if successor is None:
            return
        kept_models.remember(self._role, self._home, KeptModel(successor.model, self._settings))
        # In this order: whoever sees that no change is under way must also see the new model.
        self.value = successor
        self.earlier = None
        self.switched_at = time.monotonic()
        self.successor.drop(successor)
        self._on_ready()

    def _choose_earlier(self, report: Report) -> KeptModel | None:
        """The model to begin with, unless that is the configured one."""
        if kept_models.configured(self._role, self._home, self._settings):
            return None
        return kept_models.stand_in(self._role, self._home, self._settings)

    def _load_first(self, report: Report) -> T:
        if earlier := self._choose_earlier(report):
            try:
                loaded = self._make(earlier.settings, self._home.cache, report, earlier.model)
            except Exception as error:
                log.warning("The earlier %s cannot be loaded: %s", self._role, reason(error))
            else:
                kept_models.remember(self._role, self._home, earlier)
                self.earlier = earlier
                return loaded
        loaded = self._load_configured(report)
        kept_models.remember(self._role, self._home, KeptModel(loaded.model, self._settings))
        self.earlier = None
        return loaded

    def _load_configured(self, report: Report) -> T:
        return self._make(self._settings, self._home.cache, report)


class EmbedderInUse(ModelInUse[Embedder]):
    """Begins with the model that has made the home's vectors, even if the configured one is at hand."""

    def __init__(
        self, home: Home, settings: Settings, database: BackgroundLoad[Database], on_ready: Callable[[], None]
    ) -> None:
        super().__init__(Embedder, "embedder", home, settings, on_ready)
        self._database = database

    def _choose_earlier(self, report: Report) -> KeptModel | None:
        configured = kept_models.configured(self._role, self._home, self._settings)
        wanted = embedder.fingerprint(configured, self._settings) if configured else None
        for kept in kept_models.last_used(self._role, self._home, self._settings):
            fingerprint = embedder.fingerprint(kept.model, kept.settings)
            if fingerprint == wanted:
                return None
            try:
                if vectors.has_any(self._database.get(math.inf, report), fingerprint):
                    return kept
            except Unavailable:
                # Postgres cannot say. If the other model were recorded now, these vectors would be given up.
                return kept_models.stand_in(self._role, self._home, self._settings)
        return super()._choose_earlier(report)
