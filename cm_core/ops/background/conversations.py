"""Has the model distil the conversations that have ended, one window of messages in each call."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from cm_core.config.home import short_hash
from cm_core.model.errors import BadInput, NotFound
from cm_core.model.notice_codes import Code
from cm_core.model.results.conversations import Conversation, Message
from cm_core.ops.caller import Caller
from cm_core.ops.derived import distill, grounding
from cm_core.ops.reader import Reader, reading
from cm_core.providers.gateway import Gateway, Passage, UnusableReply
from cm_core.store import asked, dialogue
from cm_core.store.asked import Bookmark
from cm_core.store.change import changing
from cm_core.store.local import forgotten_sentences, machine_name
from cm_core.text import dates

# An insight of the background has this property. Its value tells whether the text has been edited since.
MARK = "distilled_in_background"

# A conversation whose session has not reported its end counts as finished after this long.
_QUIET = timedelta(hours=2)
# The machine on which a conversation took place has this long to distil it and to sync, before another one does.
_QUIET_ELSEWHERE = timedelta(days=1)
_MOST_INSIGHTS_PER_CALL = 8
_MOST_INSIGHT_CHARACTERS = 1000
_FINGERPRINT_LENGTH = 8
# `cm distill` warns of these. Here nobody would read a warning, so the insight is left out.
_GRAVE_DOUBTS = (Code.NOT_IN_SOURCES, Code.NEGATION_DIFFERS, Code.UNSUPPORTED_SENTENCE)


def waiting(caller: Caller) -> Iterator[str]:
    """Yields the names of the finished conversations that have something left to distil, the most recent first."""
    workspace = caller.workspace()
    backlog_start = _backlog_start(caller)
    bookmarks = asked.bookmarks(workspace)
    with reading(caller.as_owner(), workspace) as reader:
        reader.dialogue.refresh()
        for listed in reader.dialogue.conversations():
            if listed.last < backlog_start or _is_read_to_its_end(listed, bookmarks):
                continue
            messages = _messages_of(reader, listed.conversation)
            if messages and _is_finished(reader, messages[-1]) and _left_to_distil(reader, messages):
                yield listed.conversation


def distil_next_window(caller: Caller, gateway: Gateway, conversation: str) -> bool:
    """Makes one call, and saves its insights. Returns whether the conversation has more to distil."""
    messages, left = _read(caller, conversation)
    if not left:
        return False
    window = distill.windows(left)[0]
    shown = left[: len(window)]
    bookmark = Bookmark.after(shown[-1].at, messages.index(shown[-1]) + 1)
    try:
        proposals = distill.propose(gateway, window)
    except UnusableReply:
        _record(caller, conversation, bookmark)
        raise
    _, left_now = _read(caller, conversation)
    if left_now[: len(shown)] != shown:
        # A message has been forgotten, or someone else has distilled it, while the model was thinking.
        return False
    for proposal in proposals[:_MOST_INSIGHTS_PER_CALL]:
        with suppress(BadInput, NotFound):
            _save_if_borne_out(caller, proposal, window, gateway.role.model)
    _record(caller, conversation, bookmark)
    return len(left) > len(shown)


def fingerprint(text: str) -> str:
    return short_hash(" ".join(text.split()), _FINGERPRINT_LENGTH)


def _backlog_start(caller: Caller) -> str:
    return _time_ago(timedelta(days=caller.home.settings().background_backlog_days))


def _time_ago(span: timedelta) -> str:
    now = datetime.now(UTC)
    since_1970 = now - datetime.fromtimestamp(0, UTC)
    return dates.stamp(now - min(span, since_1970))


def _is_read_to_its_end(listed: Conversation, bookmarks: dict[str, Bookmark]) -> bool:
    """This needs only the catalog, so that a conversation that is done is not opened again and again."""
    bookmark = bookmarks.get(asked.conversation_item(listed.conversation))
    return bookmark is not None and bookmark >= Bookmark.after(listed.last, listed.messages)


def _is_finished(reader: Reader, last: Message) -> bool:
    is_from_here = last.path.endswith(f".{machine_name.name(reader.workspace.home)}.jsonl")
    if not is_from_here:
        return last.at < _time_ago(_QUIET_ELSEWHERE)
    # The end of a session writes a checkpoint, which cites its last message.
    has_ended = any(note.type == "checkpoint" for note in reader.marked(f"source:{last.id}"))
    return has_ended or last.at < _time_ago(_QUIET)


def _read(caller: Caller, conversation: str) -> tuple[list[Message], list[Message]]:
    """Returns all messages of a conversation as they are now, and those of them that are left to distil."""
    with reading(caller.as_owner(), caller.workspace(), refresh=True) as reader:
        messages = _messages_of(reader, conversation)
        return messages, _left_to_distil(reader, messages)


def _messages_of(reader: Reader, conversation: str) -> list[Message]:
    return dialogue.read(reader.workspace, dialogue.stem_of(conversation)).messages


def _left_to_distil(reader: Reader, messages: list[Message]) -> list[Message]:
    """The recent messages that neither this job nor `cm distill` has been through, and that may be sent."""
    if not messages:
        return []
    bookmark = asked.bookmarks(reader.workspace).get(asked.conversation_item(messages[0].conversation))
    backlog_start = _backlog_start(reader.caller)
    unread = []
    for position, message in enumerate(messages, 1):
        is_read = bookmark is not None and Bookmark.after(message.at, position) <= bookmark
        if not is_read and message.at >= backlog_start:
            unread.append(message)
    return without_withheld(reader, distill.not_yet_distilled(reader, unread))


def without_withheld(reader: Reader, messages: list[Message]) -> list[Message]:
    """Leaves out a message that a private note rests on, that is forgotten, or that repeats a forgotten sentence.

    The reader must see private notes too.
    """
    private_sources: set[str] = set()
    for note in reader.marked(*[f"source:{message.id}" for message in messages]):
        if note.private:
            private_sources.update(note.source_ids)
    tombstones = dialogue.tombstones(reader.workspace)
    repeats_forgotten = forgotten_sentences.checker(reader.workspace)
    kept = []
    for message in messages:
        is_forgotten = dialogue.is_forgotten(message, tombstones) or repeats_forgotten(message.text, message.at)
        if not is_forgotten and message.id not in private_sources:
            kept.append(message)
    return kept


def _save_if_borne_out(caller: Caller, proposal: dict[str, Any], window: list[Passage], model: str) -> None:
    text = proposal.get("text")
    if not isinstance(text, str) or len(text) > _MOST_INSIGHT_CHARACTERS:
        return
    with reading(caller, caller.workspace()) as reader:
        sources = grounding.resolve(reader, distill.cited_ids(proposal, window))
    if not any(doubt.code in _GRAVE_DOUBTS for doubt in grounding.doubts(caller, text, sources)):
        distill.save_insight(caller, proposal, window, {"distilled_by": model, MARK: fingerprint(text)})


def _record(caller: Caller, conversation: str, bookmark: Bookmark) -> None:
    with changing(caller.workspace(), caller.client) as change:
        asked.record_bookmark(change, conversation, bookmark)
        change.message = "Record how far a conversation has been distilled"
