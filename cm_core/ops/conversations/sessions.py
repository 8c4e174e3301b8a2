"""A session is a stretch of work, over one conversation or several. Its end leaves a checkpoint."""

from itertools import islice, takewhile

from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.query import day_of
from cm_core.model.results.conversations import Session
from cm_core.model.results.notes import Added
from cm_core.model.vocab import RECORDS
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.conversations import threads
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading_in
from cm_core.store import dialogue, notefile
from cm_core.store.catalog.sources import Sources
from cm_core.store.change import Change, changing
from cm_core.text import naming
from cm_core.text.markdown.header import Value

_QUOTED = 240


@operation
def session(
    caller: Caller, name: str, *, conversations: Ids = None, end: bool = False, _started: str | None = None
) -> Session:
    """Start the session of this name, or add conversations to it. `end` writes its checkpoint, and closes no thread."""
    draft, workspace = Draft(caller.today), caller.workspace()
    if not name.strip():
        raise BadInput("A session needs a name.")
    with changing(workspace, caller.client) as change:
        note_id = notefile.stable_id("ses", name)
        file = change.load(note_id, scan=False) and lookup.load_for_change(caller, change, note_id)
        earlier = threads.listed(file.note, "conversations") if file else []
        joined = list(dict.fromkeys([*earlier, *map(draft.text, grounding.listed(conversations))]))
        values: dict[str, Value] = {"conversations": joined or None, **({"ended": change.now} if end else {})}
        if file:
            note = change.edit(file, values).note
        else:
            given = {
                "id": note_id,
                "title": f"Session {draft.text(name)}",
                "type": "session",
                "started": _started or change.now,
            }
            note = add.create(caller, change, {**given, **values}, "").note
        started = str(note.properties.get("started"))
        checkpoint = _checkpoint(caller, change, note.id, joined, started) if end else None
        change.message = f"{'End' if end else 'Keep'} the session {note.id}"
    ended = note.properties.get("ended")
    return Session(
        id=note.id, conversations=joined, started=started, ended=ended, checkpoint=checkpoint, warnings=change.warnings
    )


@operation
def intent(caller: Caller, conversation: str, text: str) -> Added:
    """Say what one conversation is for. A new intent replaces its earlier one, which stays in the history."""
    draft = Draft(caller.today)
    if not (body := draft.body(text)).strip() or not (name := draft.text(conversation).strip()):
        raise BadInput("An intent needs a conversation and a text.")
    with changing(caller.workspace(), caller.client) as change:
        given = {"id": notefile.stable_id("int", name), "title": naming.default_title(body), "type": "intent"}
        if file := change.load(given["id"], scan=False):
            lookup.refuse_if_unseen(caller, lookup.load_for_change(caller, change, given["id"]))
            note = change.edit(file, {"title": given["title"]}, body=body).note
            change.message = f"Update {note.id}: {note.title}"
        else:
            note = add.create(caller, change, {**given, "conversation": name}, body).note
    return add.result(note, not file, [], draft, change.warnings)


def _checkpoint(caller: Caller, change: Change, session_id: str, conversations: list[str], started: str) -> str | None:
    """How it began and ended, and what changed. Only ids, because notes are synced and conversations may not be."""
    said = [m for name in conversations for m in dialogue.read(change.workspace, dialogue.stem_of(name)).messages]
    said.sort(key=lambda message: message.at)
    if not (said := [message for message in said if message.at >= started] or said):
        return None
    asked = [message for message in said if message.speaker != "assistant"] or said[:1]
    labelled = {
        said[-1].id: ("It ended with", said[-1]),
        asked[-1].id: ("Last asked", asked[-1]),
        asked[0].id: ("It began with", asked[0]),
    }
    quoted = [labelled[message.id] for message in said if message.id in labelled]
    found = Sources.of_messages([message for _, message in quoted])
    note_id = notefile.stable_id("chk", session_id, *found.ids)
    if change.knows(note_id) or change.workspace.has_forgotten(note_id):
        return note_id
    reader = reading_in(caller.as_agent(), change)
    changed = takewhile(lambda note: note.updated >= started, reader.notes())
    recent = [note.id for note in islice((note for note in changed if note.type not in RECORDS), 10)]
    still_open = [each.id for each in threads.within(reader) if threads.is_open(each)][:10]
    lines = [f"{label}: {message.id}" for label, message in quoted]
    lines += (
        f"{label}: {', '.join(ids)}"
        for label, ids in (("Notes that changed", recent), ("Open threads", still_open))
        if ids
    )
    given = {"id": note_id, "title": f"Checkpoint of {day_of(change.now)}", "type": "checkpoint", "parent": session_id}
    return add.create(caller, change, {**given, **grounding.header(found, "checkpoint")}, "\n\n".join(lines)).note.id


def with_quotations(reader: Reader, checkpoint: Note) -> str:
    """Its text, with the messages that this machine has in place of their ids."""
    text = checkpoint.content
    for message in reader.sources(checkpoint.source_ids).messages:
        said = naming.shorten(" ".join(message.text[:2000].split()), _QUOTED)
        text = f"{text}\n".replace(f": {message.id}\n", f" ({message.speaker}): {said}\n").removesuffix("\n")
    return text
