"""The inbox of `cm review`, and what answering it returns."""

from dataclasses import dataclass

from cm_core.model.notice import Notice


@dataclass(frozen=True)
class InboxStatement:
    """What a note or a message says, and on which day. A long text is cut."""

    id: str
    date: str
    text: str


@dataclass(frozen=True, kw_only=True)
class InboxItem:
    """Something that waits for a decision. `kind` is rival, duplicate, rule, thread, entity, type or stale."""

    id: str
    kind: str
    # The notes or messages concerned. Of two rivals or duplicates, the earlier comes first.
    ids: list[str]
    # The whole item on one line.
    text: str
    # The same in parts, the earlier first.
    statements: list[InboxStatement]
    # What accepting it would do.
    effect: str
    # It changes when one of the notes does.
    revision: str


@dataclass(frozen=True)
class Inbox:
    """All open items, the most useful first."""

    items: list[InboxItem]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class InboxAnswer:
    """An answer that was given, or undone. `id` is that of the item."""

    id: str
    # accepted, dismissed, or reversed if the earlier of two rivals was called the right one.
    verdict: str
    # person, agent, or `model:` and its name.
    by: str
    at: str
    # The notes concerned, and last the one that accepting has made, if it has made one.
    notes: list[str]
    warnings: list[Notice]


@dataclass(frozen=True)
class InboxAnswers:
    """The answers that count, the latest first."""

    answers: list[InboxAnswer]
