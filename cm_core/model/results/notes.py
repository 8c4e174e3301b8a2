"""Notes and the graph."""

from dataclasses import dataclass

from cm_core.model.results.search import Neighbor, Note


@dataclass(frozen=True)
class Reference:
    id: str
    title: str


@dataclass(frozen=True, kw_only=True)
class FullNote(Note):
    """`status` is that of today, so it can also be `expired` or `upcoming`."""

    superseded_by: list[Reference]
    relations: list[Neighbor]
    similar: list[Reference]
    recalled_with: list[Reference]
    topic: Reference | None
    # Why a derived note should be written anew from its sources, if it should.
    needs_regrounding: str | None
    kind: str = "note"


@dataclass(frozen=True, kw_only=True)
class Added:
    id: str
    title: str
    type: str
    workspace: str
    path: str
    created: bool
    similar: list[Reference]
    redacted: list[str]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Updated:
    id: str
    workspace: str
    path: str
    revision: str
    redacted: list[str]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Deleted:
    id: str
    workspace: str
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Related:
    from_: str
    relation: str
    to: str
    created: bool
    redacted: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class Step:
    from_: str
    relation: str
    to: str


@dataclass(frozen=True)
class Unrelated:
    removed: list[Step]
    warnings: list[str]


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


@dataclass(frozen=True)
class Tree:
    """In reading order: each note is followed by its children."""

    tree: list[Branch]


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
    warnings: list[str]
