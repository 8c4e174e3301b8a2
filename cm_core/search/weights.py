"""The weights that a workspace may set. Those that are fixed are with the formulas, in `scoring`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from cm_core.model.errors import BadInput

# Added for a note's `relevance`. It is small, so that it decides only between hits that match about equally.
RELEVANCE_LIFT = {"critical": 0.03, "high": 0.015, "medium": 0.0, "low": -0.015}

_LARGEST_SETTING = 10

# The default weights give the three channels about these shares of a score.
_USUAL_VECTOR_SHARE = 0.6
_USUAL_KEYWORD_SHARE = 0.3
_USUAL_GRAPH_SHARE = 0.1
# However large a share the graph is given, its weight at most doubles.
_LARGEST_GRAPH_FACTOR = 2


@dataclass(frozen=True)
class Weights:
    # Each multiplies its whole channel, and 0 switches it off.
    vector: float = 1.0
    keyword: float = 1.0
    # How much of the way a neighbour's score moves towards that of the hit which it is linked to.
    graph: float = 0.35
    # Added where the query names the speaker, and where it names the day.
    speaker: float = 0.15
    date: float = 0.20
    # Added in full for a note that is recalled very often. Off by default, so that use does not change a ranking.
    salience: float = 0.0
    # "scores" adds the parts up. "rrf" counts only a result's rank in each channel.
    fusion: str = "scores"

    @classmethod
    def of(cls, table: object, workspace: Path) -> "Weights":
        """Reads the table `[ranking]` of a workspace's settings. Keys of a later version are ignored."""
        if not table:
            return cls()
        if not isinstance(table, dict):
            file = workspace / "memory.toml"
            raise BadInput(f'{file}: "ranking" must be a table, such as [ranking] with graph = 0.5 below it.')
        settings = {field.name: table[field.name] for field in fields(cls) if field.name in table}
        for name, value in settings.items():
            _check_setting(name, value, workspace / "memory.toml")
        return cls(**settings)

    def numbers(self) -> dict[str, float]:
        """All settings but `fusion`, in the order in which a query gives them."""
        return {name: value for name, value in vars(self).items() if name != "fusion"}

    def with_numbers(self, values: Sequence[float]) -> "Weights":
        """Replaces the first of the `numbers`."""
        changed: dict[str, Any] = dict(zip(self.numbers(), values, strict=False))
        return replace(self, **changed)

    def mixed(self, shares: Sequence[float]) -> "Weights":
        """Returns weights that give these shares to the vector, keyword and graph channels, in that order."""
        if not shares:
            return self
        vector_share, keyword_share, graph_share = shares
        total = sum(shares)
        graph_factor = graph_share / total / _USUAL_GRAPH_SHARE
        return replace(
            self,
            vector=vector_share / total / _USUAL_VECTOR_SHARE,
            keyword=keyword_share / total / _USUAL_KEYWORD_SHARE,
            graph=self.graph * min(graph_factor, _LARGEST_GRAPH_FACTOR),
        )


def _check_setting(name: str, value: object, file: Path) -> None:
    if name == "fusion":
        if value not in ("scores", "rrf"):
            raise BadInput(f'{file}: "ranking.fusion" must be "scores" or "rrf".')
    elif isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _LARGEST_SETTING:
        raise BadInput(f'{file}: "ranking.{name}" must be a number from 0 to {_LARGEST_SETTING}, without quotes.')
