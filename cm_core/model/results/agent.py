"""What an agent is given: its working memory and its context."""

from dataclasses import dataclass

from cm_core.model.notice import Notice


@dataclass(frozen=True)
class Item:
    id: str
    content: str
    importance: float
    used: str


@dataclass(frozen=True)
class Items:
    items: list[Item]


@dataclass(frozen=True, kw_only=True)
class Kept:
    added_id: str | None
    evicted_id: str | None
    archived_id: str | None
    redacted: list[str]


@dataclass(frozen=True)
class Recalled:
    id: str
    date: str
    section: str


@dataclass(frozen=True, kw_only=True)
class Context:
    text: str
    tokens: int
    items: list[Recalled]
    omitted: int
    warnings: list[Notice]
