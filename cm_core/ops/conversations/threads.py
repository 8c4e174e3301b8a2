"""A thread is a subject that runs across conversations. It can be in a space."""

import re

from cm_core.model.errors import BadInput, NotFound
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.query import day_of
from cm_core.model.results.conversations import Thread, Threads
from cm_core.model.threads import conversations_of, conversations_of_messages, joined_since
from cm_core.model.vocab import ENDED_STATES
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding, reground
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading, reading_in
from cm_core.ops.search.filters import Day
from cm_core.store import answers, note_ids, note_writing
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
from cm_core.text import dates, naming
from cm_core.text.markdown import links
from cm_core.text.markdown.header import Value

_THREAD_ID = re.compile(r"thr-[a-z0-9]+")


@operation
def thread(
    caller: Caller,
    name: str,
    *,
    state: str | None = None,
    conversations: Ids = None,
    resurface: Day = None,
    space: str | None = None,
    summary: str | None = None,
    source_ids: Ids = None,
    candidate: bool = False,
    confirm: bool = False,
) -> Thread:
    """Start a thread, or change the one with this title or id. `conversations` are added to those that it has.

    A `candidate` is a proposed thread, which stays hidden until `confirm`. A thread's first `summary` needs
    `source_ids`, and each later one becomes its next version.
    """
    draft = Draft(caller.today)
    workspace = caller.workspace()
    changes = _state_changes(draft, state, resurface)
    with changing(workspace, caller.client) as change:
        title = checked_title(draft, name)
        file = find_by_name(caller, change, title, types=("thread", "candidate"))
        old_summary = _current_summary(reading_in(caller, change), file.note) if file else None
        cited_ids = grounding.in_full(reading_in(caller, change), grounding.listed(source_ids))

        if summary is not None and not old_summary and not cited_ids:
            raise BadInput("A thread's first summary needs its sources: the ids of messages.")
        if file is None and _THREAD_ID.fullmatch(title):
            raise NotFound(f"There is no thread {title}. cm thread lists them.")
        is_candidate = file.note.type == "candidate" if file else candidate
        if summary is not None and is_candidate and not confirm:
            raise BadInput("A candidate is hidden, and a summary would show it. Confirm it first.")
        if summary is not None and source_ids:
            # The summary is saved after this change. Wrong sources are refused now, before anything is written.
            grounding.resolve(reading_in(caller, change), cited_ids)

        if space is not None:
            changes["parent"] = _space_id(caller, change, draft, space)
        added = [draft.text(conversation) for conversation in grounding.listed(conversations)]
        added += conversations_of_messages(cited_ids)
        if added:
            changes["conversations"] = with_conversations(file, added)

        if file is None and confirm:
            raise BadInput(f'There is no candidate "{title}" to confirm. cm thread --candidates lists them.')
        if file is None:
            file = create_thread(caller, change, title, changes, is_candidate=candidate)
        elif confirm and is_candidate:
            file = confirm_candidate(change, file, changes)
        else:
            file = change.edit(file, changes)
        change.message = f"Keep the thread {file.note.id}: {file.note.title}"

    warnings = list(change.warnings)
    if summary is not None:
        warnings += _save_summary(caller, file.note, old_summary, summary, cited_ids)
    with reading(caller, workspace) as reader:
        note = next(reader.read([file.note]), file.note)
        return as_thread(reader, note, warnings)


@operation
def threads(
    caller: Caller,
    *,
    state: str | None = None,
    conversation: str | None = None,
    space: str | None = None,
    due: bool = False,
    candidates: bool = False,
) -> Threads:
    """List the threads, the most recently changed first.

    `due` lists only the open threads whose day to resurface has come. `candidates` lists the candidates instead.
    """
    workspace = caller.workspace()
    if not workspace.exists:
        return Threads([])
    with reading(caller, workspace, refresh=True) as reader:
        matching = active_threads(reader, candidates=candidates)
    if state:
        matching = [thread for thread in matching if thread.state == naming.normal_tag(state)]
    if conversation:
        matching = [thread for thread in matching if conversation in thread.conversations]
    if space:
        matching = [thread for thread in matching if _is_in_space(thread, space)]
    if due:
        matching = [thread for thread in matching if is_due(thread, caller.today)]
    return Threads(matching)


def active_threads(reader: Reader, *, candidates: bool = False) -> list[Thread]:
    """Returns the threads, or the candidates, whose notes are active. That includes threads that have ended."""
    notes = open_candidates(reader) if candidates else reader.marked("type:thread")
    return [as_thread(reader, note, []) for note in reader.read(notes) if note.status == "active"]


