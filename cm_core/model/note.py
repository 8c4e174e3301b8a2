"""A note as it is read from its file."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Note:
    """`path` is absolute. `revision` changes with the file's bytes, and `date` is the day that the note speaks of."""

    id: str
    title: str
    type: str
    tags: list[str]
    status: str
    relevance: str
    confidence: str
    private: bool
    parent: str | None
    source: str | None
    created: str
    updated: str
    source_date: str | None
    valid_from: str | None
    valid_until: str | None
    temporal_confidence: str | None
    derived: bool
    source_ids: list[str]
    as_of: str | None
    conflict_of: str | None
    date: str
    workspace: str
    path: str
    revision: str
    properties: dict[str, Any]
    content: str


@dataclass(frozen=True)
class Reference:
    """Names a note."""

    id: str
    title: str
