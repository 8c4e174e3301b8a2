"""The local embedder: text in, unit vector out."""

import math
import threading
from concurrent.futures import Future
from pathlib import Path

import numpy as np

from cm_core.config.home import short_hash
from cm_core.config.settings import Settings, prefix
from cm_core.model.errors import BadInput, Unavailable
from cm_core.model.progress import Report
from cm_core.providers.local import models
from cm_core.providers.local.encoder import Encoder
from cm_core.providers.local.models import Model
from cm_core.providers.local.pooling import pooled
from cm_core.search.documents import Floats
from cm_core.search.meaning import PROBES, Scale
from cm_core.search.ranking import unit

_REMEMBERED_QUERIES = 64
_FINGERPRINT_LENGTH = 16
# Each input of the model has an opening and a closing token.
_SPECIAL_TOKENS = 2
# A model that gives no more numbers than this for a text is a classifier.
_MOST_SCORES = 3
# One on each line. Like the `PROBES`, they have nothing in common.
_PROBE_PARAGRAPHS = Path(__file__).with_name("probe_paragraphs.txt")
# These say what any programmer asks for or answers, and nothing about a certain program.
_PROBE_TASKS = Path(__file__).with_name("probe_tasks.txt")


class NeedsDefaultEmbedder(Unavailable):
    """What was trained on the default embedder fits no other, so trying again does not help."""

    def __init__(self, work: str) -> None:
        super().__init__(f"{work} needs the default embedder")


class Embedder:
    def __init__(self, settings: Settings, cache: Path, report: Report, model: Model | None = None) -> None:
        """Runs the model that the settings name, or else the given one."""
        self.model = model or models.prepare(settings.embedder_model, cache, report)
        self._encoder = Encoder(self.model)
        self._query_prefix = prefix("query", settings.embedder_query_prefix, settings.embedder_model)
        self._passage_prefix = _passage_prefix(settings)
        self.fingerprint = fingerprint(self.model, settings)
        self._lock = threading.Lock()
        self._recent_queries: dict[str, Future[Floats]] = {}
        probes = np.stack([self.passage(text) for text in PROBES])
        self.dimensions: int = probes.shape[1]
        if self.dimensions <= _MOST_SCORES:
            raise BadInput(f"{settings.embedder_model} gives scores and not vectors, so it cannot be the embedder")
        # For comparing a query with texts.
        tasks = [self.passage(text) for text in _PROBE_TASKS.read_text(encoding="utf-8").splitlines()]
        self.scale = Scale.of(probes).with_tasks(np.stack(tasks))
        # For comparing notes with each other. Long ones also have in common what sets paragraphs apart from sentences.
        paragraphs = [self.passage(text) for text in _PROBE_PARAGRAPHS.read_text(encoding="utf-8").splitlines()]
        self.note_scale = Scale.of(np.vstack([probes, *paragraphs]))

    def query(self, text: str) -> Floats:
        """A query's vector. The last few are remembered, so that a search can ask for one before it needs it."""
        with self._lock:
            is_new = text not in self._recent_queries
            if is_new:
                latest = list(self._recent_queries.items())[-_REMEMBERED_QUERIES:]
                self._recent_queries = dict(latest)
                self._recent_queries[text] = Future()
            pending = self._recent_queries[text]
        # The first thread to ask does the work, and the others wait for it.
        if is_new:
            try:
                pending.set_result(self._embed(self._query_prefix + text))
            except BaseException as error:
                pending.set_exception(error)
                self._recent_queries.pop(text, None)
        return pending.result()

    def passage(self, text: str) -> Floats:
        return self._embed(self._passage_prefix + text)

    def _embed(self, text: str) -> Floats:
        """A text that overflows the model's window is read in equal parts, so that none of it is cut off."""
        tokenizer = self._encoder.tokenizer
        # A model that adds no tokens of its own has none for an empty text.
        ids = tokenizer.encode(text).ids or tokenizer.encode("-").ids
        if len(ids) <= self.model.window:
            return unit(pooled(self._encoder.run(ids), self.model.pooling))
        opening, *tokens, closing = ids
        tokens_per_part = self.model.window - _SPECIAL_TOKENS
        parts = math.ceil(len(tokens) / tokens_per_part)
        vectors = []
        for part in range(parts):
            start = len(tokens) * part // parts
            end = len(tokens) * (part + 1) // parts
            states = self._encoder.run([opening, *tokens[start:end], closing])
            vectors.append(pooled(states, self.model.pooling))
        return unit(np.mean(vectors, axis=0))


def fingerprint(model: Model, settings: Settings) -> str:
    """Stored vectors are keyed by this, so it changes whenever they would come out differently."""
    return short_hash(model.fingerprint + _passage_prefix(settings), _FINGERPRINT_LENGTH)


def _passage_prefix(settings: Settings) -> str:
    return prefix("passage", settings.embedder_passage_prefix, settings.embedder_model)
