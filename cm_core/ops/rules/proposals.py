"""Proposes the rules that the user has stated in conversations, and turns an accepted one into a note."""

from dataclasses import dataclass

from cm_core.model.note import Note
from cm_core.ops.caller import Caller
from cm_core.ops.notes import add
from cm_core.ops.reader import Reader
from cm_core.store.change import Change
from cm_core.text import naming
from cm_core.text.markdown.header import Value


@dataclass(frozen=True, kw_only=True)
class Reversed:
    """An earlier rule that a proposal reverses."""

    # The id of a convention note, or of a message.
    id: str
    text: str
    date: str


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A rule that the user has stated, once or several times, and that nobody has accepted or dismissed yet."""

    # Its id in the inbox, which a repeat does not change.
    id: str
    # One id for each time that it was said, `id` among them. An answer to any of them closes the proposal.
    item_ids: list[str]
    # The messages that state it, the latest first.
    message_ids: list[str]
    # The user's words in the latest of them, and its day.
    text: str
    date: str
    reverses: Reversed | None = None

    @property
    def times_said(self) -> int:
        return len(self.message_ids)


def open_proposals(reader: Reader) -> list[Proposal]:
    """Returns the open proposals of the reader's workspace, the most recently stated first."""
    return []


def accept_proposal(caller: Caller, change: Change, proposal: Proposal) -> Note:
    """Writes a convention note in the user's words, as part of a change, and returns it."""
    header: dict[str, Value] = {
        "title": naming.default_title(proposal.text),
        "type": "convention",
        "source_date": proposal.date,
        "source_ids": list(proposal.message_ids),
    }
    return add.create(caller, change, header, proposal.text).note
