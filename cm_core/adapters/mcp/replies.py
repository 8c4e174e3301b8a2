"""Cuts results down to what an agent needs, since every word of a reply costs it context."""

from typing import Any

from cm_core.model.errors import BadInput
from cm_core.model.results.as_json import as_json
from cm_core.model.results.conversations import FullMessage, Message
from cm_core.model.results.notes import FullNote
from cm_core.model.results.search import Hit, Hits, Neighbor
from cm_core.model.results.work import Card
from cm_core.model.vocab import NEEDS_REGROUNDING
from cm_core.text.naming import shorten
from cm_core.text.quoting import renewal

Result = dict[str, Any]

MOST_TAGS = 40
_MOST_HITS = 20
_MOST_RELATIONS = 10
_MOST_PATHS = 10
_MOST_SENTENCES = 5
_SENTENCE_CHARACTERS = 300
_MOST_SOURCES = 40
_MOST_FILES_IN_HIT = 5
_TITLE_CHARACTERS = 200
_QUOTATION_CHARACTERS = 400
_PROPERTIES_CHARACTERS = 1_500


def whole(result: object) -> Result:
    fields: Result = as_json(result)
    return fields


def trimmed(result: object, *names: str, **more: Any) -> Result:
    """These fields of a result, and `more`."""
    fields = whole(result)
    return {name: fields[name] for name in names} | more


def bounded_limit(limit: int) -> int:
    if limit < 1:
        raise BadInput(f"The limit must be from 1 to {_MOST_HITS}.")
    return min(limit, _MOST_HITS)


def short_title(title: str) -> str:
    return shorten(title, _TITLE_CHARACTERS)


def hits(found: Hits) -> Result:
    return {"hits": [_hit(hit) for hit in found], "warnings": found.warnings}


def quotation(message: Message, characters: int = _QUOTATION_CHARACTERS) -> Result:
    return trimmed(message, "id", "speaker", "at", text=shorten(message.text, characters))


def card(conversation: Card) -> Result:
    """Of the steps of a fix, only the paths and the commands are left."""
    fixes = []
    for fix in conversation.fixes:
        steps = [without_empty(trimmed(step, "kind", "path", "command")) for step in fix.steps]
        fixes.append(trimmed(fix, "command", "error", steps=steps))
    return whole(conversation) | {"fixes": fixes}


def neighbor(other: Neighbor) -> Result:
    reply = trimmed(other, "id", "relation", "depth", title=short_title(other.title))
    if other.depth > 1:
        reply["via"] = other.via
    if other.status != "active":
        reply["status"] = other.status
    if other.note:
        reply["note"] = short_title(other.note)
    return reply


def surroundings_of_message(message: FullMessage) -> Result:
    before = [quotation(earlier) for earlier in message.before]
    after = [quotation(later) for later in message.after]
    return trimmed(message, "kind", "speaker", "at", "rivals", before=before, after=after)


def surroundings_of_note(note: FullNote) -> Result:
    """Its dates, sources, relations and properties, as far as it has any."""
    reply = trimmed(note, "valid_from", "valid_until", "parent", "derived", "as_of", "needs_regrounding", "rivals")
    reply["unsupported"] = [shorten(sentence, _SENTENCE_CHARACTERS) for sentence in note.unsupported[:_MOST_SENTENCES]]
    reply |= _caveats(note) | trimmed(note, "due", "due_time", "done")
    reply["present_state"] = whole(note.present_state) if note.present_state else None
    reply["source"] = short_title(note.source or "")
    reply["to_renew"] = renewal(note.id) if note.needs_regrounding else None
    reply["source_ids"] = note.source_ids[:_MOST_SOURCES]
    reply["relations"] = [neighbor(other) for other in note.relations[:_MOST_RELATIONS]]
    properties_as_text = str(note.properties)
    if len(properties_as_text) <= _PROPERTIES_CHARACTERS:
        reply["properties"] = note.properties
    else:
        reply["properties"] = shorten(properties_as_text, _PROPERTIES_CHARACTERS)
    return without_empty(reply)


def without_empty(fields: Result) -> Result:
    return {name: value for name, value in fields.items() if value}


def _hit(hit: Hit) -> Result:
    reply: Result = {
        "id": hit.id,
        "type": hit.type,
        "date": hit.date,
        "workspace": hit.workspace,
        "title": short_title(hit.title),
        "snippet": hit.snippet,
    }
    optional = {
        "score": round(hit.score, 2),
        "status": None if hit.status == "active" else hit.status,
        "to_renew": renewal(hit.id) if hit.status == NEEDS_REGROUNDING else None,
        "instead_of": hit.instead_of,
        "rivals": hit.rivals,
        "due": hit.due,
        "due_time": hit.due_time,
        "done": hit.done,
        "speaker": hit.speaker,
        "at": hit.at,
        "kind": hit.kind if hit.speaker else None,
        "card": _card_of_hit(hit.card, hit.snippet) if hit.card else None,
    }
    return reply | without_empty(optional | _caveats(hit))


def _caveats(shown: Hit | FullNote) -> Result:
    return {
        "missing_paths": shown.missing_paths[:_MOST_PATHS],
        "moved_paths": dict(list(shown.moved_paths.items())[:_MOST_PATHS]),
        "unmerged_branch": shown.unmerged_branch,
    }


def _card_of_hit(task: Card, snippet: str) -> Result:
    """The snippet is mostly the outcome, which is then not said twice."""
    outcome = None if task.outcome == snippet else task.outcome
    files = (task.changed or task.files)[:_MOST_FILES_IN_HIT]
    return without_empty(trimmed(task, "task", "branch", outcome=outcome, files=files))
