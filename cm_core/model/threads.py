"""Which conversations a thread has, and which of them its summary covers."""

from collections.abc import Iterable

from cm_core.model.note import Note

# A key in a summary's header: the conversations that its thread had when it was written, and that it does not cite.
ALSO_COVERS = "also_covers"


def conversations_of(note: Note) -> list[str]:
    """The conversations of a thread or a session."""
    return _names(note, "conversations")


def conversations_of_messages(source_ids: Iterable[str]) -> list[str]:
    """The conversation of each id that is a message's."""
    return [source_id.partition("#")[0] for source_id in source_ids if "#" in source_id]


def uncited(thread: Note, source_ids: Iterable[str]) -> list[str]:
    """Those of a thread's conversations that have no message among these sources."""
    cited = set(conversations_of_messages(source_ids))
    return [conversation for conversation in conversations_of(thread) if conversation not in cited]


def joined_since(summary: Note, thread: Note) -> list[str]:
    """The conversations that have joined a thread since this summary of it was written."""
    covered = set(_names(summary, ALSO_COVERS))
    return [conversation for conversation in uncited(thread, summary.source_ids) if conversation not in covered]


def _names(note: Note, key: str) -> list[str]:
    value = note.properties.get(key) or []
    # A person may have typed a single name in place of a list.
    if isinstance(value, str):
        return [value]
    return [str(name) for name in value]
