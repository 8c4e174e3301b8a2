"""A space, and how things stand in it."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class SpaceThread:
    """A thread in a space. A long summary is cut."""

    id: str
    title: str
    state: str
    summary: str | None
    summary_id: str | None
    # Whether the summary should be written anew, as when a conversation has joined.
    is_summary_behind: bool


@dataclass(frozen=True, kw_only=True)
class SpaceEntry:
    """Something that has changed or is due. `id` is its source: a note or a message."""

    id: str
    # The note's type, or `message`.
    type: str
    # The day on which it changed, or from which it is due.
    date: str
    text: str


@dataclass(frozen=True, kw_only=True)
class SpaceState:
    """How things stand in a space today. Each list is cut, and `omitted` says how many entries each has lost."""

    threads: list[SpaceThread]
    changed: list[SpaceEntry]
    due: list[SpaceEntry]
    omitted: dict[str, int]
