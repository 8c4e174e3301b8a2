"""Works out how things stand in a space: its threads, what has changed lately, and what is due. Nothing is stored."""

from cm_core.model.note import Note
from cm_core.model.query import day_of, is_current
from cm_core.model.results.conversations import Conversation, Thread
from cm_core.model.results.spaces import SpaceEntry, SpaceState, SpaceThread
from cm_core.ops.conversations import threads
from cm_core.ops.reader import Reader
from cm_core.ops.thoughts import due
from cm_core.store import dialogue
from cm_core.text import naming, quoting
from cm_core.text.plural import counted

_MOST_THREADS = 15
_MOST_CHANGES = 10
_MOST_DUE = 15
_TEXT_CHARACTERS = 200
# A shorter message at the end of a chat, such as "Thanks, bye!", does not say where things stand.
_LEAST_WORDS = 8


def state_of(reader: Reader, space: Note) -> SpaceState:
    """The reader must have been refreshed, or a note that was put into the space by hand may be missing."""
    notes = _notes_in(reader, space)
    thread_notes = reader.read(note for note in notes.values() if note.type == "thread")
    own_threads = [threads.as_thread(reader, note, []) for note in thread_notes]
    conversations = {name for thread in own_threads for name in thread.conversations}
    notes |= _notes_citing(reader, conversations)

    touched = reader.statistics.touched()
    own_threads.sort(key=lambda thread: (threads.is_open(thread), touched.get(thread.id, "")), reverse=True)
    changes: list[tuple[str, Note | Conversation]] = []
    changes += [(touched.get(note.id, note.updated), note) for note in notes.values()]
    changes += [(conversation.last, conversation) for conversation in _stored(reader, conversations)]
    changes.sort(key=lambda change: change[0], reverse=True)
    due_entries = _due(reader, own_threads, notes)

    surplus = {
        "threads": len(own_threads) - _MOST_THREADS,
        "changed": len(changes) - _MOST_CHANGES,
        "due": len(due_entries) - _MOST_DUE,
    }
    changed = [_change(reader, at, subject) for at, subject in changes[:_MOST_CHANGES]]
    return SpaceState(
        threads=[_in_brief(reader, thread) for thread in own_threads[:_MOST_THREADS]],
        changed=[entry for entry in changed if entry],
        due=due_entries[:_MOST_DUE],
        omitted={name: count for name, count in surplus.items() if count > 0},
    )


def in_one_line(state: SpaceState) -> str:
    """For a list of spaces."""
    thread_count = len(state.threads) + state.omitted.get("threads", 0)
    due_count = len(state.due) + state.omitted.get("due", 0)
    line = f"{counted(thread_count, 'thread')}, {due_count:,} due"
    if not state.changed:
        return line
    latest = state.changed[0]
    return f"{line}, last changed on {latest.date} in {quoting.short_id(latest.id)}"


def _notes_in(reader: Reader, space: Note) -> dict[str, Note]:
    """The current notes below the space or `part_of` it, at any depth, by their ids."""
    found = {space.id: space}
    level = [space, *filter(None, map(reader.note, reader.related(space.id, "contains")))]
    while level:
        found |= {note.id: note for note in level}
        children = reader.marked(*(f"parent:{note.id}" for note in level))
        level = [child for child in children if child.id not in found]
    return {note.id: note for note in found.values() if note.id != space.id and _counts(reader, note)}


def _notes_citing(reader: Reader, conversations: set[str]) -> dict[str, Note]:
    """The current notes that were made of a message in one of these conversations. Other threads' summaries are not."""
    if not conversations:
        return {}
    citing = [note for source_id, note in reader.marked_as("source:") if source_id.partition("#")[0] in conversations]
    return {note.id: note for note in citing if note.type != "summary" and _counts(reader, note)}


def _counts(reader: Reader, note: Note) -> bool:
    return is_current(note, reader.caller.today) and reader.is_knowledge(note)


def _stored(reader: Reader, names: set[str]) -> list[Conversation]:
    """Those of the conversations that this machine has."""
    if not names:
        return []
    reader.dialogue.refresh([dialogue.stem_of(name) for name in names])
    return [conversation for conversation in reader.dialogue.conversations() if conversation.conversation in names]


def _in_brief(reader: Reader, thread: Thread) -> SpaceThread:
    summary_file = reader.load(thread.summary_id, scan=False) if thread.summary_id else None
    return SpaceThread(
        id=thread.id,
        title=_cut(thread.title),
        state=_cut(thread.state),
        summary=_cut(thread.summary) if thread.summary else None,
        summary_id=thread.summary_id,
        is_summary_behind=bool(summary_file and reader.reason_to_reground(summary_file)),
    )


def _change(reader: Reader, at: str, subject: Note | Conversation) -> SpaceEntry | None:
    if isinstance(subject, Conversation):
        return _last_word(reader, subject.conversation)
    note = next(reader.read([subject]), subject)
    return SpaceEntry(id=note.id, type=note.type, date=day_of(at), text=_cut(quoting.of_note(note) or note.title))


def _last_word(reader: Reader, conversation: str) -> SpaceEntry | None:
    """The outcome of a coding conversation, or the last message of a chat that says something."""
    cards = [task.card for task in reader.tasks_of(conversation) if task.has_substance and task.card.outcome]
    if cards:
        card = cards[-1]
        return SpaceEntry(
            id=f"{card.id}#{card.message_id}", type="message", date=day_of(card.at), text=_cut(card.outcome)
        )
    messages = dialogue.read(reader.workspace, dialogue.stem_of(conversation)).messages
    if not messages:
        return None
    last = next((message for message in reversed(messages) if len(message.text.split()) >= _LEAST_WORDS), messages[-1])
    return SpaceEntry(id=last.id, type="message", date=day_of(last.at), text=_cut(f"{last.speaker}: {last.text}"))


def _due(reader: Reader, own_threads: list[Thread], notes: dict[str, Note]) -> list[SpaceEntry]:
    """Today's come first, and then the overdue from the latest back."""
    entries = []
    for task in due.due_tasks(reader):
        if task.id in notes:
            entries.append(SpaceEntry(id=task.id, type=task.type, date=task.due or task.date, text=_cut(task.title)))
    for thread in own_threads:
        if thread.resurface and threads.is_due(thread, reader.caller.today):
            entries.append(SpaceEntry(id=thread.id, type="thread", date=thread.resurface, text=_cut(thread.title)))
    return sorted(entries, key=lambda entry: entry.date, reverse=True)


def _cut(text: str) -> str:
    return naming.opening_line(text, _TEXT_CHARACTERS)
