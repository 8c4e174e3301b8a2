"""Works out the header changes that go with a new type, a new text, a new day or a tick.

A day that was read from the text follows the text and the type. One that someone has set stays.
"""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.text import dates
from cm_core.text.markdown.header import Value
from cm_core.text.thoughts import schedule, type_keys
from cm_core.text.thoughts.schedule import DONE, DUE, DUE_TIME, SAID_AT, TASK


def guessed(note: Note, type_name: str, guesser: str) -> dict[str, Value]:
    """The changes for a better guess. There are none unless the note's type is still a guess."""
    if not type_keys.guesser(note):
        return {}
    is_used_as_task = schedule.is_done(note) or not schedule.follows_text(note)
    if is_used_as_task and note.type in schedule.TYPES and type_name not in schedule.TYPES:
        return {}
    return type_keys.guess(type_name, guesser) | _for_type(note, type_name)


def decided(note: Note, type_name: str, *, is_agent: bool) -> dict[str, Value]:
    """The changes for a type that someone gives. Only a note that has had a guess records who that was."""
    changes: dict[str, Value] = {"type": type_name}
    if type_keys.TYPED_BY in note.properties:
        changes = type_keys.decision(type_name, is_agent=is_agent)
    return changes | _for_type(note, type_name)


def for_new_text(note: Note, type_name: str, text: str) -> dict[str, Value]:
    """A text that names another day than before was said now. A mended typo moves nothing."""
    said = schedule.said_at(note)
    is_same_day = schedule.read(text, type_name, said) == schedule.read(note.content, type_name, said)
    if is_same_day or not schedule.follows_text(note):
        return {}
    now = datetime.now().astimezone()
    return schedule.due_keys(schedule.read(text, type_name, now)) | {SAID_AT: schedule.stamp(now)}


def said_again(note: Note, said: datetime) -> dict[str, Value]:
    """A thought that is said again is to be done again, and its "tomorrow" is counted from then."""
    first_said = schedule.said_at(note)
    is_thought = note.type in schedule.TYPES and type_keys.TYPED_BY in note.properties
    if not is_thought or note.status != "active" or said.date() < first_said.date():
        return {}
    is_reopened = schedule.is_done(note) and schedule.unticked(note.content) == note.content
    changes = schedule.reopening(note) if is_reopened else {}
    due = schedule.read(note.content, note.type, said)
    if is_reopened or due != schedule.read(note.content, note.type, first_said):
        changes |= schedule.due_keys(due) | {SAID_AT: schedule.stamp(said) if due else None}
    return changes


def for_schedule(note: Note, type_name: str, due: str | None, done: bool | None) -> dict[str, Value]:
    """The changes for a typed day, which "none" or an empty text removes, and for ticking off or reopening."""
    changes: dict[str, Value] = {}
    if type_name not in schedule.TYPES:
        if type_name != note.type or not type_keys.guesser(note):
            raise BadInput(
                f"Only a task or a date can be due or done, and {note.id} has the type {type_name}. "
                "Give it one of those types too."
            )
        # The guess was wrong, or the better one has not been made yet.
        changes = type_keys.guess(TASK, type_keys.WORDING) | _for_type(note, TASK)
    if due is not None and due.strip().lower() in ("", "none"):
        changes |= {DUE: None, DUE_TIME: None, SAID_AT: None}
    elif due is not None:
        changes |= schedule.due_keys(_typed_due(due))
    if done is not None:
        changes |= {DONE: True} if done else schedule.reopening(note)
    return changes


def for_new_note(header: Mapping[str, Value], type_name: str, text: str) -> dict[str, Value]:
    """The keys that a new note gets, unless its header has them."""
    if type_name not in schedule.TYPES and type_keys.GUESSED_TYPE not in header:
        return {}
    said = datetime.now()
    with suppress(ValueError):
        said = datetime.fromisoformat(str(header.get(SAID_AT) or header.get("source_date")))
    # A thought comes with `said_at`, and keeps it only if there is a day to count.
    keys: dict[str, Value] = {SAID_AT: None} if type_keys.GUESSED_TYPE in header else {}
    if DUE not in header and schedule.names_a_day(text, said):
        keys = schedule.due_keys(schedule.read(text, type_name, said)) | {SAID_AT: schedule.stamp(said)}
    if type_name == TASK and DONE not in header:
        # Obsidian shows this as a box to tick.
        keys[DONE] = False
    return keys


def _for_type(note: Note, type_name: str) -> dict[str, Value]:
    changes: dict[str, Value] = {}
    if schedule.follows_text(note):
        changes = schedule.due_keys(schedule.read(note.content, type_name, schedule.said_at(note)))
    if type_name == TASK and note.type != TASK and DONE not in note.properties:
        changes[DONE] = False
    if type_name != TASK and note.type == TASK and note.properties.get(DONE) == "false":
        changes[DONE] = None
    return changes


def _typed_due(typed: str) -> str:
    """Takes a date as everywhere else, and also what a thought may say, such as "Friday 14:00"."""
    due = schedule.read(f"by {typed}", TASK, datetime.now())
    if due is None:
        return dates.parse(typed).last
    return due
