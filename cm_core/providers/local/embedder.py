"""The local embedder: text in, unit vector out."""

import re
import threading
from concurrent.futures import Future
from pathlib import Path

import numpy as np

from cm_core.config.home import short_hash
from cm_core.config.settings import Settings
from cm_core.model.progress import Report
from cm_core.providers.local import models
from cm_core.providers.local.encoder import Encoder
from cm_core.search.documents import Floats
from cm_core.search.ranking import unit

_REMEMBERED = 64
UNRELATED = (
    "The build fails when the cache is full.",
    "Grandmother baked an apple pie on Sunday.",
    "The treaty was signed after a long war.",
    "Penguins huddle together in winter.",
    "Interest rates rose by half a point.",
    "She plays the violin in an orchestra.",
)


class Embedder:
    def __init__(self, settings: Settings, cache: Path, report: Report) -> None:
        self._model = models.prepare(settings.embedder_model, cache, report)
        self._encoder = Encoder(self._model)
        is_e5 = re.search(r"(?i)(?<![a-z0-9])e5(?![a-z0-9])", Path(settings.embedder_model).name)
        query, passage = settings.embedder_query_prefix, settings.embedder_passage_prefix
        self._query_prefix = ("query: " if is_e5 else "") if query is None else query
        self._passage_prefix = ("passage: " if is_e5 else "") if passage is None else passage
        self.fingerprint = short_hash(self._model.fingerprint + self._passage_prefix, 16)
        self._lock = threading.Lock()
        self._recent: dict[str, Future[Floats]] = {}
        passages = np.stack([*map(self.passage, UNRELATED)])
        self.dimensions: int = passages.shape[1]
        self._unrelated = floor(np.stack([*map(self.query, UNRELATED)]), passages)

    def query(self, text: str) -> Floats:
        """The last few are remembered, so that a search can ask for its vector before it needs it."""
        with self._lock:
            if is_new := text not in self._recent:
                self._recent = dict([*self._recent.items()][-_REMEMBERED:]) | {text: Future()}
            pending = self._recent[text]
        if is_new:
            try:
                pending.set_result(self._embed(self._query_prefix + text))
            except BaseException as error:
                pending.set_exception(error)
                self._recent.pop(text, None)
        return pending.result()

    def passage(self, text: str) -> Floats:
        return self._embed(self._passage_prefix + text)

    def similarity(self, cosines: Floats) -> Floats:
        """Cosines on a scale where unrelated texts get 0. E5 gives those about 0.7, and other models about 0."""
        return (cosines - self._unrelated) / (1 - self._unrelated)

    def _embed(self, text: str) -> Floats:
        """A text that overflows the model's window is read in parts, so that none of it is cut off."""
        ids = self._encoder.tokenizer.encode(text, padding=None, truncation=None).ids
        first, *inner, last = ids
        parts = max(1, -(-len(inner) // (self._model.window - 2)))
        vectors = []
        for part in range(parts):
            states = self._encoder.run(
                [first, *inner[len(inner) * part // parts : len(inner) * (part + 1) // parts], last]
            )
            vectors.append(
                states if states.ndim == 1 else states[0] if self._model.pooling == "first" else states.mean(0)
            )
        return unit(np.mean(vectors, axis=0))


def floor(queries: Floats, passages: Floats) -> float:
    """The cosine that a model gives to unrelated texts, from its vectors for `UNRELATED`."""
    cosines = queries @ passages.T
    return min(max(float(cosines[~np.eye(len(cosines), dtype=bool)].mean()), 0.0), 0.99)
