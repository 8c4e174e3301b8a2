"""The local cross-encoder: reads a query and a passage together, and says how well they fit."""

from pathlib import Path

from cm_core.config.settings import Settings
from cm_core.model.progress import Report
from cm_core.providers.local import models
from cm_core.providers.local.encoder import Encoder
from cm_core.providers.local.models import Model

# Time grows with the length, and a passage is a chunk or two.
_QUERY_CHARACTERS = 400
_MOST_TOKENS = 256


class Reranker:
    def __init__(self, settings: Settings, cache: Path, report: Report, model: Model | None = None) -> None:
        """Runs the model that the settings name, or else the given one."""
        self.model = model or models.prepare(settings.reranker_model, cache, report)
        self._encoder = Encoder(self.model)
        # The first run is slow, so no search should be the one to make it.
        self.logit("first", "run")

    def logit(self, query: str, passage: str) -> float:
        """Above 0 for a passage that answers the query, and far below for one that does not."""
        pair = self._encoder.tokenizer.encode([query[:_QUERY_CHARACTERS], passage])
        ids = pair.ids
        types = pair.type_ids
        if len(ids) > _MOST_TOKENS:
            closing_token = ids[-1]
            ids = [*ids[: _MOST_TOKENS - 1], closing_token]
            types = types[:_MOST_TOKENS]
        return float(self._encoder.run(ids, types).ravel()[0])
