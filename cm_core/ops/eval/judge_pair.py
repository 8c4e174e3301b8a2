"""What follows from the scores of two judges: their thresholds and verdicts, and how far they agree."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from cm_core.model.results.eval import Agreement
from cm_core.ops.eval import metrics
from cm_core.providers.local.pins import ENTAILMENT_MODEL

# In dual mode both judges score every result. In single mode the second one only makes spot checks.
Mode = Literal["dual", "single"]

# A score at or above a judge's threshold means "relevant".
_USUAL_THRESHOLD = 0.5
# Below this kappa the judges agree too little, so both are needed and their thresholds are recalibrated.
_AGREEING_KAPPA = 0.70
# From this kappa on, one judge is enough.
_INTERCHANGEABLE_KAPPA = 0.85
# The mode goes by this many of the latest results that both judges have scored.
_WINDOW = 100
# A judge is calibrated against the user once it has scored this many relevant results, and as many others.
_MIN_LABELS_OF_EACH_KIND = 5
_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class _ScoredByBoth:
    query_id: str
    result_id: str
    first_score: float
    second_score: float
    at: str

    def verdicts(self, thresholds: list[float]) -> tuple[bool, bool]:
        return self.first_score >= thresholds[0], self.second_score >= thresholds[1]


class JudgePair:
    """`judges` names the two models. `stored` and `labels` are those of `Judgements`."""

    def __init__(self, judges: list[str], stored: dict[str, dict[str, Any]], labels: dict[str, dict[str, Any]]) -> None:
        self.judges = judges
        self._stored = stored
        self._labels = labels

    @property
    def has_scored(self) -> bool:
        return bool(self._scored_by_both)

    def scores(self, query_id: str, result_id: str) -> dict[str, float]:
        """A result's scores, by the name of the model."""
        return dict(self._entry(query_id, result_id).get("scores", {}))

    def verdicts(self, query_id: str, result_id: str) -> set[bool]:
        """The different verdicts on a result. One judge's counts only if it is the first's, given in single mode."""
        scores = self.scores(query_id, result_id)
        verdicts = set()
        for judge, threshold in zip(self.judges, self._thresholds, strict=True):
            if judge in scores:
                verdicts.add(scores[judge] >= threshold)
        first_judge, second_judge = self.judges
        is_meant_to_be_alone = self._entry(query_id, result_id).get("alone")
        if first_judge in scores and (second_judge in scores or is_meant_to_be_alone):
            return verdicts
        return set()

    def kappa_in_use(self) -> float | None:
        """At the thresholds that the verdicts go by."""
        return self._kappa_at(self._thresholds)

    def needs_tiebreak(self, query_id: str, result_id: str) -> bool:
        """Whether the judges disagree on a result that the user has not labelled."""
        if result_id in self._labels.get(query_id, {}):
            return False
        return self.verdicts(query_id, result_id) == {True, False}

    def agreement(self) -> Agreement:
        pairs = self._scored_by_both
        kappa = self._kappa_at([_USUAL_THRESHOLD, _USUAL_THRESHOLD])
        recalibrated_kappa = None
        wilcoxon_p = None
        lenient_judge = None
        if kappa is not None and kappa < _AGREEING_KAPPA:
            recalibrated_kappa = self._kappa_at(self._thresholds)
            differences = [round(pair.first_score - pair.second_score, 6) for pair in pairs]
            wilcoxon_p = metrics.wilcoxon(differences)
            if wilcoxon_p is not None and wilcoxon_p < _SIGNIFICANCE_LEVEL:
                first_judge, second_judge = self.judges
                lenient_judge = second_judge if sum(differences) < 0 else first_judge

        kappa_with_user = []
        for judge, threshold in zip(self.judges, self._thresholds, strict=True):
            verdicts_and_labels = [(score >= threshold, label) for score, label in self._scores_with_labels(judge)]
            kappa_with_user.append(metrics.kappa(verdicts_and_labels))
        tiebreaks = [pair for pair in pairs if self.needs_tiebreak(pair.query_id, pair.result_id)]

        return Agreement(
            judges=self.judges,
            pairs=len(pairs),
            kappa=kappa,
            mode=self.mode,
            thresholds=self._thresholds,
            recalibrated_kappa=recalibrated_kappa,
            wilcoxon_p=wilcoxon_p,
            lenient_judge=lenient_judge,
            tiebreaks=len(tiebreaks),
            kappa_with_user=kappa_with_user,
        )

    @cached_property
    def mode(self) -> Mode:
        """Whether one judge is enough. It is worked out by replaying all scores, so that no file has to hold it."""
        verdicts = [pair.verdicts([_USUAL_THRESHOLD, _USUAL_THRESHOLD]) for pair in self._scored_by_both]
        mode: Mode = "dual"
        window: Counter[tuple[bool, bool]] = Counter()
        for position, verdict in enumerate(verdicts):
            window[verdict] += 1
            if position >= _WINDOW:
                window[verdicts[position - _WINDOW]] -= 1
            if window.total() < _WINDOW:
                continue
            kappa = metrics.kappa(window)
            if kappa is None:
                continue
            # Between the two limits the mode stays as it is, so that it does not flip back and forth.
            if kappa >= _INTERCHANGEABLE_KAPPA:
                mode = "single"
            elif kappa < _AGREEING_KAPPA:
                mode = "dual"
        return mode

    def _entry(self, query_id: str, result_id: str) -> dict[str, Any]:
        entry: dict[str, Any] = self._stored.get(query_id, {}).get(result_id, {})
        return entry

    @cached_property
    def _scored_by_both(self) -> list[_ScoredByBoth]:
        """The results that both judges have scored, in the order in which that happened."""
        first_judge, second_judge = self.judges
        pairs = []
        for query_id, entries in self._stored.items():
            for result_id, entry in entries.items():
                scores = entry["scores"]
                if first_judge in scores and second_judge in scores:
                    first_score = float(scores[first_judge])
                    second_score = float(scores[second_judge])
                    pairs.append(_ScoredByBoth(query_id, result_id, first_score, second_score, str(entry["at"])))
        return sorted(pairs, key=lambda pair: pair.at)

    @cached_property
    def _thresholds(self) -> list[float]:
        """Each judge's threshold. If the judges agree too little, each is moved to where it best matches the user.

        Without enough labels, the first judge keeps the usual threshold, and the second is matched to the first.
        The NLI model is not: its scale has been set by measurement, and matching would cost it its independence.
        """
        usual = [_USUAL_THRESHOLD, _USUAL_THRESHOLD]
        kappa = self._kappa_at(usual)
        if kappa is None or kappa >= _AGREEING_KAPPA:
            return usual

        first_judge, second_judge = self.judges
        first_examples = self._scores_with_labels(first_judge)
        first_threshold = _USUAL_THRESHOLD
        if _has_enough_labels(first_examples):
            first_threshold = _fit_threshold(first_examples)

        second_examples = self._scores_with_labels(second_judge)
        if not _has_enough_labels(second_examples):
            if second_judge == ENTAILMENT_MODEL:
                return [first_threshold, _USUAL_THRESHOLD]
            pairs = self._scored_by_both
            second_examples = [(pair.second_score, pair.first_score >= first_threshold) for pair in pairs]
        return [first_threshold, _fit_threshold(second_examples)]

    def _scores_with_labels(self, judge: str) -> list[tuple[float, bool]]:
        """The judge's score and the user's label, for each result that has both."""
        examples = []
        for query_id, labels in self._labels.items():
            for result_id, label in labels.items():
                scores = self.scores(query_id, result_id)
                if judge in scores:
                    examples.append((scores[judge], bool(label)))
        return examples

    def _kappa_at(self, thresholds: list[float]) -> float | None:
        return metrics.kappa([pair.verdicts(thresholds) for pair in self._scored_by_both])


def _has_enough_labels(examples: list[tuple[float, bool]]) -> bool:
    labels = [label for _, label in examples]
    return min(labels.count(True), labels.count(False)) >= _MIN_LABELS_OF_EACH_KIND


def _fit_threshold(examples: list[tuple[float, bool]]) -> float:
    scores = [score for score, _ in examples]
    truths = [truth for _, truth in examples]
    return metrics.best_threshold(scores, truths, _USUAL_THRESHOLD)
