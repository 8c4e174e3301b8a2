"""A session is a stretch of work, in one conversation or several, that ends with a checkpoint."""

from cm_core.model.errors import BadInput
from cm_core.model.query import day_of
from cm_core.model.results.conversations import Session
from cm_core.model.results.notes import Added
from cm_core.model.vocab import RECORDS
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import checkpoints, threads
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import note_ids
from cm_core.store.catalog.sources import Sources
from cm_core.store.change import Change, changing
from cm_core.text import naming
from cm_core.text.markdown.header import Value

# A checkpoint lists at most this many changed notes, and as many open threads.
_MOST_LISTED = 10


@operation
def session(
    caller: Caller, name: str, *, conversations: Ids = None, end: bool = False, _started: str | None = None
) -> Session:
    """Start the session with this name, or add conversations to it.

    `end` ends the session and writes its checkpoint. Its threads stay open.
    """
    draft = Draft(caller.today)
    workspace = caller.workspace()
    if not name.strip():
        raise BadInput("A session needs a name.")
    with changing(workspace, caller.client) as change:
        session_id = note_ids.stable_id("ses", name)
        file = None
        if change.load(session_id, scan=False):
            file = lookup.load_for_change(caller, change, session_id)
        added = [draft.text(conversation) for conversation in grounding.listed(conversations)]
        all_conversations = threads.with_conversations(file, added)
        changes: dict[str, Value] = {"conversations": all_conversations or None}
        if end:
            changes["ended"] = change.now

        if file:
            note = change.edit(file, changes).note
        else:
            header: dict[str, Value] = {
                "id": session_id,
                "title": f"Session {draft.text(name)}",
                "type": "session",
                "started": _started or change.now,
            }
            note = add.create(caller, change, header | changes, "").note

        started = str(note.properties.get("started"))
        if end:
            checkpoint_id = _write_checkpoint(caller, change, note.id, all_conversations, started)
            change.message = f"End the session {note.id}"
        else:
            checkpoint_id = None
            change.message = f"Keep the session {note.id}"
    return Session(
        id=note.id,
        conversations=all_conversations,
        started=started,
        ended=note.properties.get("ended"),
        checkpoint=checkpoint_id,
        warnings=change.warnings,
    )


@operation
def intent(caller: Caller, conversation: str, text: str) -> Added:
    """Record what a conversation is for. A new intent replaces the earlier one, which stays in the history."""
    draft = Draft(caller.today)
    body = _required(draft.body(text))
    conversation = _required(draft.text(conversation)).strip()
    with changing(caller.workspace(), caller.client) as change:
        intent_id = note_ids.stable_id("int", conversation)
        title = naming.default_title(body)
        file = change.load(intent_id, scan=False)
        if file:
            lookup.refuse_if_unseen(caller, lookup.load_for_change(caller, change, intent_id))
            note = change.edit(file, {"title": title}, body=body).note
            change.message = f"Update {note.id}: {note.title}"
        else:
            header = {"id": intent_id, "title": title, "type": "intent", "conversation": conversation}
            note = add.create(caller, change, header, body).note
    return add.as_added(note, created=file is None, redacted=draft.redacted, warnings=change.warnings)


def _required(part_of_intent: str) -> str:
    if not part_of_intent.strip():
        raise BadInput("An intent needs a conversation and a text.")
    return part_of_intent


def _write_checkpoint(
    caller: Caller, change: Change, session_id: str, conversations: list[str], started: str
) -> str | None:
    """Writes a note on what was done, how it ended, and what changed. Returns its id, or None if nothing was said.

    It holds only the ids of messages, because notes are synced and conversations may not be.
    """
    key_messages = checkpoints.key_messages(change.workspace, conversations, started)
    if not key_messages:
        return None
    sources = Sources.of_messages([message for _, message in key_messages])
    checkpoint_id = note_ids.stable_id("chk", session_id, *sources.ids)
    if change.knows(checkpoint_id) or change.workspace.has_forgotten(checkpoint_id):
        return checkpoint_id

    lines = [f"{label}: {message.id}" for label, message in key_messages]
    # Agents read checkpoints, so one must not name a private note.
    reader = reading_in(caller.as_agent(), change)
    if changed_ids := _notes_changed_since(reader, started):
        lines.append(f"Notes that changed: {', '.join(changed_ids)}")
    open_ids = [thread.id for thread in threads.active_threads(reader) if threads.is_open(thread)]
    if open_ids:
        lines.append(f"Open threads: {', '.join(open_ids[:_MOST_LISTED])}")

    header: dict[str, Value] = {
        "id": checkpoint_id,
        "title": f"Checkpoint of {day_of(change.now)}",
        "type": "checkpoint",
        "parent": session_id,
    }
    header |= grounding.header(sources, "checkpoint")
    return add.create(caller, change, header, "\n\n".join(lines)).note.id


def _notes_changed_since(reader: Reader, started: str) -> list[str]:
    listed_ids = []
    # The most recently changed note comes first.
    for note in reader.notes():
        if note.updated < started:
            break
        if note.type not in RECORDS:
            listed_ids.append(note.id)
        if len(listed_ids) == _MOST_LISTED:
            break
    return listed_ids
