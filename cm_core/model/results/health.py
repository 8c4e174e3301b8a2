"""Workspaces, the daemon and set-up."""

from dataclasses import dataclass, field
from typing import Any

from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.problem import Problem
from cm_core.model.results.daemon import DaemonStatus


@dataclass(frozen=True, kw_only=True)
class SessionBudget:
    """How many tokens the hooks may put into a session's context, and how many they have in the latest session."""

    tokens: int
    session: str | None = None
    # Since the session's last compaction.
    used: int = 0
    # Subagents have contexts of their own, each with a share of its own.
    used_by_subagents: int = 0
    # How many arrivals did not fit.
    held_back: int = 0


@dataclass(frozen=True, kw_only=True)
class Arrival:
    """What a hook has told an agent. `why` is briefing, prompt, rule, guard, fix or file."""

    at: str
    session: str
    event: str
    why: str
    tokens: int
    # The notes, messages and conversations in it that are still there, and that the caller may see.
    items: list[Reference]
    for_subagent: bool
    held_back: bool


@dataclass(frozen=True, kw_only=True)
class Status:
    workspace: str
    path: str
    nodes: int
    messages: int
    pending: int
    uncommitted: int
    capture: bool
    hook_misses: int
    problems: list[Problem]
    daemon: DaemonStatus
    warnings: list[Notice]
    budget: SessionBudget | None = None
    # The latest first. It is None unless it was asked for.
    arrivals: list[Arrival] | None = None


@dataclass(frozen=True, kw_only=True)
class Stats:
    workspace: str
    nodes: int
    bytes: int
    oldest: str | None
    newest: str | None
    types: dict[str, int]
    statuses: dict[str, int]
    relevance: dict[str, int]
    tags: dict[str, int]


@dataclass(frozen=True)
class Location:
    workspace: str
    path: str


@dataclass(frozen=True)
class Locations:
    workspaces: list[Location]


@dataclass(frozen=True)
class Initialised:
    workspace: str
    path: str
    nodes: int
    warnings: list[Notice]


@dataclass(frozen=True)
class Linked:
    workspace: str
    folder: str
    warnings: list[Notice]


@dataclass(frozen=True)
class Capture:
    workspace: str
    capture: bool


@dataclass(frozen=True)
class Edit:
    path: str
    change: str


@dataclass(frozen=True, kw_only=True)
class Setup:
    changes: list[Edit]
    applied: bool
    mcp: dict[str, Any]
    # What is left for the user to do or to decide.
    advice: list[Notice] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Check:
    """`state` is ok, optional, warning or broken. `fixed` says what has just been done about it."""

    name: str
    state: str
    detail: str
    remedy: str | None = None
    fixed: str | None = None


@dataclass(frozen=True)
class Diagnosis:
    """`ok` unless something is broken."""

    ok: bool
    checks: list[Check]
