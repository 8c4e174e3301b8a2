"""Notes that rest on something else, and thoughts."""

from dataclasses import dataclass

from cm_core.model.note import Note
from cm_core.model.notice import Notice
from cm_core.model.results.conversations import Message
from cm_core.model.results.notes import Added


@dataclass(frozen=True, kw_only=True)
class Regrounded:
    """`id`, `version` and `content` are the new version's if one was written. `messages` and `notes` are originals."""

    id: str
    previous: str | None
    version: int
    content: str
    reason: str | None
    messages: list[Message]
    notes: list[Note]
    missing: list[str]
    redacted: list[str]
    warnings: list[Notice]


@dataclass(frozen=True, kw_only=True)
class Thought(Added):
    entities: list[str]
    # Of a task or a date: its day, its time as 14:00, and whether it is ticked off.
    due: str | None = None
    due_time: str | None = None
    done: bool = False


@dataclass(frozen=True, kw_only=True)
class Lesson:
    id: str
    date: str
    query: str
    reward: float
    reflection: str
    lesson: str
    similarity: float | None


@dataclass(frozen=True)
class Lessons:
    lessons: list[Lesson]
    warnings: list[Notice]
