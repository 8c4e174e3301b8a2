"""Finds the conversation or the message that a shortened id stands for. Only what reads may use this."""

from collections.abc import Collection

from cm_core.model.errors import BadInput
from cm_core.model.vocab import SHORT_ID_LENGTH
from cm_core.ops.reader import Reader
from cm_core.store import dialogue

_MOST_NAMED = 3


def conversation(reader: Reader, typed: str) -> str | None:
    """The name of the conversation that is called so or begins so. Raises BadInput if several do."""
    return _only(typed, _conversations(reader, typed))


def message_id(reader: Reader, typed: str) -> str | None:
    """The full id for `<conversation>#<message_id>`, of which either part may be shortened.

    A message's own id is enough if it is a UUID.
    """
    if "#" not in typed:
        return _only(typed, reader.dialogue.ids_with_uuid(typed) if len(typed) >= SHORT_ID_LENGTH else [])
    typed_conversation, _, typed_message = typed.partition("#")
    tombstones = dialogue.tombstones(reader.workspace)
    full_ids = []
    for name in _conversations(reader, typed_conversation):
        if dialogue.tombstone(name, typed_message) not in tombstones:
            messages = dialogue.read(reader.workspace, dialogue.stem_of(name)).messages
            own_ids = _matching(typed_message, [message.message_id for message in messages])
            full_ids += [f"{name}#{own_id}" for own_id in own_ids]
    return _only(typed, full_ids)


def source_id(reader: Reader, typed: str) -> str:
    """The full id of a source, or the same text if it names none. A conversation stands for its conclusion."""
    if "#" in typed:
        return message_id(reader, typed) or typed
    if reader.exists(typed):
        return typed
    name = conversation(reader, typed)
    card = reader.cards.of(name) if name else None
    if card and card.outcome:
        return f"{card.id}#{card.message_id}"
    return message_id(reader, typed) or typed


def _conversations(reader: Reader, typed: str) -> list[str]:
    if dialogue.listing(reader.workspace, [dialogue.stem_of(typed)]):
        return [typed]
    # The name of a forgotten conversation must not lead to another that begins with it.
    if len(typed) < SHORT_ID_LENGTH or dialogue.tombstone(typed) in dialogue.tombstones(reader.workspace):
        return []
    reader.dialogue.refresh()
    return _matching(typed, [listed.conversation for listed in reader.dialogue.conversations()])


def _matching(typed: str, names: Collection[str]) -> list[str]:
    if typed in names:
        return [typed]
    if len(typed) < SHORT_ID_LENGTH:
        return []
    return [name for name in names if name.startswith(typed)]


def _only(typed: str, full_ids: list[str]) -> str | None:
    if len(full_ids) > 1:
        examples = ", ".join(sorted(full_ids)[:_MOST_NAMED])
        raise BadInput(f'{len(full_ids)} ids begin with "{typed}", such as {examples}. Give more of the id.')
    return full_ids[0] if full_ids else None
