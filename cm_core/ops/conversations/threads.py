"""Threads run across conversations, and spaces group them."""

import re

from cm_core.model.errors import BadInput, NotFound
from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.query import day_of
from cm_core.model.results.conversations import Thread, Threads
from cm_core.model.results.notes import Added
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived import grounding, reground
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import add
from cm_core.ops.notes.drafts import Draft
from cm_core.ops.reader import Reader, reading, reading_in
from cm_core.ops.search.filters import Day
from cm_core.store import note_writing, notefile
from cm_core.store.change import Change, changing
from cm_core.store.notefile import NoteFile
from cm_core.text import dates, naming
from cm_core.text.markdown import links
from cm_core.text.markdown.header import Value

# Any other state is one in which a thread can come up again.
_ENDED = ("closed", "done", "resolved", "dropped", "archived", "erledigt", "geschlossen")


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
    """Start a thread, or change the one with this title or id. Conversations are added to those it has.

    A `candidate` stays hidden until `confirm`. A `summary` needs sources, and becomes the next version.
    """
    draft, workspace = Draft(caller.today), caller.workspace()
    changes: dict[str, Value] = {"state": naming.normal_tag(draft.text(state))} if state else {}
    if resurface is not None:
        changes["resurface"] = dates.parse(str(resurface), caller.today).first if resurface else None
    with changing(workspace, caller.client) as change:
        title = _title(draft, name)
        file = _named(caller, change, title, ("thread", "candidate"))
        earlier = file and _summary(reading_in(caller, change), file.note)
        if summary is not None and not (earlier or grounding.listed(source_ids)):
            raise BadInput("A thread's first summary needs its sources: the ids of messages.")
        if file is None and re.fullmatch(r"thr-[a-z0-9]+", title):
            raise NotFound(f"There is no thread {title}. cm thread lists them.")
        if summary is not None and not confirm and (file.note.type == "candidate" if file else candidate):
            raise BadInput("A candidate is hidden, and a summary would show it. Confirm it first.")
        if summary is not None and source_ids:
            grounding.resolve(reading_in(caller, change), grounding.listed(source_ids))
        if space is not None:
            changes["parent"] = _space(caller, change, _title(draft, space))[0].id if space else None
        cited = [each.partition("#")[0] for each in grounding.listed(source_ids) if "#" in each]
        if joined := [*map(draft.text, grounding.listed(conversations)), *cited]:
            changes["conversations"] = list(
                dict.fromkeys([*(listed(file.note, "conversations") if file else ()), *joined])
            )
        if file is None:
            if confirm:
                raise BadInput(f'There is no candidate "{title}" to confirm. cm thread --candidates lists them.')
            given = {"id": notefile.stable_id("thr", links.fold(title)), "title": title, "state": "open"}
            file = add.create(caller, change, {**given, "type": "candidate" if candidate else "thread", **changes}, "")
        elif confirm and file.note.type == "candidate":
            change.remove(file)
            moved = note_writing.edit(file, {"type": "thread", "updated": change.now, **changes})
            file = change.put(change.path_for(file.note.id, file.note.title), moved, None)
        else:
            file = change.edit(file, changes)
        change.message = f"Keep the thread {file.note.id}: {file.note.title}"
    warnings, note = change.warnings, file.note
    if summary is not None and earlier:
        warnings += reground.reground(
            caller, earlier.id, summary, reason="the thread went on", source_ids=source_ids
        ).warnings
    elif summary is not None:
        warnings += add.add(
            caller, summary, title=note.title, type="summary", parent=note.id, source_ids=source_ids
        ).warnings
    with reading(caller, workspace) as reader:
        return _view(reader, next(reader.read([note]), note), warnings)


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
    """The threads, the most recently changed first. `due` ones have not ended, and their day to resurface has come."""
    if not (workspace := caller.workspace()).exists:
        return Threads([])
    with reading(caller, workspace, refresh=True) as reader:
        found = within(reader, candidates=candidates)
    return Threads(
        [
            each
            for each in found
            if (not state or each.state == naming.normal_tag(state))
            and (not conversation or conversation in each.conversations)
            and (not space or links.fold(space) in (links.fold(each.space or ""), each.space_id))
            and (not due or is_due(each, caller.today))
        ]
    )


@operation
def space(caller: Caller, name: str) -> Added:
    """Create a space for threads, or find the one with this name."""
    draft = Draft(caller.today)
    with changing(caller.workspace(), caller.client) as change:
        note, created = _space(caller, change, _title(draft, name))
    return add.result(note, created, [], draft, change.warnings)


def within(reader: Reader, *, candidates: bool = False) -> list[Thread]:
    notes = reader.read(reader.marked("type:candidate" if candidates else "type:thread"))
    return [_view(reader, note, []) for note in notes if note.status == "active"]


def is_open(found: Thread) -> bool:
    return found.state not in _ENDED


def is_due(found: Thread, today: str) -> bool:
    return is_open(found) and (found.resurface or "9") <= today


def listed(note: Note, key: str) -> list[str]:
    value = note.properties.get(key) or []
    return [value] if isinstance(value, str) else [str(each) for each in value]


def _title(draft: Draft, typed: str) -> str:
    if not (title := " ".join(draft.text(typed).split())):
        raise BadInput("A thread or a space needs a name.")
    return title


def _named(caller: Caller, change: Change, name: str, types: tuple[str, ...]) -> NoteFile | None:
    known = (note for note in reading_in(caller, change).marked(f"title:{links.fold(name)}") if note.type in types)
    return next(filter(None, (change.load(note.id) for note in known)), None)


def _space(caller: Caller, change: Change, name: str) -> tuple[Note, bool]:
    if file := _named(caller, change, name, ("space",)):
        return file.note, False
    given = {"id": notefile.stable_id("spc", links.fold(name)), "title": name, "type": "space"}
    return add.create(caller, change, given, "").note, True


def _summary(reader: Reader, of: Note) -> Note | None:
    current = (note for note in reader.marked(f"parent:{of.id}") if note.type == "summary" and note.status == "active")
    return next(reader.read(current), None)


def _view(reader: Reader, note: Note, warnings: list[Notice]) -> Thread:
    summary, above = _summary(reader, note), reader.note(note.parent)
    return Thread(
        id=note.id,
        title=note.title,
        state=str(note.properties.get("state") or "open"),
        candidate=note.type == "candidate",
        conversations=listed(note, "conversations"),
        space=above.title if above else None,
        space_id=above.id if above else None,
        resurface=str(note.properties.get("resurface") or "") or None,
        summary=summary.content if summary else None,
        summary_id=summary.id if summary else None,
        date=day_of(note.updated),
        warnings=warnings,
    )
