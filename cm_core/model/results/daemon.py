"""What the daemon says about itself and its index."""

from dataclasses import dataclass, field

from cm_core.model.note import Reference
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code

_STOPPED = Notice(Code.STOPPED)


@dataclass(frozen=True, kw_only=True)
class DaemonStatus:
    """`postgres` and the models are `ready`, `stopped`, what is under way, or why it failed."""

    pid: int | None = None
    postgres: Notice = _STOPPED
    embedder: Notice = _STOPPED
    reranker: Notice = _STOPPED
    # One for each earlier model that still serves in place of the configured one.
    model_changes: list[Notice] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Indexed:
    """`embedded` counts the chunks that got a new vector while the call ran."""

    workspace: str
    nodes: int
    messages: int
    chunks: int
    embedded: int
    warnings: list[Notice]


@dataclass(frozen=True)
class Compared:
    """The notes that a new one resembles, and those that it may replace. Both have the likeliest first."""

    similar: list[Reference]
    # None if the daemon has no way to find them.
    rivals: list[Reference] | None
