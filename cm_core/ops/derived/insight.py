"""Insights, handoffs, episodes and thoughts. Each is a note of its type, saved as any other."""

import re
from dataclasses import replace
from typing import Any

from cm_core.model.errors import BadInput, ContextMemoryError
from cm_core.model.results.conversations import Lesson, Lessons, Thought
from cm_core.model.results.notes import Added
from cm_core.model.results.search import Note
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.graph import relate
from cm_core.ops.notes import add, drafts, recent
from cm_core.ops.notes.drafts import Tags
from cm_core.ops.reader import reading
from cm_core.ops.search import search
from cm_core.ops.thoughts import enrich
from cm_core.text import naming, thought_types, word_overlap
from cm_core.text.privacy.private_spans import has_private, without_private

HANDOFFS = ("journal", "memory", "knowledge", "action")

_LESSONS, _CANDIDATES = 3, 8
# On the embedder's own scale, where unrelated texts get 0. Rewordings of a task get about 0.5 to 0.9.
_SIMILAR = 0.4
_LESSON = "\n\nLesson learned: "


def insight(
    caller: Caller,
    content: str,
    source_ids: Ids,
    *,
    title: str | None = None,
    tags: Tags | None = None,
    confidence: str | None = None,
    strength: float | None = None,
) -> Added:
    """Save what follows from some messages or notes. One that strays from them, or is padded, gets a warning."""
    properties = {} if strength is None else {"strength": drafts.within("strength", strength, 0, 1)}
    given: dict[str, Any] = {"title": title, "tags": tags, "confidence": confidence, "properties": properties}
    return add.add(caller, content, type="insight", source_ids=source_ids, **given)


def handoff(
    caller: Caller, content: str, source_ids: Ids, *, kind: str = "memory", reference: str | None = None
) -> Added:
    """Record what was handed on: a journal entry, a memory, a change of knowledge or an action, and where it went."""
    properties = {"handoff": drafts.choice("kind of handoff", kind, HANDOFFS)} | (
        {"reference": reference} if reference else {}
    )
    return add.add(caller, content, type="handoff", source_ids=source_ids, properties=properties)


def episode(caller: Caller, query: str, *, reward: float, reflection: str) -> Added:
    """Save how a task went, from -1 to 1, and what to learn from it."""
    query, reflection = without_private(query), without_private(reflection)
    if not query.strip() or not reflection.strip():
        raise BadInput("An episode needs the task, and a reflection on it.")
    properties = {"reward": drafts.within("reward", reward, -1, 1)}
    return add.add(caller, query.strip() + _LESSON + reflection.strip(), type="episode", properties=properties)


def lessons(caller: Caller, query: str | None = None, *, min_similarity: float = _SIMILAR) -> Lessons:
    """The three episodes whose task is most like this one. With no query, the latest three."""
    drafts.within("least similarity", min_similarity, 0, 1)
    if not query:
        notes = [lookup.find(caller, hit.id)[1].note for hit in recent.recent(caller, type="episode", limit=_LESSONS)]
        return Lessons([_lesson(note, None) for note in notes], [])
    found = search.search(caller, query, type="episode", limit=_CANDIDATES)
    if not (episodes := [_lesson(lookup.find(caller, hit.id)[1].note, None) for hit in found]):
        return Lessons([], found.warnings)
    tasks = [each.query for each in episodes]
    try:
        (alike,) = caller.daemon.ask("closeness", list[list[float]], 10, texts=[query], others=tasks)
    except ContextMemoryError:
        alike = [round(word_overlap.overlap(word_overlap.words(query), word_overlap.words(task)), 3) for task in tasks]
    ranked = sorted(zip(alike, episodes, strict=True), key=lambda pair: -pair[0])[:_LESSONS]
    return Lessons(
        [replace(each, similarity=value) for value, each in ranked if value >= min_similarity], found.warnings
    )


def thought(caller: Caller, text: str) -> Thought:
    """Save anything, with no structure asked. It is classified, and related to the known entities that it names."""
    # A person's words are kept whole. An agent passes on what the user has marked as not to be kept.
    is_marked, text = has_private(text), without_private(text) if caller.is_agent else text
    added = add.add(caller, text, type=thought_types.classify(text), private=is_marked and not caller.is_agent)
    if is_marked:
        added.warnings[:] = [each for each in added.warnings if each != add.KEPT_SPANS]
        added.warnings.append(
            "Text in <private> tags was left out."
            if caller.is_agent
            else "It has <private> text, so the note is private."
        )
    with reading(caller, caller.workspace()) as reader:
        named = [note for note in reader.named_in(without_private(text)) if note.id != added.id]
    related = [relate.relate(caller, added.id, "related_to", note.id).to for note in named[:10]]
    if added.created:
        enrich.enqueue(caller, added.id)
    return Thought(**vars(added), entities=related)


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
