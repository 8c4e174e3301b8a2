"""The evaluation's files as one value: the queries, the user's labels, and what follows from the judges' scores."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cm_core.model.errors import BadInput, NotFound, StoreError
from cm_core.model.results.eval import Agreement, EvalQuery
from cm_core.model.results.search import Hits
from cm_core.ops.caller import Caller
from cm_core.ops.eval import metrics
from cm_core.ops.reader import reading
from cm_core.ops.search import search
from cm_core.store import eval_files
from cm_core.text import naming

SPLITS = ("calibration", "golden")
# The split of a query that an agent has had judged, with texts of its own.
UNREVIEWED = "unreviewed"
DEPTH = 5
_USUAL_THRESHOLD, _AGREEING, _INTERCHANGEABLE, _WINDOW = 0.5, 0.70, 0.85, 100
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=\S)|\n\s*")


def length_of(text: str) -> str:
    sentences = len(_SENTENCE_END.split(text.strip()))
    return "short" if sentences <= 2 else "medium" if sentences <= 5 else "long"


@dataclass(frozen=True)
class _Pair:
    query_id: str
    id: str
    first: float
    second: float


class EvalSet:
    def __init__(self, caller: Caller) -> None:
        self.caller, self.workspace = caller, caller.workspace()
        stored, self.labels, self.judgements = (eval_files.load(self.workspace, kind) for kind in eval_files.KINDS)
        self.splits = [each.get("split") for each in stored.values()]
        self.queries = {query.id: query for query in self._queries(stored)} if stored else {}
        for name, results in self.judgements.items():
            if not all(map(_is_judgement, results.values())):
                raise StoreError(
                    f"{self.workspace.path}/eval/judgements/{name}.json is damaged. Delete it, and judge again."
                )
        for name, results in self.labels.items():
            if not all(label in (True, False) for label in results.values()):
                raise StoreError(f"{self.workspace.path}/eval/labels/{name}.json: each label must be true or false.")

    @property
    def reviewed(self) -> list[EvalQuery]:
        return [query for query in self.queries.values() if query.split != UNREVIEWED]

    def query(self, query_id: str) -> EvalQuery:
        if query_id not in self.queries:
            raise NotFound(f'There is no query "{naming.shorten(query_id, 60)}". cm eval queries lists them.')
        return self.queries[query_id]

    def hits(self, query: EvalQuery, limit: int, *, deep: bool = False, weights: tuple[float, ...] = ()) -> Hits:
        """A query's own message never counts."""
        found = search.search(self.caller, query.text, limit=limit + 1, deep=deep, _weights=weights, _quiet=True)
        return replace(found, hits=[hit for hit in found if hit.id != query.message][:limit])

    @cached_property
    def judges(self) -> list[str]:
        """The two models, by name."""
        return [self.caller.home.settings().judge(which).model for which in "ab"]

    def scores(self, query_id: str, result: str) -> dict[str, float]:
        return dict(self.judgements.get(query_id, {}).get(result, {}).get("scores", {}))

    def renew(self) -> None:
        """After scores have been added."""
        for name in ("mode", "_pairs", "_thresholds"):
            vars(self).pop(name, None)

    def gains(self, query_id: str) -> dict[str, float]:
        """The user's label, else the one that the judges agree on."""
        verdicts = {result: self.verdicts(query_id, result) for result in self.judgements.get(query_id, {})}
        agreed = {result: float(found.pop()) for result, found in verdicts.items() if len(found) == 1}
        return agreed | {result: float(bool(label)) for result, label in self.labels.get(query_id, {}).items()}

    def verdicts(self, query_id: str, result: str) -> set[bool]:
        """Two where the judges disagree. The first judge alone counts only where it was meant to be alone."""
        scores, judged = self.scores(query_id, result), self.judgements.get(query_id, {}).get(result, {})
        given = [
            scores[judge] >= at for judge, at in zip(self.judges, self._thresholds, strict=True) if judge in scores
        ]
        return set(given) if len(given) == 2 or (judged.get("alone") and self.judges[0] in scores) else set()

    def agreement(self) -> Agreement:
        pairs, kappa = self._pairs, self._kappa(self._pairs, [_USUAL_THRESHOLD] * 2)
        is_low = kappa is not None and kappa < _AGREEING
        differences = [round(each.first - each.second, 6) for each in pairs]
        p = metrics.wilcoxon(differences) if is_low else None
        open_ = (each for each in pairs if each.id not in self.labels.get(each.query_id, {}))
        return Agreement(
            judges=self.judges,
            pairs=len(pairs),
            kappa=kappa,
            mode=self.mode,
            thresholds=self._thresholds,
            recalibrated_kappa=self._kappa(pairs, self._thresholds) if is_low else None,
            wilcoxon_p=p,
            lenient_judge=self.judges[sum(differences) < 0] if p is not None and p < 0.05 else None,
            tiebreaks=sum(len(self.verdicts(each.query_id, each.id)) == 2 for each in open_),
            kappa_with_user=[
                metrics.kappa([(score >= at, label) for score, label in self._beside_user(judge)])
                for judge, at in zip(self.judges, self._thresholds, strict=True)
            ],
        )

    @cached_property
    def mode(self) -> str:
        """Replayed from the scores, so that no file has to hold it."""
        mode, window = "dual", Counter[tuple[bool, bool]]()
        verdicts = [(each.first >= _USUAL_THRESHOLD, each.second >= _USUAL_THRESHOLD) for each in self._pairs]
        for position, verdict in enumerate(verdicts):
            window[verdict] += 1
            if position >= _WINDOW:
                window[verdicts[position - _WINDOW]] -= 1
            if position >= _WINDOW - 1 and (kappa := metrics.kappa(window)) is not None:
                mode = "single" if kappa >= _INTERCHANGEABLE else "dual" if kappa < _AGREEING else mode
        return mode

    @cached_property
    def _pairs(self) -> list[_Pair]:
        """In the order in which they were scored."""
        found = [
            (str(each["at"]), _Pair(query_id, result, *(float(each["scores"][judge]) for judge in self.judges)))
            for query_id, results in self.judgements.items()
            for result, each in results.items()
            if set(self.judges) <= each["scores"].keys()
        ]
        return [pair for _, pair in sorted(found, key=lambda each: each[0])]

    @cached_property
    def _thresholds(self) -> list[float]:
        """Where the judges agree too little, each follows the user. With few labels, the second follows the first."""
        thresholds = [_USUAL_THRESHOLD] * 2
        if (kappa := self._kappa(self._pairs, thresholds)) is None or kappa >= _AGREEING:
            return thresholds
        for side, judge in enumerate(self.judges):
            known = self._beside_user(judge)
            if min(sum(label == each for _, label in known) for each in (False, True)) < 5:
                known = [(pair.second, pair.first >= thresholds[0]) for pair in self._pairs] if side else []
            thresholds[side] = metrics.best_threshold([s for s, _ in known], [t for _, t in known], _USUAL_THRESHOLD)
        return thresholds

    def _beside_user(self, judge: str) -> list[tuple[float, bool]]:
        labelled = ((self.scores(q, result), label) for q, own in self.labels.items() for result, label in own.items())
        return [(scores[judge], bool(label)) for scores, label in labelled if judge in scores]

    def _kappa(self, pairs: list[_Pair], thresholds: list[float]) -> float | None:
        return metrics.kappa([(each.first >= thresholds[0], each.second >= thresholds[1]) for each in pairs])

    def _queries(self, stored: dict[str, dict[str, Any]]) -> Iterator[EvalQuery]:
        """One whose message has been forgotten, or is on another machine, is left out."""
        with reading(self.caller, self.workspace) as reader:
            ids = (str(each["message"]) for each in stored.values() if each.get("message"))
            said = {message.id: message.text for message in reader.sources(ids).messages}
        for name, each in stored.items():
            if text := str(each.get("text") or said.get(str(each.get("message")), "")):
                split, count = str(each.get("split")), len(self.labels.get(name, ()))
                yield EvalQuery(
                    id=name, text=text, length=length_of(text), split=split, message=each.get("message"), labels=count
                )


def _is_judgement(stored: Any) -> bool:
    scores = stored.get("scores") if isinstance(stored, dict) and "at" in stored else None
    return isinstance(scores, dict) and all(isinstance(each, int | float) for each in scores.values())


def for_people(caller: Caller) -> EvalSet:
    if caller.is_agent:
        raise BadInput("Labels are the user's, and may concern private notes, so this is not open to agents.")
    return EvalSet(caller)
