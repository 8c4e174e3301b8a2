"""Episodes: how a task went, and the lesson for the next one like it."""

import re
from dataclasses import replace

from cm_core.client import protocol
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.note import Note
from cm_core.model.results.derived import Lesson, Lessons
from cm_core.model.results.notes import Added
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import add, drafts, recent
from cm_core.ops.search import search
from cm_core.text import naming, word_overlap
from cm_core.text.privacy.private_spans import without_private

_LESSONS = 3
_CANDIDATES = 8
# On the embedder's own scale, where unrelated texts get 0. Rewordings of a task get about 0.5 to 0.9.
_SIMILAR = 0.4
_LESSON = "\n\nLesson learned: "


@operation
def episode(caller: Caller, query: str, *, reward: float, reflection: str) -> Added:
    """Save how a task went, from -1 to 1, and what to learn from it."""
    query, reflection = without_private(query), without_private(reflection)
    if not query.strip() or not reflection.strip():
        raise BadInput("An episode needs the task, and a reflection on it.")
    properties = {"reward": drafts.number_between("reward", reward, -1, 1)}
    return add.add(caller, query.strip() + _LESSON + reflection.strip(), type="episode", properties=properties)


@operation
def lessons(caller: Caller, query: str | None = None, *, min_similarity: float = _SIMILAR) -> Lessons:
    """The three episodes whose task is most like this one. With no query, the latest three."""
    drafts.number_between("least similarity", min_similarity, 0, 1)
    if not query:
        notes = [lookup.find(caller, hit.id)[1].note for hit in recent.recent(caller, type="episode", limit=_LESSONS)]
        return Lessons([_lesson(note, None) for note in notes], [])
    found = search.search(caller, query, type="episode", limit=_CANDIDATES)
    if not (episodes := [_lesson(lookup.find(caller, hit.id)[1].note, None) for hit in found]):
        return Lessons([], found.warnings)
    tasks = [each.query for each in episodes]
    try:
        (alike,) = caller.daemon.ask(protocol.closeness(texts=[query], others=tasks), seconds=10)
    except ContextMemoryError:
        alike = [round(word_overlap.overlap(word_overlap.words(query), word_overlap.words(task)), 3) for task in tasks]
    ranked = sorted(zip(alike, episodes, strict=True), key=lambda pair: -pair[0])[:_LESSONS]
    return Lessons(
        [replace(each, similarity=value) for value, each in ranked if value >= min_similarity], found.warnings
    )


def _lesson(note: Note, similarity: float | None) -> Lesson:
    task, _, reflection = note.content.rpartition(_LESSON)
    typed = str(note.properties.get("reward"))
    return Lesson(
        id=note.id,
        date=note.date,
        query=task or note.title,
        reward=float(typed) if re.fullmatch(r"-?\d+(\.\d+)?(e-\d+)?", typed) else 0.0,
        reflection=reflection,
        lesson=f"Lesson learned: {naming.shorten(reflection, 2000)}",
        similarity=similarity,
    )
