"""One task of a coding conversation, as a search needs it."""

from dataclasses import dataclass

from cm_core.model.results.work import Card


@dataclass(frozen=True, kw_only=True)
class TaskMessages:
    """A card, and what part each message has played in its task. The ids are those within the conversation."""

    # Of its document in the index.
    path: str
    # Of the document that has the card's message.
    segment: str
    card: Card
    # When its last message or step was.
    last: str
    # Whether anything was done or explained. Otherwise only its messages are searched.
    has_substance: bool
    has_steps: bool
    message_ids: list[str]
    prompt_id: str | None
    # The replies that the conclusion may refute.
    overtaken_ids: list[str]
    # The later prompts and the answers that hold beside the conclusion.
    settled_ids: list[str]
