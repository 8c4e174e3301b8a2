"""Relations, and what is built from them."""

from dataclasses import dataclass

from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.results.search import Neighbor


@dataclass(frozen=True, kw_only=True)
class Related:
    from_: str
    relation: str
    to: str
    created: bool
    redacted: list[str]
    warnings: list[Notice]


@dataclass(frozen=True)
class Step:
    from_: str
    relation: str
    to: str


@dataclass(frozen=True)
class Unrelated:
    removed: list[Step]
    warnings: list[Notice]


@dataclass(frozen=True)
class Neighbors:
    """`total` counts those past the limit too."""

    id: str
    neighbors: list[Neighbor]
    total: int


@dataclass(frozen=True)
class Route:
    """Empty if the notes are not connected."""

    path: list[str]
    titles: list[str]
    steps: list[Step]


@dataclass(frozen=True, kw_only=True)
class Branch:
    id: str
    title: str
    type: str
    status: str
    parent: str | None
    depth: int
    relevance: str
    tags: list[str]
    # Only in a detailed tree, so that two trees of the same notes are otherwise equal.
    updated: str | None


@dataclass(frozen=True)
class Tree:
    """In reading order: each note is followed by its children. `types` counts them, the most frequent first."""

    tree: list[Branch]
    types: dict[str, int]


@dataclass(frozen=True)
class RelatedNote:
    """A note with the relations and links that it holds."""

    id: str
    title: str
    relations: list[Neighbor]


@dataclass(frozen=True)
class Graph:
    graph: list[RelatedNote]


@dataclass(frozen=True, kw_only=True)
class Topic:
    """Named after its most central note."""

    id: str
    title: str
    tags: list[str]
    notes: list[Reference]


@dataclass(frozen=True)
class Topics:
    topics: list[Topic]
    warnings: list[Notice]
