"""Stores and reads the original messages."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from sqlite3 import DatabaseError
from typing import Any

from cm_core.config.home import short_hash
from cm_core.formats.messages import Said
from cm_core.model.errors import BadInput, Conflict, NotFound
from cm_core.model.query import day_of, quoted_title
from cm_core.model.results.conversations import Conversations, FullMessage, Logged, Message, Messages
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import reading
from cm_core.ops.search import filters
from cm_core.ops.search.filters import Day
from cm_core.store import dialogue, files
from cm_core.store.change import changing
from cm_core.store.workspace import Workspace
from cm_core.text import dates, naming
from cm_core.text.privacy.private_spans import values_without_private, without_private

_AROUND = 2


@operation
def log(
    caller: Caller,
    text: str,
    *,
    conversation: str,
    speaker: str = "user",
    id: str | None = None,
    at: str | datetime | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Logged:
    """Append a message. The same one again is stored once. Secrets are masked, and `<private>` text is left out."""
    draft, when = Draft(caller.today), dates.parse_time(str(at)) if at else None
    said = Said(conversation=conversation, speaker=speaker, text=text, id=id, at=when, metadata=dict(metadata or {}))
    if (checked := check(said, draft)) is None:
        raise BadInput("The message has no text outside <private> tags, so nothing was stored.")
    ((message, outcome),) = store(caller, [checked])
    if outcome == "forgotten":
        raise Conflict("This message, or its conversation, has been forgotten. Use another id or conversation.")
    if outcome == "differs":
        raise Conflict(f"{message.id} exists with another text, and messages are never changed. Use another id.")
    about = {name: getattr(message, name) for name in ("id", "conversation", "message_id", "at")}
    return Logged(**about, created=outcome == "new", redacted=draft.redacted)


@operation
def messages(
    caller: Caller, conversation: str | None = None, *, since: Day = None, until: Day = None, limit: int | None = None
) -> Messages:
    """Messages in their order, of one conversation or of all. With a limit, the last ones."""
    wanted, workspace = filters.build(caller, since=since, until=until), caller.workspace()
    known = conversations(caller, since=since, until=until).conversations
    if conversation is not None and not has(workspace, conversation):
        raise NotFound(f'There is no conversation "{conversation}" in {workspace.name}. cm log --list shows them.')
    names = [each.conversation for each in known if conversation in (None, each.conversation)]
    found = [
        m
        for stem, paths in dialogue.listing(workspace, {*map(dialogue.stem_of, names)}).items()
        for m in dialogue.read(workspace, stem, paths).messages
        if wanted.admits_time(m.at)
    ]
    found.sort(key=lambda message: message.at)
    return Messages(found if limit is None else found[-filters.checked_limit(limit) :], len(found))


@operation
def conversations(caller: Caller, *, since: Day = None, until: Day = None) -> Conversations:
    """The workspace's conversations, the most recent first."""
    wanted = filters.build(caller, since=since, until=until)
    if not (workspace := caller.workspace()).exists:
        return Conversations([])
    with reading(caller, workspace) as reader:
        (segments := reader.dialogue).refresh(report=caller.report)
        return Conversations([each for each in segments.conversations() if wanted.admits_time(each.first, each.last)])


def get(caller: Caller, message_id: str) -> FullMessage:
    workspace = caller.workspace()
    around = dialogue.read(workspace, dialogue.stem_of(message_id.partition("#")[0])).messages
    if (position := next((n for n, each in enumerate(around) if each.id == message_id), None)) is None:
        raise NotFound(f'There is no message "{naming.shorten(message_id, 200)}" in the workspace {workspace.name}.')
    message = around[position]
    return FullMessage(
        **vars(message),
        before=around[max(position - _AROUND, 0) : position],
        after=around[position + 1 :][:_AROUND],
        title=quoted_title(message.speaker, message.at),
        content=message.text,
        date=day_of(message.at),
        workspace=workspace.name,
        revision=short_hash(message.text, 16),
    )


def has(workspace: Workspace, conversation: str) -> bool:
    return bool(dialogue.listing(workspace, [dialogue.stem_of(conversation)]))


