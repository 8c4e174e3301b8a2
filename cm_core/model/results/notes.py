"""What saving, reading, changing and deleting a note return."""

from dataclasses import dataclass, field

from cm_core.model.note import Note, Reference
from cm_core.model.notice import Notice
from cm_core.model.results.search import Neighbor
from cm_core.model.results.spaces import SpaceState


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
    # The sentences of a derived note that its sources do not bear out.
    unsupported: list[str] = field(default_factory=list)
    # The later notes and messages that may have replaced this one.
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
    # Of a space: how things stand in it.
    present_state: SpaceState | None = None


@dataclass(frozen=True, kw_only=True)
class Added:
    id: str
    title: str
    type: str
    workspace: str
    path: str
    created: bool
    similar: list[Reference]
    # The current notes that this one may replace.
    rivals: list[Reference] = field(default_factory=list)
    redacted: list[str]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Space(Added):
    present_state: SpaceState


@dataclass(frozen=True, kw_only=True)
class Updated:
    id: str
    workspace: str
    path: str
    revision: str
    redacted: list[str]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Deleted:
    id: str
    workspace: str
    warnings: list[Notice]
