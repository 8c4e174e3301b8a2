"""Two statements of which the later may replace or repeat the earlier."""

from dataclasses import dataclass

RIVAL = "rival"
DUPLICATE = "duplicate"


@dataclass(frozen=True)
class Pair:
    """`earlier` is a note's id. `later` is one too, or for a rival it can be a message's. `confidence` is up to 1."""

    kind: str
    earlier: str
    later: str
    confidence: float
