"""The header keys of a task or a date: when it is due, and whether it is done.

    due: 2027-01-05
    due_time: "14:00"
    said_at: "2026-12-31T10:00+01:00"
    done: false

`said_at` is the time on the speaker's clock, from which "Tuesday" is counted on any later day and in any zone.
People edit these by hand and bring habits from other tools, so more is read than is written.
"""

import re
from contextlib import suppress
from datetime import datetime

from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.vocab import ENDED_STATES
from cm_core.text import dates
from cm_core.text.markdown.header import Value
from cm_core.text.privacy.private_spans import without_private
from cm_core.text.thoughts.type_keys import GUESSED_TYPE

TASK = "task"
DATE = "date"
TYPES = (TASK, DATE)

DUE = "due"
DUE_TIME = "due_time"
SAID_AT = "said_at"
DONE = "done"

# Each of these keys can say that a task is done, with one of the words.
_KEYS_OF_STATE = (DONE, "completed", "state", "status")
_WORDS_FOR_DONE = (*ENDED_STATES, "true", "yes", "ja", "x", "completed", "cancelled", "canceled", "fertig")
_OPEN = "open"
_CHECKBOX = re.compile(r"^([ \t]*[-*+] \[)([ xX])(?=\])", re.MULTILINE)
_CLOCK = re.compile(r"(?<![\d:+-])([01]?\d|2[0-3]):([0-5]\d)")


def due_of(note: Note) -> str | None:
    """Its day, and after a space its time if it has one, so that these texts sort by time."""
    if DUE not in note.properties and _was_retyped_by_hand(note):
        return read(note.content, note.type, said_at(note))
    typed = note.properties.get(DUE)
    day = _day(typed)
    if day is None:
        return None
    clock = _CLOCK.search(f"{typed} {note.properties.get(DUE_TIME)}")
    return f"{day} {clock[1]:0>2}:{clock[2]}" if clock else day


def read(text: str, type_name: str, said: datetime) -> str | None:
    """Like `due_of`, from the words of a text."""
    if type_name not in TYPES:
        return None
    from cm_core.text.thoughts import days

    when = days.find(without_private(text), said, is_task=type_name == TASK)
    if when is None:
        return None
    return when.day.isoformat() if when.clock is None else f"{when.day} {when.clock:%H:%M}"


def names_a_day(text: str, said: datetime) -> bool:
    return any(read(text, type_name, said) for type_name in TYPES)


def follows_text(note: Note) -> bool:
    """Whether its day is the one that its text names, or it has neither. Otherwise someone has set or removed it."""
    due = due_of(note)
    if due is None and DUE in note.properties:
        return False
    return due == read(note.content, note.type, said_at(note))


def said_at(note: Note) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(str(note.properties.get(SAID_AT) or note.source_date))
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(note.created).astimezone()
    return datetime.fromisoformat(note.date)


def stamp(said: datetime) -> str:
    """The value of `said_at`. A time with no zone is this machine's."""
    with suppress(ValueError, OverflowError):
        said = said if said.tzinfo else said.astimezone()
    return said.isoformat(timespec="minutes")


def due_keys(due: str | None) -> dict[str, Value]:
    day, _, time = (due or "").partition(" ")
    return {DUE: day or None, DUE_TIME: time or None}


def reopening(note: Note) -> dict[str, Value]:
    """The changes that take back whatever its header says about being done."""
    changes: dict[str, Value] = dict.fromkeys(_keys_saying_done(note))
    if "status" in changes:
        # A person's own word under one of our keys is never overwritten, so it is overruled.
        del changes["status"]
        changes["state"] = _OPEN
    return changes | {DONE: False}


def unticked(text: str) -> str:
    """If all its checkboxes are ticked, the text with none ticked."""
    return _CHECKBOX.sub(r"\1 ", text) if _is_ticked(text) else text


def is_done(note: Note) -> bool:
    """Whether its header says so, or its text has checkboxes and all are ticked."""
    return bool(_keys_saying_done(note)) or _is_ticked(note.content)


def _was_retyped_by_hand(note: Note) -> bool:
    """Such a thought has no `due` yet, and nothing may write that into a note whose type is no longer a guess."""
    guessed_type = note.properties.get(GUESSED_TYPE)
    return SAID_AT in note.properties and guessed_type is not None and guessed_type not in TYPES


def _is_ticked(text: str) -> bool:
    boxes = [box for _, box in _CHECKBOX.findall(text)]
    return bool(boxes) and " " not in boxes


def _keys_saying_done(note: Note) -> list[str]:
    """A day under `done` or `completed` is the day on which it was done."""
    values = {key: note.properties.get(key) for key in _KEYS_OF_STATE}
    if values["state"] == _OPEN:
        del values["status"]
    return [key for key, value in values.items() if str(value).strip().lower() in _WORDS_FOR_DONE or _day(value)]


def _day(typed: object) -> str | None:
    """Of a whole month, the last. Obsidian's links to daily notes count too."""
    if isinstance(typed, str):
        with suppress(BadInput):
            return dates.parse(typed.strip("[] ")).last
    return None
