"""Stores and reads the original messages."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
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
from cm_core.ops.reader import Reader, reading
from cm_core.ops.search import filters
from cm_core.ops.search.filters import Day
from cm_core.store import dialogue, files
from cm_core.store.change import changing
from cm_core.store.workspace import Workspace
from cm_core.text import dates, naming
from cm_core.text.privacy.private_spans import values_without_private, without_private

# `get` returns this many messages on each side of the one that was asked for.
_NEIGHBOURS = 2
_MOST_NAME_CHARACTERS = 200
_MOST_SPEAKER_CHARACTERS = 100
_REVISION_CHARACTERS = 16


class Outcome(StrEnum):
    """What became of a message that was to be stored. Only a new one is written."""

    NEW = "new"
    # The same message is stored already.
    REPEAT = "repeat"
    # A message with its id is stored already, and has another text.
    DIFFERS = "differs"
    # The message, or its conversation, has been erased by `forget`.
    FORGOTTEN = "forgotten"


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
    """Append a message to a conversation. If the same message comes again, it is stored only once.

    Secrets are masked, and text in `<private>` tags is left out.
    """
    draft = Draft(caller.today)
    time = dates.parse_time(str(at)) if at else None
    incoming = Said(
        conversation=conversation, speaker=speaker, text=text, id=id, at=time, metadata=dict(metadata or {})
    )
    checked = check(incoming, draft)
    if checked is None:
        raise BadInput("The message has no text outside <private> tags, so nothing was stored.")
    message, outcome = store(caller, [checked])[0]
    if outcome is Outcome.FORGOTTEN:
        raise Conflict("This message, or its conversation, has been forgotten. Use another id or conversation.")
    if outcome is Outcome.DIFFERS:
        raise Conflict(f"{message.id} exists with another text, and messages are never changed. Use another id.")
    return Logged(
        id=message.id,
        conversation=message.conversation,
        message_id=message.message_id,
        at=message.at,
        created=outcome is Outcome.NEW,
        redacted=draft.redacted,
    )


@operation
def messages(
    caller: Caller, conversation: str | None = None, *, since: Day = None, until: Day = None, limit: int | None = None
) -> Messages:
    """List the messages of one conversation, or of all, the oldest first. With `limit`, list only the last ones."""
    time_filter = filters.build(caller, since=since, until=until)
    workspace = caller.workspace()
    in_period = conversations(caller, since=since, until=until).conversations
    names = [listed.conversation for listed in in_period]
    if conversation is not None:
        if not has_conversation(workspace, conversation):
            raise NotFound(f'There is no conversation "{conversation}" in {workspace.name}. cm log --list shows them.')
        names = [name for name in names if name == conversation]

    matching = []
    stems = {dialogue.stem_of(name) for name in names}
    for stem, paths in dialogue.listing(workspace, stems).items():
        stored = dialogue.read(workspace, stem, paths).messages
        matching += [message for message in stored if time_filter.admits_time(message.at)]
    matching.sort(key=lambda message: message.at)
    total = len(matching)
    if limit is not None:
        matching = matching[-filters.checked_limit(limit) :]
    return Messages(matching, total)


@operation
def conversations(caller: Caller, *, since: Day = None, until: Day = None) -> Conversations:
    """List the workspace's conversations, the most recent first."""
    time_filter = filters.build(caller, since=since, until=until)
    workspace = caller.workspace()
    if not workspace.exists:
        return Conversations([])
    with reading(caller, workspace) as reader:
        reader.dialogue.refresh(report=caller.report)
        stored = reader.dialogue.conversations()
        return Conversations([listed for listed in stored if time_filter.admits_time(listed.first, listed.last)])


def get(caller: Caller, message_id: str) -> FullMessage:
    """Returns the message with the id `<conversation>#<message_id>`, with those before and after it."""
    workspace = caller.workspace()
    conversation, _, _ = message_id.partition("#")
    stored = dialogue.read(workspace, dialogue.stem_of(conversation)).messages
    ids = [message.id for message in stored]
    if message_id not in ids:
        shown = naming.shorten(message_id, _MOST_NAME_CHARACTERS)
        raise NotFound(f'There is no message "{shown}" in the workspace {workspace.name}.')
    position = ids.index(message_id)
    message = stored[position]
    return FullMessage(
        **vars(message),
        before=stored[:position][-_NEIGHBOURS:],
        after=stored[position + 1 :][:_NEIGHBOURS],
        title=quoted_title(message.speaker, message.at),
        content=message.text,
        date=day_of(message.at),
        workspace=workspace.name,
        revision=short_hash(message.text, _REVISION_CHARACTERS),
    )


def has_conversation(workspace: Workspace, conversation: str) -> bool:
    return bool(dialogue.listing(workspace, [dialogue.stem_of(conversation)]))


def check(incoming: Said, draft: Draft) -> Said | None:
    """Checks a message, masks its secrets, and removes its private text. Returns None if no text is left."""
    conversation = checked_conversation(incoming.conversation, draft)
    speaker = _checked_name(incoming.speaker, draft)
    message_id = _checked_name(incoming.id or "", draft)
    if not 0 < len(speaker) <= _MOST_SPEAKER_CHARACTERS or len(message_id) > _MOST_NAME_CHARACTERS:
        raise BadInput(
            f"A speaker's name has 1 to {_MOST_SPEAKER_CHARACTERS} characters, "
            f"and a message's id at most {_MOST_NAME_CHARACTERS}."
        )
    text = draft.body(without_private(incoming.text))
    if not text.strip():
        return None
    metadata = draft.values(values_without_private(incoming.metadata)) if incoming.metadata else {}
    return replace(
        incoming, conversation=conversation, speaker=speaker, id=message_id or None, text=text, metadata=metadata
    )


