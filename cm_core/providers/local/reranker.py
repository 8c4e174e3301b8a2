"""The local cross-encoder: reads a query and a passage together, and says how well they fit.

With an adapter, the default one also reads two statements together, and says whether the later ends the earlier.
"""

from pathlib import Path

from cm_core.config.settings import Settings
from cm_core.model.errors import BadInput
from cm_core.model.progress import Report
from cm_core.providers.local import adapter, models
from cm_core.providers.local.encoder import Encoder
from cm_core.providers.local.models import Model
from cm_core.search.documents import Floats
from cm_core.search.rivals.verdict import Verdict
from cm_core.text.changes import restating, signs

# Time grows with the length, and a passage is a chunk or two.
_QUERY_CHARACTERS = 400
_MOST_TOKENS = 256
# Of each of two statements that are compared. The adapter has seen none that were much longer.
_STATEMENT_CHARACTERS = 320
_PLAIN_CHANGE = Verdict(ends=0.95, same=0.01)


class Reranker:
    def __init__(self, settings: Settings, cache: Path, report: Report, model: Model | None = None) -> None:
        """Runs the model that the settings name, or else the given one."""
        self.model = model or models.prepare(settings.reranker_model, cache, report)
        self._encoder = Encoder(self.model)
        # The first run is slow, so no search should be the one to make it.
        scores = self._scores("first", "run")
        if scores.size != 1:
            raise BadInput(f"{settings.reranker_model} gives {scores.size} numbers, and a reranker gives one score")

    def logit(self, query: str, passage: str) -> float:
        """Above 0 for a passage that answers the query, and far below for one that does not."""
        return float(self._scores(query, passage).item())

    def _scores(self, query: str, passage: str) -> Floats:
        pair = self._encoder.tokenizer.encode([query[:_QUERY_CHARACTERS], passage])
        return self._encoder.run(_shortened(pair.ids), pair.type_ids[:_MOST_TOKENS])

    @property
    def can_compare(self) -> bool:
        """The adapter fits only the weights that it was trained with."""
        return self._encoder.takes_adapter

    def compare(self, earlier: str, later: str) -> Verdict:
        """Says how likely it is that the later statement ends the earlier, and that it says the same."""
        earlier = earlier[:_STATEMENT_CHARACTERS]
        later = later[:_STATEMENT_CHARACTERS]
        if restating.has_only_new_value(earlier, later):
            return _PLAIN_CHANGE
        pair = self._encoder.tokenizer.encode([earlier, later])
        trained = adapter.trained()
        states = self._encoder.run_adapted(_shortened(pair.ids), trained.matrices)
        return trained.verdict(states, signs.of(earlier, later))


def _shortened(ids: list[int]) -> list[int]:
    if len(ids) <= _MOST_TOKENS:
        return ids
    closing_token = ids[-1]
    return [*ids[: _MOST_TOKENS - 1], closing_token]
