"""A note or a message with its score, which each step of a search may move."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from cm_core.model.results.work import Card
from cm_core.search.documents import Document, Turn


class Passage(NamedTuple):
    """One of a note's best chunks, as the cross-encoder reads it."""

    # How far the chunk's score lies below that of the note's best chunk.
    behind: float
    text: str


class Excerpt(NamedTuple):
    """The text that stands for a result."""

    # What a hit shows, and the same with enough context for the cross-encoder.
    snippet: str
    passage: str
    # The key of the chunk with which the snippet begins.
    key: int
    # A note's best chunks, in a deep search.
    passages: tuple[Passage, ...] = ()


@dataclass(eq=False)
class Scored:
    """A note, or with `turn` a message. It becomes a hit only if it has a channel."""

    document: Document
    score: float
    # What the score is the sum of, by the names that `--explain` shows.
    parts: dict[str, float]
    # Which of "keyword", "vector", "graph" and "rival" have found it.
    channels: list[str]
    # The part of the score that compares between queries: meaning, and words as far as they are specific.
    # `prompt_relevance` holds it against fixed thresholds.
    strength: float
    # Most results never become hits, so the excerpt is made only when it is read.
    make_excerpt: Callable[[], Excerpt]
    turn: Turn | None = None
    # The id of the note that matched the query, if this one has taken its place.
    instead_of: str | None = None
    is_template: bool = False
    is_conflict_copy: bool = False
    # The ids of the later notes and messages that may have replaced it.
    rivals: tuple[str, ...] = ()
    # For the message that concludes a task of a coding conversation, where it stands for that task.
    card: Card | None = None

    @property
    def id(self) -> str:
        return self.document.id_of(self.turn)

    @cached_property
    def excerpt(self) -> Excerpt:
        return self.make_excerpt()

    @property
    def ranks_last(self) -> bool:
        """Whether it comes after all other hits, whatever its score."""
        return self.is_template or self.is_conflict_copy

    def move(self, cause: str, score: float) -> None:
        """Sets a new score, and books the difference as the part `cause`."""
        if score != self.score:
            self.parts[cause] = self.parts.get(cause, 0) + score - self.score
            self.score = score

    def add_channel(self, channel: str) -> None:
        if channel not in self.channels:
            self.channels.append(channel)
