"""History, forgetting, review, sync and backup."""

from dataclasses import dataclass, field

from cm_core.model.notice import Notice


@dataclass(frozen=True, kw_only=True)
class Commit:
    commit: str
    at: str
    author: str
    summary: str
    paths: list[str]
    diff: str | None


@dataclass(frozen=True)
class History:
    changes: list[Commit]


@dataclass(frozen=True, kw_only=True)
class Copy:
    """Another place that holds the text of a note, with the passage that has it. `id` is None where it is no note."""

    kind: str
    id: str | None
    path: str
    title: str = ""
    passage: str = ""


@dataclass(frozen=True, kw_only=True)
class Forgotten:
    """What was erased, or with `erased` false, what would be. `remaining` says what is out of reach.

    `included` are other files of the same note, which go with it. `kept` are the copies that stay.
    """

    id: str
    workspace: str
    erased: bool
    paths: list[str]
    commits: int
    copies: list[Copy]
    mentions: list[Copy]
    remaining: list[str]
    warnings: list[Notice]
    title: str = ""
    included: list[Copy] = field(default_factory=list)
    kept: list[Copy] = field(default_factory=list)


@dataclass(frozen=True)
class Finding:
    id: str
    title: str
    reason: str
    other: str | None = None


@dataclass(frozen=True, kw_only=True)
class Review:
    stale: list[Finding]
    expired: list[Finding]
    orphaned: list[Finding]
    duplicates: list[Finding]
    contradictions: list[Finding]
    dangling: list[Finding]
    marked: list[str]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Consolidated:
    workspace: str
    recalls: int
    topics: int
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Synced:
    """`conflicts` are the notes that both sides changed. `pulled` counts files."""

    workspace: str
    remote: str | None
    dialogue_remote: str | None
    pulled: int
    pushed: bool
    conflicts: list[str]
    warnings: list[Notice]


@dataclass(frozen=True)
class Backup:
    workspace: str
    path: str
    warnings: list[Notice]
