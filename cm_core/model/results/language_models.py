"""What language models give, and what they cost."""

from dataclasses import dataclass, field

from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.results.search import Hit

NO_ANSWER = "The memory has no answer to this."


@dataclass(frozen=True)
class Extract:
    """A sentence, and the id of the note or message in which it stands."""

    text: str
    id: str


@dataclass(frozen=True, kw_only=True)
class Answer:
    """`answer` is None where no language model has answered. `answered` is false too where the memory has none.

    `extract` is the sentence that holds the answer, and needs no language model. It is None if the memory has none.
    """

    answer: str | None
    answered: bool
    citations: list[str]
    confidence: float | None
    hits: list[Hit]
    extract: Extract | None = None
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Reflection:
    """With no evaluator, only `rubric` is set. `episode` is the id of the lesson that was stored."""

    reward: float | None = None
    reasoning: str | None = None
    reflection: str | None = None
    episode: str | None = None
    rubric: str | None = None
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Distilled:
    conversation: str
    insights: list[Reference]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Spending:
    """`cost` is None where the model's price is not known."""

    purpose: str
    model: str
    calls: int
    failed: int
    input_tokens: int
    output_tokens: int
    cost: float | None


@dataclass(frozen=True, kw_only=True)
class DailyCalls:
    """Today's calls of a kind that has a daily limit: "claude-code" or "background"."""

    kind: str
    calls: int
    limit: int


@dataclass(frozen=True, kw_only=True)
class Costs:
    """In euros."""

    month: str
    total: float
    budget: float
    stop: bool
    spending: list[Spending]
    days: dict[str, float]
    today: list[DailyCalls] = field(default_factory=list)
    warnings: list[Notice]