def checked_conversation(name: str, draft: Draft) -> str:
    """A conversation's name as it is stored."""
    conversation = _checked_name(name, draft)
    if not 0 < len(conversation) <= _MOST_NAME_CHARACTERS or "#" in conversation:
        raise BadInput(f"A conversation's name has 1 to {_MOST_NAME_CHARACTERS} characters, and no #.")
    return conversation


def store(caller: Caller, checked: Sequence[Said]) -> list[tuple[Message, Outcome]]:
    """Stores messages that have passed `check`. Returns, in the same order, each as it is stored and its outcome."""
    workspace = caller.workspace()
    if not workspace.exists:
        # An empty change creates the workspace.
        with changing(workspace, caller.client):
            pass
    positions_by_conversation: dict[str, list[int]] = {}
    for position, incoming in enumerate(checked):
        positions_by_conversation.setdefault(incoming.conversation, []).append(position)

    results: dict[int, tuple[Message, Outcome]] = {}
    with files.explained("store the messages"), dialogue.lock(workspace), reading(caller, workspace) as reader:
        tombstones = dialogue.tombstones(workspace)
        reader.dialogue.refresh(())
        stems = {dialogue.stem_of(conversation) for conversation in positions_by_conversation}
        paths_by_stem = dialogue.listing(workspace, stems)
        for conversation, positions in positions_by_conversation.items():
            stem = dialogue.stem_of(conversation)
            batch = [checked[position] for position in positions]
            outcomes = _store_conversation(reader, tombstones, stem, paths_by_stem.get(stem, []), batch)
            results.update(zip(positions, outcomes, strict=True))
    return [results[position] for position in range(len(checked))]


def _store_conversation(
    reader: Reader, tombstones: set[str], stem: str, paths: list[Path], batch: list[Said]
) -> list[tuple[Message, Outcome]]:
    """Appends the new messages of one conversation. `paths` are its files, whose names all begin with `stem`."""
    workspace = reader.workspace
    known = {message.message_id: message for message in dialogue.read(workspace, stem, paths).messages}
    results = []
    new_messages = []
    for incoming in batch:
        message, outcome = _classify(incoming, known, tombstones, reader.dialogue.holder_of)
        results.append((message, outcome))
        if outcome is Outcome.NEW:
            new_messages.append(known.setdefault(message.message_id, message))
    if new_messages:
        first_time = min(message.at for message in known.values())
        written_path = dialogue.append(workspace, new_messages, first_time, paths)
        # The messages are safe in their file. If the catalog fails here, it catches up at its next refresh.
        with suppress(DatabaseError):
            reader.dialogue.store(stem, sorted({*paths, written_path}))
    return results


def _checked_name(name: str, draft: Draft) -> str:
    """Masks a conversation's name, a speaker or an id, and puts it on one line."""
    # These cannot be secrets, and looking for secrets in them would be most of an import's work.
    is_harmless = name in ("", "user", "assistant") or (isinstance(name, str) and dialogue.is_uuid(name))
    if not is_harmless:
        name = draft.text(name)
    return " ".join(name.split())


def _classify(
    incoming: Said, known: dict[str, Message], tombstones: set[str], conversation_with: Callable[[str], str | None]
) -> tuple[Message, Outcome]:
    """Works out whether a message is new. If it is stored already, the stored one is returned.

    `known` has the conversation's messages so far, by their ids. `conversation_with` finds the conversation that has
    a message with a certain UUID.
    """
    last = next(reversed(known.values()), None)
    is_bare = not incoming.id and not incoming.at
    if is_bare and last and last.speaker == incoming.speaker and last.text == incoming.text:
        return last, Outcome.REPEAT
    if incoming.at and not incoming.id:
        earlier = known.get(_id_in_first_release(incoming))
        if earlier:
            return earlier, Outcome.REPEAT

    message_id = incoming.id or _id_from_content(incoming, last)
    at = incoming.at or dates.stamp(datetime.now(UTC))
    message = dialogue.message_of(
        incoming.conversation, message_id, incoming.speaker, incoming.text, at, incoming.metadata
    )
    if dialogue.is_forgotten(message, tombstones):
        return message, Outcome.FORGOTTEN
    if stored := known.get(message_id):
        outcome = Outcome.REPEAT if stored.text == incoming.text else Outcome.DIFFERS
        return stored, outcome
    # A UUID names the same message in any conversation. A resumed session repeats those of the earlier one.
    other_conversation = conversation_with(message_id) if dialogue.is_uuid(message_id) else None
    if other_conversation:
        stored = replace(message, id=f"{other_conversation}#{message_id}", conversation=other_conversation)
        return stored, Outcome.REPEAT
    return message, Outcome.NEW


def _id_from_content(incoming: Said, previous: Message | None) -> str:
    """Makes an id for a message that has none. The same message gets the same id again."""
    if incoming.at:
        occasion = incoming.at
    elif previous:
        # With no time either, "yes" said twice differs by what came before it.
        occasion = previous.message_id
    else:
        occasion = None
    return short_hash(repr((incoming.speaker, incoming.text, occasion)))


def _id_in_first_release(incoming: Said) -> str:
    """Returns the id that release 0.1 gave this message. That release took a time with no zone to be in UTC."""
    with suppress(ValueError, OverflowError):
        local_time = datetime.fromisoformat(incoming.at or "").astimezone()
        mistaken_time = local_time.replace(tzinfo=UTC)
        return short_hash(repr((incoming.speaker, incoming.text, dates.stamp(mistaken_time))))
    return ""
