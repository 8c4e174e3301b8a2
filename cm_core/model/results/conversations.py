"""Messages, and the layers above them."""

from dataclasses import dataclass, field
from typing import Any

from cm_core.model.results.notes import Added
from cm_core.model.results.search import Note


@dataclass(frozen=True, kw_only=True)
class Message:
    """An original. Its `id` is `<conversation>#<message_id>`."""

    id: str
    conversation: str
    message_id: str
    speaker: str
    at: str
    text: str
    metadata: dict[str, Any]
    path: str


@dataclass(frozen=True, kw_only=True)
class FullMessage(Message):
    """With the messages around it, and the fields that `get` also gives for a note."""

    before: list[Message]
    after: list[Message]
    title: str
    content: str
    date: str
    workspace: str
    revision: str
    tags: list[str] = field(default_factory=list)
    type: str = "message"
    status: str = "active"
    kind: str = "message"


@dataclass(frozen=True)
class Messages:
    """`total` counts those before the limit too."""

    messages: list[Message]
    total: int


@dataclass(frozen=True)
class Conversation:
    conversation: str
    messages: int
    first: str
    last: str
    # The name that an export gave it, else its first words.
    title: str


@dataclass(frozen=True)
class Conversations:
    conversations: list[Conversation]


@dataclass(frozen=True, kw_only=True)
class Logged:
    id: str
    conversation: str
    message_id: str
    at: str
    created: bool
    redacted: list[str]


@dataclass(frozen=True, kw_only=True)
class Regrounded:
    """`id`, `version` and `content` are the new version's if one was written. `messages` and `notes` are originals."""

    id: str
    previous: str | None
    version: int
    content: str
    reason: str | None
    messages: list[Message]
    notes: list[Note]
    missing: list[str]
    redacted: list[str]
    warnings: list[str]


@dataclass(frozen=True, kw_only=True)
class Thought(Added):
    entities: list[str]


@dataclass(frozen=True, kw_only=True)
class Lesson:
    id: str
    date: str
    query: str
    reward: float
    reflection: str
    lesson: str
    similarity: float | None


@dataclass(frozen=True)
class Lessons:
    lessons: list[Lesson]
    warnings: list[str]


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


@dataclass(frozen=True, kw_only=True)
class Thread:
    id: str
    title: str
    state: str
    candidate: bool
    conversations: list[str]
    space: str | None
    space_id: str | None
    resurface: str | None
    summary: str | None
    summary_id: str | None
    date: str
    warnings: list[str]


@dataclass(frozen=True)
class Threads:
    threads: list[Thread]


@dataclass(frozen=True, kw_only=True)
class Session:
    id: str
    conversations: list[str]
    started: str
    ended: str | None
    checkpoint: str | None
    warnings: list[str]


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
    warnings: list[str]
