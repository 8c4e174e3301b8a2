"""What the evaluation of search returns."""

from dataclasses import dataclass

from cm_core.model.notice import Notice


@dataclass(frozen=True, kw_only=True)
class EvalQuery:
    """`message` is the id of the message that it was drawn from. `split` is `calibration` or `golden`."""

    id: str
    text: str
    length: str
    split: str
    message: str | None
    labels: int


@dataclass(frozen=True)
class EvalQueries:
    queries: list[EvalQuery]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Unlabelled:
    """`tiebreak` is true where the judges disagree."""

    query_id: str
    query: str
    id: str
    title: str
    text: str
    tiebreak: bool


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """`labelled` and `total` count results, and `queries_done` and `queries` count queries."""

    pending: list[Unlabelled]
    labelled: int
    total: int
    queries_done: int
    queries: int


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """Between the two judges, over the `pairs` that both have scored. `mode` is `dual` or `single`.

    Below a kappa of 0.70, `wilcoxon_p` says whether one scores higher throughout, and `thresholds` are recalibrated.
    """

    judges: list[str]
    pairs: int
    kappa: float | None
    mode: str
    thresholds: list[float]
    recalibrated_kappa: float | None
    wilcoxon_p: float | None
    lenient_judge: str | None
    tiebreaks: int
    kappa_with_user: list[float | None]


@dataclass(frozen=True, kw_only=True)
class Judged(Agreement):
    """`scores` has, for each result that was asked about by id, each judge's score."""

    judged: int
    scores: dict[str, dict[str, float]]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Means over the queries that have a relevant label. `intervals` are 95%, by the metric's name."""

    at: str
    split: str
    queries: int
    precision_at_5: float
    best_precision_at_5: float
    target: float
    recall_at_5: float
    mrr: float
    ndcg_at_10: float
    intervals: dict[str, list[float]]
    latency_ms: dict[str, float]
    user_labels: int
    model_labels: int
    # The share of the first five hits that have no label, and count as not relevant.
    unlabelled: float
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Drift(Evaluation):
    """`baseline` is the mean precision@5 of the last seven days. `changed` names model, settings, notes or labels."""

    baseline: float | None
    drifted: bool
    changed: list[str]


@dataclass(frozen=True)
class Drifts:
    """The oldest first."""

    runs: list[Drift]


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """`gain` is in nDCG@10 on the golden set, which had no part in the choice."""

    current: dict[str, float]
    best: dict[str, float]
    before: Evaluation
    after: Evaluation
    gain: float
    gain_interval: list[float]
    applied: bool
    warnings: list[Notice]
