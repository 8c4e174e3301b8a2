"""What comes in, and what goes out."""

from dataclasses import dataclass, field

from cm_core.model.note import Reference
from cm_core.model.notice import Notice


@dataclass(frozen=True, kw_only=True)
class Skipped:
    """`line` is the line, or in a JSON list the position of the record, counted from 1."""

    path: str
    line: int | None = None
    reason: str


@dataclass(frozen=True, kw_only=True)
class ImportedInto:
    """What one workspace has got of a coding agent's history."""

    workspace: str
    conversations: int
    messages: int
    steps: int
    nodes: int


@dataclass(frozen=True, kw_only=True)
class Imported:
    """`repeated` counts what was there already, or has been forgotten.

    `conversations` and `workspaces` are set for a coding agent's history. `conversations` counts those that brought
    something new. A dry run counts those that it would read, and no messages or steps.
    """

    workspace: str
    nodes: int
    messages: int
    relations: int
    repeated: int
    skipped: list[Skipped]
    redacted: list[str]
    warnings: list[Notice]
    steps: int = 0
    conversations: int = 0
    workspaces: list[ImportedInto] = field(default_factory=list)
    dry_run: bool = False


@dataclass(frozen=True, kw_only=True)
class Written:
    id: str
    title: str
    path: str
    created: bool


@dataclass(frozen=True, kw_only=True)
class Omission:
    """How many things of one kind, such as "chart", are marked in a file's notes as left out."""

    path: str
    kind: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Ingested:
    """`nodes` are the notes that are new or changed. `removed` are those whose part of the source is gone."""

    workspace: str
    nodes: list[Written]
    removed: list[Reference]
    skipped: list[Skipped]
    dry_run: bool
    redacted: list[str]
    warnings: list[Notice]
    left_out: list[Omission] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Exported:
    path: str
    files: list[str]
    nodes: int
    relations: int
    messages: int
    score: int
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Flaw:
    """`points` is what it takes off the score."""

    check: str
    message: str
    points: float
    notes: list[Reference]


@dataclass(frozen=True, kw_only=True)
class Validated:
    workspace: str
    score: int
    nodes: int
    findings: list[Flaw]
