"""Reads the graph: a note's neighbours, the path between two notes, the tree of parents, and all relations."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple

from cm_core.model import graph, relations, vocab
from cm_core.model.errors import BadInput
from cm_core.model.graph import Edge
from cm_core.model.note import Note
from cm_core.model.query import status_on
from cm_core.model.results.graph import Branch, Graph, Neighbors, RelatedNote, Route, Step, Tree
from cm_core.model.results.search import Hit, Neighbor
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import internal_operation, operation
from cm_core.ops.notes import drafts
from cm_core.ops.reader import Reader, reading
from cm_core.store.workspace import Workspace
from cm_core.text import naming

# Where only a few of a note's relations can be shown, these come first.
_IMPORTANT_RELATIONS = ("superseded_by", "contradicts", "depends_on", "fixed_by", "fixes", "caused_by", "blocked_by")
_NEIGHBORS_PER_HIT = 8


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
    """List the notes within `depth` steps of a note, the nearest first. `id` can also be the note's name.

    With a `relation`, the direction `out` follows it forwards and `in` follows it backwards. Without one, `out` follows
    the edges that a note holds itself, and `in` those that other notes hold to it.
    """
    _check_depth(depth)
    if limit is not None and limit < 1:
        raise BadInput(f"The limit must be at least 1, and is {limit}.")
    direction = drafts.choice("direction", direction, ("out", "in", "both"))
    if relation:
        relation = relations.normal(relation)

    workspace, start = lookup.find_named(caller, id)
    with reading(caller, workspace, refresh=True) as reader:

        def edges_to_follow(note_id: str) -> list[Edge]:
            return [edge for edge in reader.visible_edges_of(note_id) if _is_followed(edge, relation, direction)]

        steps = list(graph.walk(edges_to_follow, start.note.id, depth))
        shown = list(_as_neighbors(reader, islice(steps, limit)))
        return Neighbors(start.note.id, shown, len(steps))


@operation
def path(caller: Caller, start: str, end: str, *, depth: int = vocab.MAX_DEPTH) -> Route:
    """Find the shortest path between two notes, of at most `depth` steps. Edges are followed in either direction."""
    _check_depth(depth)
    workspace, start_file = lookup.find_named(caller, start)
    end_workspace, end_file = lookup.find_named(caller, end)
    if workspace.name != end_workspace.name:
        return Route([], [], [])

    with reading(caller, workspace, refresh=True) as reader:
        ids = graph.shortest_path(reader.visible_edges_of, start_file.note.id, end_file.note.id, depth)
        steps = []
        for from_id, to_id in pairwise(ids):
            edge = next(edge for edge in reader.visible_edges_of(from_id) if edge.other == to_id)
            steps.append(Step(from_id, edge.relation, to_id))
        titles = [note.title for note in map(reader.note, ids) if note]
        return Route(ids, titles, steps)


@operation
def tree(caller: Caller, id: str | None = None, *, _with_times: bool = False) -> Tree:
    """List the notes, each below its parent: the whole workspace, or with `id` one note and everything below it."""
    if id:
        workspace, top_file = lookup.find_named(caller, id)
    else:
        workspace = caller.workspace()
        top_file = None
    if not workspace.exists:
        return Tree([], {})
    with reading(caller, workspace, refresh=True) as reader:
        notes = [note for note in reader.notes() if note.type not in vocab.RECORDS]
    notes.sort(key=lambda note: (naming.natural(note.title), note.id))

    ids = {note.id for note in notes}
    roots = []
    children: dict[str, list[Note]] = {}
    for note in notes:
        if note.parent in ids:
            children.setdefault(note.parent, []).append(note)
        else:
            roots.append(note)

    # Parents that someone typed can form a cycle, which no root leads to. So every note is tried after the roots.
    starts = [top_file.note] if top_file else roots + notes
    branches = _depth_first(starts, children, caller.today, with_times=_with_times)
    types = Counter(branch.type for branch in branches)
    return Tree(branches, dict(types.most_common()))


@internal_operation
def all_relations(caller: Caller) -> Graph:
    """List every relation and link of the workspace, each under the note that holds it."""
    workspace = caller.workspace()
    if not workspace.exists:
        return Graph([])
    related_notes = []
    with reading(caller, workspace, refresh=True) as reader:
        holder_ids = {source for source, _, _, _ in reader.edges()}
        holders = [note for note in reader.notes() if note.id in holder_ids]
        holders.sort(key=lambda note: (naming.natural(note.title), note.id))
        for note in holders:
            steps = [(1, note.id, edge) for edge in reader.visible_edges_of(note.id) if edge.outgoing]
            if others := list(_as_neighbors(reader, steps)):
                related_notes.append(RelatedNote(note.id, note.title, others))
    return Graph(related_notes)


def most_telling(reader: Reader, note_id: str, limit: int) -> list[Neighbor]:
    """A note's direct neighbours. What it depends on, fixes or contradicts comes first, and mere links come last."""

    def order(edge: Edge) -> tuple[bool, bool]:
        is_important = edge.relation in _IMPORTANT_RELATIONS
        is_link = edge.relation.startswith(("link", "mention"))
        return not is_important, is_link

    edges = sorted(reader.linked(note_id), key=order)
    steps = ((1, note_id, edge) for edge in edges)
    return list(islice(_as_neighbors(reader, steps), limit))


