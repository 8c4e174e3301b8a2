"""What a search returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cm_core.model.notice import Notice
from cm_core.model.results.work import Card


@dataclass(frozen=True, kw_only=True)
class Neighbor:
    """`relation` is as seen from `via`, the note before this one. `direction` says whether `via` holds the edge."""

    id: str
    title: str
    type: str
    status: str
    relation: str
    direction: str
    depth: int
    via: str
    weight: float
    note: str
    properties: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A note or a message that was found. The last five fields are those of a message."""

    id: str
    kind: str = "note"
    title: str
    type: str
    tags: list[str]
    status: str
    date: str
    workspace: str
    path: str
    snippet: str
    score: float = 0.0
    channels: list[str] = field(default_factory=list)

    # The superseded note that matched, where this one is returned in its place.
    instead_of: str | None = None
    # The later notes and messages that may have replaced this one. They come before it.
    rivals: list[str] = field(default_factory=list)
    # The paths that it names and that have left the code repository.
    missing_paths: list[str] = field(default_factory=list)
    # The paths that it names and that have been renamed, each with its name now.
    moved_paths: dict[str, str] = field(default_factory=dict)
    # The branch on which it was learned, for as long as that is not merged.
    unmerged_branch: str | None = None
    # Of a task or a date: its day, its time as 14:00, and whether it is ticked off.
    due: str | None = None
    due_time: str | None = None
    done: bool = False
    relations: list[Neighbor] = field(default_factory=list)
    # With `explain`: what the score is the sum of.
    explanation: dict[str, float] | None = None
    conversation: str | None = None
    message_id: str | None = None
    speaker: str | None = None
    at: str | None = None
    # In a coding conversation, what was done about the task to which the message belongs.
    card: Card | None = None


@dataclass(frozen=True)
class Hits:
    """The best first. It can be used as a list of its hits."""

    hits: list[Hit]
    warnings: list[Notice]

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)

    def __getitem__(self, position: int) -> Hit:
        return self.hits[position]