def check(said: Said, draft: Draft) -> Said | None:
    """In the store's form, and masked. None if nothing of the text is left."""
    conversation, speaker, name = (
        " ".join((each if _is_plain(each) else draft.text(each)).split())
        for each in (said.conversation, said.speaker, said.id or "")
    )
    if not 0 < len(conversation) <= 200 or "#" in conversation:
        raise BadInput("A conversation's name has 1 to 200 characters, and no #.")
    if not 0 < len(speaker) <= 100 or len(name) > 200:
        raise BadInput("A speaker's name has 1 to 100 characters, and a message's id at most 200.")
    if not (text := draft.body(without_private(said.text))).strip():
        return None
    metadata = draft.values(values_without_private(said.metadata)) if said.metadata else {}
    return replace(said, conversation=conversation, speaker=speaker, id=name or None, text=text, metadata=metadata)


def store(caller: Caller, checked: Sequence[Said]) -> list[tuple[Message, str]]:
    """Each message as it is stored, and whether it is `new`, a `repeat`, `differs` from its id's, or is `forgotten`."""
    if not (workspace := caller.workspace()).exists:
        with changing(workspace, caller.client):
            pass
    by_conversation: dict[str, list[int]] = {}
    for position, said in enumerate(checked):
        by_conversation.setdefault(said.conversation, []).append(position)
    results: dict[int, tuple[Message, str]] = {}
    with files.explained("store the messages"), dialogue.lock(workspace), reading(caller, workspace) as reader:
        segments, buried = reader.dialogue, dialogue.tombstones(workspace)
        segments.refresh(())
        listing = dialogue.listing(workspace, {*map(dialogue.stem_of, by_conversation)})
        for conversation, positions in by_conversation.items():
            paths = listing.get(stem := dialogue.stem_of(conversation), [])
            known = {message.message_id: message for message in dialogue.read(workspace, stem, paths).messages}
            new = []
            for position in positions:
                message, outcome = results[position] = _placed(checked[position], known, buried, segments.holder_of)
                if outcome == "new":
                    new.append(known.setdefault(message.message_id, message))
            if new:
                file = dialogue.append(workspace, new, min(message.at for message in known.values()), paths)
                with suppress(DatabaseError):
                    segments.store(stem, sorted({*paths, file}))
    return [results[position] for position in range(len(checked))]


def _is_plain(name: str) -> bool:
    """Looking for secrets in these would be most of an import's work."""
    return name in ("", "user", "assistant") or (isinstance(name, str) and dialogue.is_uuid(name))


def _placed(
    said: Said, known: dict[str, Message], buried: set[str], holder_of: Callable[[str], str | None]
) -> tuple[Message, str]:
    last = next(reversed(known.values()), None)
    if not said.id and not said.at and last and (last.speaker, last.text) == (said.speaker, said.text):
        return last, "repeat"
    # With no time either, "yes" said twice differs by what came before it.
    name = said.id or short_hash(repr((said.speaker, said.text, said.at or (last and last.message_id))))
    if said.at and not said.id and (earlier := known.get(_name_in_release_one(said))):
        return earlier, "repeat"
    at = said.at or dates.stamp(datetime.now(UTC))
    message = dialogue.message_of(said.conversation, name, said.speaker, said.text, at, said.metadata)
    if dialogue.is_forgotten(message, buried):
        return message, "forgotten"
    if name in known:
        return known[name], "repeat" if known[name].text == said.text else "differs"
    if dialogue.is_uuid(name) and (holder := holder_of(name)):
        return replace(message, id=f"{holder}#{name}", conversation=holder), "repeat"
    return message, "new"


def _name_in_release_one(said: Said) -> str:
    """Release 0.1 took a time with no zone for UTC, and made the message's id from that."""
    with suppress(ValueError, OverflowError):
        on_the_clock = datetime.fromisoformat(said.at or "").astimezone().replace(tzinfo=UTC)
        return short_hash(repr((said.speaker, said.text, dates.stamp(on_the_clock))))
    return ""