def open_candidates(reader: Reader) -> list[Note]:
    """Returns the notes of the active candidates, without those that were dismissed in a review."""
    answered = answers.answered(reader.workspace)
    active = [note for note in reader.marked("type:candidate") if note.status == "active"]
    return [note for note in active if answers.item_id("thread", [note.id]) not in answered]


def is_open(thread: Thread) -> bool:
    return thread.state not in ENDED_STATES


def is_due(thread: Thread, today: str) -> bool:
    """Whether the thread is open, and its day to resurface has come."""
    if not is_open(thread) or not thread.resurface:
        return False
    return thread.resurface <= today


def with_conversations(file: NoteFile | None, added: list[str]) -> list[str]:
    """Returns the conversations that a thread or session has so far, if it exists, and then the added ones."""
    earlier = conversations_of(file.note) if file else []
    return list(dict.fromkeys(earlier + added))


def _state_changes(draft: Draft, state: str | None, resurface: Day) -> dict[str, Value]:
    """Returns the header values for a new state and a new day to resurface. An empty day removes the old one."""
    changes: dict[str, Value] = {}
    if state:
        changes["state"] = naming.normal_tag(draft.text(state))
    if resurface:
        changes["resurface"] = dates.parse(str(resurface), draft.today).first
    elif resurface is not None:
        changes["resurface"] = None
    return changes


def checked_title(draft: Draft, name: str) -> str:
    title = " ".join(draft.text(name).split())
    if not title:
        raise BadInput("A thread or a space needs a name.")
    return title


def find_by_name(caller: Caller, change: Change, name: str, *, types: tuple[str, ...]) -> NoteFile | None:
    """Finds the note of one of these types that has this title or id."""
    for note in reading_in(caller, change).marked(f"title:{links.fold(name)}"):
        if note.type not in types:
            continue
        if file := change.load(note.id):
            return file
    return None


def create_thread(
    caller: Caller, change: Change, title: str, changes: dict[str, Value], *, is_candidate: bool
) -> NoteFile:
    header: dict[str, Value] = {
        "id": note_ids.stable_id("thr", links.fold(title)),
        "title": title,
        "state": "open",
        "type": "candidate" if is_candidate else "thread",
    }
    return add.create(caller, change, header | changes, "")


def confirm_candidate(change: Change, file: NoteFile, changes: dict[str, Value]) -> NoteFile:
    """Makes a candidate a thread, and moves its file from the records to the notes."""
    change.remove(file)
    data = note_writing.edit(file, {"type": "thread", "updated": change.now, **changes})
    new_path = change.path_for(file.note.id, file.note.title)
    return change.put(new_path, data, None)


def _space_id(caller: Caller, change: Change, draft: Draft, name: str) -> str | None:
    """Returns the id of the space with this name, and creates it if need be. An empty name means no space."""
    if not name:
        return None
    note, _ = find_or_create_space(caller, change, checked_title(draft, name))
    return note.id


def find_or_create_space(caller: Caller, change: Change, name: str) -> tuple[Note, bool]:
    """Returns the space's note, and whether it was created."""
    if file := find_by_name(caller, change, name, types=("space",)):
        return file.note, False
    header = {"id": note_ids.stable_id("spc", links.fold(name)), "title": name, "type": "space"}
    return add.create(caller, change, header, "").note, True


def _is_in_space(thread: Thread, name_or_id: str) -> bool:
    return links.fold(name_or_id) in (links.fold(thread.space or ""), thread.space_id)


def _current_summary(reader: Reader, thread_note: Note) -> Note | None:
    children = reader.marked(f"parent:{thread_note.id}")
    summaries = [note for note in children if note.type == "summary" and note.status == "active"]
    return next(reader.read(summaries), None)


def _save_summary(caller: Caller, thread_note: Note, old: Note | None, text: str, source_ids: Ids) -> list[Notice]:
    """Saves a thread's first summary, or the next version of its old one. Returns the warnings."""
    if old:
        return reground.reground(caller, old.id, text, reason="the thread went on", source_ids=source_ids).warnings
    added = add.add(caller, text, title=thread_note.title, type="summary", parent=thread_note.id, source_ids=source_ids)
    return added.warnings


def as_thread(reader: Reader, note: Note, warnings: list[Notice]) -> Thread:
    summary = _current_summary(reader, note)
    space_note = reader.note(note.parent)
    resurface = note.properties.get("resurface")
    return Thread(
        id=note.id,
        title=note.title,
        state=str(note.properties.get("state") or "open"),
        candidate=note.type == "candidate",
        conversations=conversations_of(note),
        space=space_note.title if space_note else None,
        space_id=space_note.id if space_note else None,
        resurface=str(resurface) if resurface else None,
        summary=summary.content if summary else None,
        summary_id=summary.id if summary else None,
        summary_behind=joined_since(summary, note) if summary else [],
        date=day_of(note.updated),
        warnings=warnings,
    )
