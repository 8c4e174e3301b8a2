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
    seen, level = {start}, [start]
    for steps in range(1, depth + 1):
        reached = []
        for here in level:
            for edge in around(here):
                if is_new := edge.other not in seen:
                    seen.add(edge.other)
                    reached.append(edge.other)
                if is_new or (steps == 1 and edge.other != start):
                    yield steps, here, edge
        level = reached


def shortest_path(around: Around, start: str, end: str, longest: int) -> list[str]:
    """Empty if there is none within `longest` steps. It searches from both ends, so a hub is opened last."""
    before: list[dict[str, str | None]] = [{start: None}, {end: None}]
    levels = [[start], [end]]
    if start == end:
        return [start]
    for _ in range(longest):
        side = int(len(levels[1]) < len(levels[0]))
        level, levels[side] = levels[side], []
        for here in level:
            for edge in around(here):
                if edge.other not in before[side]:
                    before[side][edge.other] = here
                    levels[side].append(edge.other)
                    if edge.other in before[1 - side]:
                        return _trail(before[0], edge.other)[::-1] + _trail(before[1], edge.other)[1:]
    return []


def communities(notes: Collection[str], edges: Iterable[tuple[str, str, float]]) -> list[list[str]]:
    """Groups of two or more, by the Louvain method. The best connected member comes first."""
    import networkx

    graph = networkx.Graph()
    graph.add_nodes_from(sorted(notes))
    for first, second, weight in sorted(edges):
        if first != second and weight > 0 and first in graph and second in graph:
            graph.add_edge(first, second, weight=weight + graph.get_edge_data(first, second, {}).get("weight", 0))
    groups = networkx.community.louvain_communities(graph, seed=1) if graph.number_of_edges() else []
    strength = dict(graph.degree(weight="weight"))
    return [sorted(group, key=lambda note: (-strength[note], note)) for group in groups if len(group) > 1]


def _trail(before: dict[str, str | None], last: str) -> list[str]:
    trail = [last]
    while (earlier := before[trail[-1]]) is not None:
        trail.append(earlier)
    return trail


def centres(groups: Iterable[list[str]]) -> dict[str, str]:
    """For each note that is not alone in its community, the most central one of that."""
    return {each: group[0] for group in groups if len(group) > 1 for each in group}
