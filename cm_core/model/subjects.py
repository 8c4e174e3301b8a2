"""The threads that the daemon proposes, and the conversations that it proposes for a thread."""

from dataclasses import dataclass

# A subject recurs once this many conversations speak of it.
LEAST_CONVERSATIONS = 3
# A title can have a second phrase after this.
TITLE_SEPARATOR = ", "


@dataclass(frozen=True, kw_only=True)
class Mention:
    """A conversation that speaks of a subject."""

    conversation: str
    at: str
    # Names for the passages in which it does, the earliest first. They are the same on every machine.
    passages: list[str]
    # The message that shows it best, or for a coding task the conversation, and its words.
    quoted_id: str
    quotation: str


@dataclass(frozen=True, kw_only=True)
class Subject:
    """Something that conversations keep returning to. Its mentions are in order of time."""

    title: str
    mentions: list[Mention]


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A conversation that belongs to a thread, and is not in it yet."""

    thread_id: str
    mention: Mention
