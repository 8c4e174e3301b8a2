"""Messages, and the sessions and threads that group them."""

from dataclasses import dataclass, field
from typing import Any

from cm_core.model.notice import Notice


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
    # The later notes and messages that may have replaced what it says.
    rivals: list[str] = field(default_factory=list)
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
    # The conversations that have joined since the summary was written.
    summary_behind: list[str] = field(default_factory=list)
    date: str
    warnings: list[Notice]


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
    warnings: list[Notice]


def message_record(message: Message) -> dict[str, Any]:
    """A message as it stands in a line of its conversation's file, and in the JSON export."""
    return {
        "conversation": message.conversation,
        "id": message.message_id,
        "speaker": message.speaker,
        "at": message.at,
        "text": message.text,
        "metadata": message.metadata,
    }
