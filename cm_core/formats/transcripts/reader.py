"""What the reader of a client's transcripts has to do, and what it yields."""

import hashlib
import uuid
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from cm_core.formats.messages import Said
from cm_core.model.results.work import WorkStep
from cm_core.model.vocab import SUBAGENT

# A client may cut a long report where it passes it on, so only its start goes into its id.
_IDENTIFYING_CHARACTERS = 200


@dataclass(frozen=True, kw_only=True)
class Did:
    """A tool call that has ended, as it arrives: not yet shortened or masked. `ops/conversations/` does that.

    In `step`, a path and a command are as the agent gave them, and `at` is the time of the call, with its fraction of
    a second. `after` and `error` are left empty.
    """

    conversation: str
    step: WorkStep
    # The working folder of the call, and the one in which the session began. Either is empty if it is not known.
    folder: str = ""
    first_folder: str = ""
    # What a command printed. Only the telling lines of an error, and the id of a commit, are taken from it.
    output: str = ""
    # Where the reader has put a to-do list together from earlier calls: the time at which each open item was worded.
    item_times: tuple[str, ...] = ()


def report_of(conversation: str, subagent: str, text: str, at: str | None) -> Said:
    """A subagent's report as a message. It has the same id whether a hook has brought it, or a transcript.

    The id is a UUID, so that a session which repeats this one's lines does not repeat the report.
    """
    start = " ".join(text.split())[:_IDENTIFYING_CHARACTERS]
    digest = hashlib.sha256(f"{subagent}\n{start}".encode(errors="replace")).digest()
    report_id = str(uuid.UUID(bytes=digest[:16], version=5))
    return Said(conversation=conversation, speaker=SUBAGENT, text=text.strip(), id=report_id, at=at)


class TranscriptReader(ABC):
    """Reads one transcript of one client, a line at a time."""

    def __init__(self, default_conversation: str) -> None:
        # The conversation's name, where the transcript gives none.
        self.default_conversation = default_conversation

    @staticmethod
    @abstractmethod
    def recognises(first_record: dict[str, Any]) -> bool:
        """Whether a transcript that begins with this line is one of this client's."""

    @abstractmethod
    def read(self, record: dict[str, Any], offset: int) -> Iterator[Said | Did]:
        """Yields the messages of a line, and the calls that end in it. `offset` is where it begins in its file."""

    @abstractmethod
    def needed_offsets(self) -> Collection[int]:
        """The lines without which later ones cannot be understood, such as a call whose result is still to come.

        A hook goes on where the last one stopped. Its new reader is first fed the file's first line and these, and
        what it yields for them is dropped. So no text has to be saved between two hooks.
        """
