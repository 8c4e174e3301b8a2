"""The header keys of a task or a date: when it is due, and whether it is done.

    due: 2027-01-05
    due_time: "14:00"
    done: false

People edit these by hand and bring habits from other tools, so more is read than is written.
"""

import re
from contextlib import suppress

from cm_core.model.errors import BadInput
from cm_core.model.note import Note
from cm_core.model.vocab import ENDED_STATES
from cm_core.text import dates

TASK = "task"
DATE = "date"
TYPES = (TASK, DATE)

DUE = "due"
DUE_TIME = "due_time"
DONE = "done"

# Each of these keys can say that a task is done, with one of the words.
_KEYS_OF_STATE = (DONE, "completed", "state", "status")
_WORDS_FOR_DONE = (*ENDED_STATES, "true", "yes", "ja", "x", "completed", "cancelled", "canceled", "fertig")
_CHECKBOX = re.compile(r"^([ \t]*[-*+] \[)([ xX])(?=\])", re.MULTILINE)
_CLOCK = re.compile(r"(?<![\d:+-])([01]?\d|2[0-3]):([0-5]\d)")


def due_of(note: Note) -> str | None:
    """Its day, and after a space its time if it has one, so that these texts sort by time."""
    typed = note.properties.get(DUE)
    day = _day(typed)
    if day is None:
        return None
    clock = _CLOCK.search(f"{typed} {note.properties.get(DUE_TIME)}")
    return f"{day} {clock[1]:0>2}:{clock[2]}" if clock else day


def is_done(note: Note) -> bool:
    """Whether its header says so, or its text has checkboxes and all are ticked."""
    if _keys_saying_done(note):
        return True
    boxes = [box for _, box in _CHECKBOX.findall(note.content)]
    return bool(boxes) and " " not in boxes


def _keys_saying_done(note: Note) -> list[str]:
    """A day under `done` or `completed` is the day on which it was done."""
    values = {key: note.properties.get(key) for key in _KEYS_OF_STATE}
    return [key for key, value in values.items() if str(value).strip().lower() in _WORDS_FOR_DONE or _day(value)]


def _day(typed: object) -> str | None:
    """Of a whole month, the last. Obsidian's links to daily notes count too."""
    if isinstance(typed, str):
        with suppress(BadInput):
            return dates.parse(typed.strip("[] ")).last
    return None
