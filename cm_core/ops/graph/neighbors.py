"""Reads the graph: a note's neighbours, the path between two notes, and the tree of parents."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, pairwise

from cm_core.model import graph, relations, vocab
from cm_core.model.errors import BadInput
from cm_core.model.graph import Edge
from cm_core.model.note import Note
from cm_core.model.query import status_on
from cm_core.model.results.graph import Branch, Neighbors, Route, Step, Tree
from cm_core.model.results.search import Hit, Neighbor
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import drafts
from cm_core.ops.reader import Reader, reading
from cm_core.store.workspace import Workspace
from cm_core.text import naming

_FIRST = ("superseded_by", "contradicts", "depends_on", "fixed_by", "fixes", "caused_by", "blocked_by")
_PER_HIT = 8


def _neighbors(reader: Reader, steps: Iterable[tuple[int, str, Edge]]) -> Iterator[Neighbor]:
    for depth, via, edge in steps:
        if note := reader.note(edge.other):
            yield Neighbor(
                id=note.id,
                title=note.title,
                type=note.type,
                status=status_on(note, reader.caller.today),
                relation=edge.relation,
                direction="out" if edge.outgoing else "in",
                depth=depth,
                via=via,
                weight=edge.weight,
                note=edge.note,
                properties=json.loads(edge.properties),
            )


@operation
def neighbors(
    caller: Caller,
    id: str,
    *,
    depth: int = 1,
    relation: str | None = None,
    direction: str = "both",
    limit: int | None = None,
) -> Neighbors:
    """The notes within `depth` steps, nearest first. `id` can also be a note's name.

    With a relation, `out` follows it forwards and `in` backwards. Without one, they say who holds the edge.
    """
    _check_depth(depth)
    if limit is not None and limit < 1:
        raise BadInput(f"The limit must be at least 1, and is {limit}.")
    way, name = drafts.choice("direction", direction, ("out", "in", "both")), relation and relations.normal(relation)

    def is_wanted(edge: Edge) -> bool:
        if not name:
            return way == "both" or edge.outgoing == (way == "out")
        # A known relation has a name for its other direction, so its own name means only one.
        backwards = way == "in" or (way == "both" and not relations.has_inverse(name))
        seen_as = edge.relation.lower()
        return (way != "in" and seen_as == name.lower()) or (backwards and seen_as == relations.inverse(name).lower())

    workspace, start = lookup.find_named(caller, id)
    with reading(caller, workspace, refresh=True) as reader:
        steps = list(graph.walk(lambda here: filter(is_wanted, reader.visible_edges_of(here)), start.note.id, depth))
        return Neighbors(start.note.id, list(_neighbors(reader, islice(steps, limit))), len(steps))


@operation
def path(caller: Caller, start: str, end: str, *, depth: int = vocab.MAX_DEPTH) -> Route:
    """The shortest path of at most `depth` steps, along edges in either direction."""
    _check_depth(depth)
    (workspace, first), (elsewhere, last) = lookup.find_named(caller, start), lookup.find_named(caller, end)
    if workspace.name != elsewhere.name:
        return Route([], [], [])
    with reading(caller, workspace, refresh=True) as reader:
        ids = graph.shortest_path(reader.visible_edges_of, first.note.id, last.note.id, depth)
        steps = [
            Step(a, next(e.relation for e in reader.visible_edges_of(a) if e.other == b), b) for a, b in pairwise(ids)
        ]
        return Route(ids, [note.title for note in map(reader.note, ids) if note], steps)


@operation
def tree(caller: Caller, id: str | None = None) -> Tree:
    """The notes below their parents: the whole workspace, or one note and all below it."""
    workspace, top = lookup.find_named(caller, id) if id else (caller.workspace(), None)
    if not workspace.exists:
        return Tree([])
    with reading(caller, workspace, refresh=True) as reader:
        notes = sorted(
            (note for note in reader.notes() if note.type not in vocab.RECORDS),
            key=lambda n: (naming.natural(n.title), n.id),
        )
    known = {note.id for note in notes}
    children: dict[str | None, list[Note]] = {}
    for note in notes:
        children.setdefault(note.parent if note.parent in known else None, []).append(note)
    branches: dict[str, Branch] = {}
    # After the real roots come all notes, of which only those in a cycle that someone typed are still unseen.
    roots = [top.note] if top else [*children.get(None, ()), *notes]
    stack: list[tuple[Note, str | None, int]] = [(note, None, 0) for note in reversed(roots)]
    while stack:
        note, parent, depth = stack.pop()
        if note.id not in branches:
            status = status_on(note, caller.today)
            branches[note.id] = Branch(
                id=note.id, title=note.title, type=note.type, status=status, parent=parent, depth=depth
            )
            stack += ((child, note.id, depth + 1) for child in reversed(children.get(note.id, ())))
    return Tree(list(branches.values()))


def most_telling(reader: Reader, note_id: str, limit: int) -> list[Neighbor]:
    """A note's own edges: first what it depends on, fixes or contradicts, and mere links last."""
    edges = reader.linked(note_id)
    edges.sort(key=lambda edge: (edge.relation not in _FIRST, edge.relation.startswith("link")))
    return list(islice(_neighbors(reader, ((1, note_id, edge) for edge in edges)), limit))


def of_hits(caller: Caller, scopes: list[Workspace], hits: list[Hit]) -> list[Hit]:
    found: dict[str, list[Neighbor]] = {}
    for workspace in scopes:
        with reading(caller, workspace) as reader:
            found |= {h.path: most_telling(reader, h.id, _PER_HIT) for h in hits if h.workspace == workspace.name}
    return [replace(hit, relations=found[hit.path]) for hit in hits]


def _check_depth(depth: int) -> None:
    if not 1 <= depth <= vocab.MAX_DEPTH:
        raise BadInput(f"The depth must be from 1 to {vocab.MAX_DEPTH}, and is {depth}.")
