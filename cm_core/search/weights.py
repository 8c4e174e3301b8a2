"""The weights of the formula that scores a chunk. docs/search.md shows the formula as a whole.

A change here moves every ranking, so measure it with `python -m bench.quality`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cm_core.model.errors import BadInput

# Added for a note's `relevance`. It is small, so that it decides only between hits that match about equally.
RELEVANCE_LIFT = {"critical": 0.03, "high": 0.015, "medium": 0.0, "low": -0.015}

# The weights that the table `[ranking]` of a workspace may set.
_SETTINGS = ("vector", "keyword", "graph", "speaker", "date", "salience", "fusion")
_LARGEST_SETTING = 10

# The default weights give the three channels about these shares of a score.
_USUAL_VECTOR_SHARE = 0.6
_USUAL_KEYWORD_SHARE = 0.3
_USUAL_GRAPH_SHARE = 0.1
# However large a share the graph is given, its weight at most doubles.
_LARGEST_GRAPH_FACTOR = 2


@dataclass(frozen=True)
class Weights:
    # The vector channel: the query's similarity to the chunk, to the chunk with one on each side, and to the whole
    # document. A chunk is a sentence or two, and often does not say by itself what it is about. They add up to 1.
    cosine: float = 0.40
    cosine_window: float = 0.30
    cosine_document: float = 0.30

    # The keyword channel: how much of the query is in each place of `ranking.Coverage`. The window counts most,
    # because the words of a question are often spread over the sentences around its answer.
    words: float = 0.05
    words_previous: float = 0.12
    words_window: float = 0.23
    words_document: float = 0.10
    words_head: float = 0.10
    # For the query, or its identifiers, as they were typed. Stems alone cannot tell near-twins apart.
    verbatim: float = 0.10

    # For a note whose name is the query. Without it, a note with little text loses to those that link to it.
    name: float = 0.30
    # Multiplies `ranking.shortness`, which keeps remarks such as "ok" down.
    length: float = 0.08

    # The rest are settings. The first two multiply their whole channel, and 0 switches it off.
    vector: float = 1.0
    keyword: float = 1.0
    # How much of the way a neighbour's score moves towards that of the hit which it is linked to.
    graph: float = 0.35
    # Added where the query names the speaker, and where it names the day.
    speaker: float = 0.15
    date: float = 0.30
    # Added in full for a note that is recalled very often. Off by default, so that use does not change a ranking.
    salience: float = 0.0
    # "scores" adds the parts up. "rrf" counts only a result's rank in each channel.
    fusion: str = "scores"

    @classmethod
    def of(cls, table: object, workspace: Path) -> "Weights":
        """Reads the table `[ranking]` of a workspace's settings. Keys of a later version are ignored."""
        if not isinstance(table, dict):
            return cls()
        settings = {name: value for name, value in table.items() if name in _SETTINGS}
        for name, value in settings.items():
            _check_setting(name, value, workspace / "memory.toml")
        return cls(**settings)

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
        raise BadInput(f'{file}: "ranking.{name}" must be a number from 0 to {_LARGEST_SETTING}.')
