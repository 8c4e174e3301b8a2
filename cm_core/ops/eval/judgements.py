"""The judges' stored scores, and the verdicts that follow from them."""

from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from cm_core.config.home import Home
from cm_core.config.settings import FIRST_RELEASE_EMBEDDER
from cm_core.ops.eval.judge_pair import JudgePair
from cm_core.providers.local.pins import ENTAILMENT_MODEL

# As in the settings [judge_a] and [judge_b].
JUDGE_LETTERS = ("a", "b")


class Judgements:
    """`stored` has the judges' entries and `labels` the user's, both by query id and then by result id."""

    def __init__(self, home: Home, stored: dict[str, dict[str, Any]], labels: dict[str, dict[str, Any]]) -> None:
        self.stored = stored
        self._home = home
        self._labels = labels

    @cached_property
    def pairs(self) -> list[JudgePair]:
        """The two judges. If the second is not set, another pair follows, in which the embedder stands in for it.

        That pair judges when the NLI model is missing, and it has given the scores of earlier releases.
        """
        settings = self._home.settings()
        first, second = (settings.judge_model(letter) for letter in JUDGE_LETTERS)
        first = first or settings.reranker_model
        seconds = [second] if second else [ENTAILMENT_MODEL, settings.embedder_model]
        return [JudgePair([first, other], self.stored, self._labels) for other in seconds]

    @cached_property
    def _first_release_pair(self) -> JudgePair:
        """It judges no more, but its scores still count."""
        first, _ = self.pairs[0].judges
        return JudgePair([first, FIRST_RELEASE_EMBEDDER], self.stored, self._labels)

    @property
    def pair_in_use(self) -> JudgePair:
        """The first of the pairs that has scored anything."""
        return next((pair for pair in self.pairs if pair.has_scored), self.pairs[0])

    def pair_for(self, query_id: str, result_id: str) -> JudgePair | None:
        """The first pair that has done its part on a result."""
        pairs = [*self.pairs, self._first_release_pair] if len(self.pairs) > 1 else self.pairs
        return next((pair for pair in pairs if pair.verdicts(query_id, result_id)), None)

    def results_of(self, query_id: str) -> list[str]:
        """The ids of the query's results that have been judged, or wait for that."""
        return list(self.stored.get(query_id, {}))

    def has_judged(self, query_id: str) -> bool:
        return any(entry["scores"] for entry in self.stored.get(query_id, {}).values())

    def scores(self, query_id: str, result_id: str) -> dict[str, float]:
        """A result's scores, by the name of the model."""
        return self.pairs[0].scores(query_id, result_id)

    def add_result(self, query_id: str, result_id: str) -> dict[str, Any]:
        """Notes in memory that a result needs a label, and returns its entry."""
        entries = self.stored.setdefault(query_id, {})
        entry: dict[str, Any] = entries.setdefault(result_id, {"scores": {}, "at": _now()})
        return entry

    def add_score(self, query_id: str, result_id: str, judge: str, score: float, *, alone: bool) -> None:
        """Adds a score in memory. Call `recompute` once all of a query's scores are in."""
        entry = self.add_result(query_id, result_id)
        entry["scores"][judge] = round(score, 4)
        entry["at"] = _now()
        entry["alone"] = alone

    def recompute(self) -> None:
        """Drops what was computed from the scores, so that new ones are taken into account."""
        vars(self).pop("pairs", None)

    def verdict(self, query_id: str, result_id: str) -> bool | None:
        """Whether the judges find a result relevant. None if they disagree, or have not decided yet."""
        pair = self.pair_for(query_id, result_id)
        verdicts = pair.verdicts(query_id, result_id) if pair else set()
        return verdicts.pop() if len(verdicts) == 1 else None

    def needs_tiebreak(self, query_id: str, result_id: str) -> bool:
        """Whether the judges disagree on a result that the user has not labelled."""
        pair = self.pair_for(query_id, result_id)
        return pair is not None and pair.needs_tiebreak(query_id, result_id)


def is_valid_entry(entry: Any) -> bool:
    """Whether what a file holds for a result has a time, and a number for each model."""
    if not isinstance(entry, dict) or "at" not in entry:
        return False
    scores = entry.get("scores")
    return isinstance(scores, dict) and all(isinstance(score, int | float) for score in scores.values())


def _now() -> str:
    return datetime.now(UTC).isoformat()
