"""Records what the background model must not be asked again: an empty file, `answers/asked/<item>`, for each thing.

The file outlives the answer, so what a person has undone is not done again, on any machine. Its name is a hash, and
two machines that write it write the same file. The file of a conversation is a bookmark, and its name goes on
with how far the conversation has been distilled: `<item>.<seconds>.<messages>`.
"""

import os
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from cm_core.store import note_ids, scan
from cm_core.store.workspace import Workspace

if TYPE_CHECKING:
    from cm_core.store.change import Change


class Bookmark(NamedTuple):
    """A place in a conversation. It goes by time first, so that it stays right when a message is forgotten."""

    # The time of the last message that has been read, in seconds since 1970.
    seconds: int
    # How many had been read. This tells apart the messages of one second.
    messages: int

    @classmethod
    def after(cls, at: str, messages: int) -> "Bookmark":
        return cls(max(int(datetime.fromisoformat(at).timestamp()), 0), messages)


def items(workspace: Workspace) -> set[str]:
    """The ids, as `answers.item_id` makes them, of all that has been recorded."""
    try:
        return set(os.listdir(workspace.location(scan.ASKED.rstrip("/"))))
    except (FileNotFoundError, NotADirectoryError):
        return set()


def record(change: "Change", item: str) -> None:
    path = scan.ASKED + item
    change.write(path, b"", change.read(path))


def conversation_item(conversation: str) -> str:
    return note_ids.stable_id("distilled", conversation)


def bookmarks(workspace: Workspace) -> dict[str, Bookmark]:
    """The furthest bookmark of each conversation, by its `conversation_item`."""
    furthest: dict[str, Bookmark] = {}
    for name in items(workspace):
        item, _, place = name.partition(".")
        if place and scan.is_managed(scan.ASKED + name):
            seconds, messages = place.split(".")
            bookmark = Bookmark(int(seconds), int(messages))
            furthest[item] = max(bookmark, furthest.get(item, bookmark))
    return furthest


def record_bookmark(change: "Change", conversation: str, bookmark: Bookmark) -> None:
    """An earlier bookmark stays. Git would take its removal for a rename, over which two machines can conflict."""
    record(change, f"{conversation_item(conversation)}.{bookmark.seconds}.{bookmark.messages}")
