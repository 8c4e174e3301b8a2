"""Saves and finds episodes. An episode says how a task went, and what to learn for the next one like it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from cm_core.client import protocol
from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.results.derived import Lesson, Lessons
from cm_core.model.results.notes import Added
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.notes import add, drafts, recent
from cm_core.ops.search import search
from cm_core.text import naming, word_overlap
from cm_core.text.privacy.private_spans import without_private

_LESSONS_RETURNED = 3
# How many search hits are compared with the task.
_CANDIDATES = 8
# On the embedder's own scale, where unrelated texts get 0. Rewordings of a task get about 0.5 to 0.9.
_MIN_SIMILARITY = 0.4
_DAEMON_SECONDS = 10
_LESSON_CHARACTERS = 2000
# An episode's text is the task, then this, and then the reflection.
_SEPARATOR = "\n\nLesson learned: "
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e-\d+)?")


@operation
def episode(caller: Caller, query: str, *, reward: float, reflection: str) -> Added:
    """Save how a task went. `query` is the task, `reward` rates it from -1 to 1, and `reflection` is the lesson."""
    task = without_private(query).strip()
    reflection = without_private(reflection).strip()
    if not task or not reflection:
        raise BadInput("An episode needs the task, and a reflection on it.")
    properties = {"reward": drafts.number_between("reward", reward, -1, 1)}
    return add.add(caller, task + _SEPARATOR + reflection, type="episode", properties=properties)


@operation
def lessons(caller: Caller, query: str | None = None, *, min_similarity: float = _MIN_SIMILARITY) -> Lessons:
    """Return the lessons of the three episodes whose task is most like `query`. With no query, the latest three."""
    drafts.number_between("least similarity", min_similarity, 0, 1)
    if not query:
        latest = recent.recent(caller, type="episode", limit=_LESSONS_RETURNED)
        return Lessons([_load_lesson(caller, hit.id) for hit in latest], [])

    hits = search.search(caller, query, type="episode", limit=_CANDIDATES)
    candidates = [_load_lesson(caller, hit.id) for hit in hits]
    if not candidates:
        return Lessons([], hits.warnings)
    similarities = _similarities(caller, query, [lesson.query for lesson in candidates])
    ranked = sorted(zip(similarities, candidates, strict=True), key=lambda pair: -pair[0])
    similar = []
    for similarity, lesson in ranked[:_LESSONS_RETURNED]:
        if similarity >= min_similarity:
            similar.append(replace(lesson, similarity=similarity))
    return Lessons(similar, hits.warnings)


def _similarities(caller: Caller, query: str, tasks: list[str]) -> Sequence[float]:
    """How much each task is like the query: by meaning if the daemon answers, and otherwise by shared words."""
    try:
        rows = caller.daemon.ask(protocol.closeness(texts=[query], others=tasks), seconds=_DAEMON_SECONDS)
    except ContextMemoryError:
        query_words = word_overlap.words(query)
        return [round(word_overlap.overlap(query_words, word_overlap.words(task)), 3) for task in tasks]
    return rows[0]


def _load_lesson(caller: Caller, episode_id: str) -> Lesson:
    _, file = lookup.find(caller, episode_id)
    note = file.note
    task, _, reflection = note.content.rpartition(_SEPARATOR)
    # A person may have typed anything into the header.
    reward_text = str(note.properties.get("reward"))
    return Lesson(
        id=note.id,
        date=note.date,
        query=task or note.title,
        reward=float(reward_text) if _NUMBER.fullmatch(reward_text) else 0.0,
        reflection=reflection,
        lesson=f"Lesson learned: {naming.shorten(reflection, _LESSON_CHARACTERS)}",
        similarity=None,
    )
