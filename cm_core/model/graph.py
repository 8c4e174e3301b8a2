"""Walks and groups a graph that is given as a function. No I/O."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple


class Edge(NamedTuple):
    """An edge as one of its ends sees it. `outgoing` says whether that end holds it."""

    other: str
    relation: str
    outgoing: bool
    weight: float
    note: str
    # As JSON, which few callers need to read.
    properties: str


Around = Callable[[str], Iterable[Edge]]


def walk(around: Around, start: str, depth: int) -> Iterator[tuple[int, str, Edge]]:
    """Each note once, nearest first, with its depth and the note before it. The start's own edges all come."""
    seen = {start}
    level = [start]
    for steps in range(1, depth + 1):
        reached = []
        for here in level:
            for edge in around(here):
                is_new = edge.other not in seen
                if is_new:
                    seen.add(edge.other)
                    reached.append(edge.other)
                if is_new or (steps == 1 and edge.other != start):
                    yield steps, here, edge
        level = reached


def shortest_path(around: Around, start: str, end: str, longest: int) -> list[str]:
    """Empty if there is none within `longest` steps. It searches from both ends, so a hub is opened last."""
    if start == end:
        return [start]
    forward = _Front(start)
    backward = _Front(end)
    for _ in range(longest):
        if len(backward.level) < len(forward.level):
            meeting = backward.advance(around, towards=forward)
        else:
            meeting = forward.advance(around, towards=backward)
        if meeting is not None:
            to_start = forward.trail_from(meeting)
            to_end = backward.trail_from(meeting)
            return to_start[::-1] + to_end[1:]
    return []


class _Front:
    """A breadth-first search from one end of a path."""

    def __init__(self, origin: str) -> None:
        self.level = [origin]
        self.reached_from: dict[str, str | None] = {origin: None}

    def advance(self, around: Around, towards: "_Front") -> str | None:
        """Goes one step further. Returns the note at which it meets the other search, if it does."""
        level = self.level
        self.level = []
        for here in level:
            for edge in around(here):
                if edge.other in self.reached_from:
                    continue
                self.reached_from[edge.other] = here
                self.level.append(edge.other)
                if edge.other in towards.reached_from:
                    return edge.other
        return None

    def trail_from(self, last: str) -> list[str]:
        """The way back to the origin."""
        trail = []
        here: str | None = last
        while here is not None:
            trail.append(here)
            here = self.reached_from[here]
        return trail


def communities(notes: Collection[str], edges: Iterable[tuple[str, str, float]]) -> list[list[str]]:
    """Groups of two or more, by the Louvain method. The best connected member comes first."""
    import networkx

    graph = networkx.Graph()
    graph.add_nodes_from(sorted(notes))
    for first, second, weight in sorted(edges):
        if first != second and weight > 0 and first in graph and second in graph:
            weight_so_far = graph.get_edge_data(first, second, {}).get("weight", 0)
            graph.add_edge(first, second, weight=weight_so_far + weight)
    if graph.number_of_edges() == 0:
        return []
    groups = networkx.community.louvain_communities(graph, seed=1)
    strength = dict(graph.degree(weight="weight"))
    return [sorted(group, key=lambda note: (-strength[note], note)) for group in groups if len(group) > 1]


def centres(groups: Iterable[list[str]]) -> dict[str, str]:
    """For each note that is not alone in its community, the most central one of that."""
    centre_of: dict[str, str] = {}
    for group in groups:
        if len(group) > 1:
            centre_of |= dict.fromkeys(group, group[0])
    return centre_of