def of_hits(caller: Caller, scopes: list[Workspace], hits: list[Hit]) -> list[Hit]:
    """Returns the hits of a search, each with its most telling neighbours."""
    neighbors_by_path: dict[str, list[Neighbor]] = {}
    for workspace in scopes:
        with reading(caller, workspace) as reader:
            for hit in hits:
                if hit.workspace == workspace.name:
                    neighbors_by_path[hit.path] = most_telling(reader, hit.id, _NEIGHBORS_PER_HIT)
    return [replace(hit, relations=neighbors_by_path[hit.path]) for hit in hits]


def _check_depth(depth: int) -> None:
    if not 1 <= depth <= vocab.MAX_DEPTH:
        raise BadInput(f"The depth must be from 1 to {vocab.MAX_DEPTH}, and is {depth}.")


def _is_followed(edge: Edge, relation: str | None, direction: str) -> bool:
    """Whether `neighbors` goes along this edge."""
    if not relation:
        return direction == "both" or direction == _direction_of(edge)

    is_forwards = edge.relation.lower() == relation.lower()
    is_backwards = edge.relation.lower() == relations.inverse(relation).lower()
    if direction == "in":
        return is_backwards
    # A known relation has another name for its other direction, so its own name means only forwards.
    if direction == "out" or relations.has_inverse(relation):
        return is_forwards
    return is_forwards or is_backwards


def _direction_of(edge: Edge) -> str:
    return "out" if edge.outgoing else "in"


def _as_neighbors(reader: Reader, steps: Iterable[tuple[int, str, Edge]]) -> Iterator[Neighbor]:
    """Describes the note that each step of `graph.walk` leads to. One that the caller may not see is left out."""
    for depth, via, edge in steps:
        if note := reader.note(edge.other):
            yield Neighbor(
                id=note.id,
                title=note.title,
                type=note.type,
                status=status_on(note, reader.caller.today),
                relation=edge.relation,
                direction=_direction_of(edge),
                depth=depth,
                via=via,
                weight=edge.weight,
                note=edge.note,
                properties=json.loads(edge.properties),
            )


class _Visit(NamedTuple):
    note: Note
    parent_id: str | None
    depth: int


def _depth_first(starts: list[Note], children: dict[str, list[Note]], today: str, *, with_times: bool) -> list[Branch]:
    """Lists each note once, followed by all below it. It keeps its own stack, since a tree can be very deep."""
    branches: dict[str, Branch] = {}
    stack = [_Visit(note, parent_id=None, depth=0) for note in reversed(starts)]
    while stack:
        note, parent_id, depth = stack.pop()
        if note.id in branches:
            continue
        status = status_on(note, today)
        branches[note.id] = Branch(
            id=note.id,
            title=note.title,
            type=note.type,
            status=status,
            parent=parent_id,
            depth=depth,
            relevance=note.relevance,
            tags=note.tags,
            updated=note.updated if with_times else None,
        )
        for child in reversed(children.get(note.id, [])):
            stack.append(_Visit(child, note.id, depth + 1))
    return list(branches.values())
