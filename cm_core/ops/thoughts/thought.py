"""Saves a loose thought, and relates it to the entities that it names."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.relations import RELATED_TO
from cm_core.model.results.derived import Thought
from cm_core.model.results.notes import Added
from cm_core.ops import lookup
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.entities import known
from cm_core.ops.graph import relate
from cm_core.ops.notes import add
from cm_core.ops.reader import reading
from cm_core.ops.thoughts import due, enrich, retyping
from cm_core.store.change import changing
from cm_core.text.privacy.private_spans import has_private, without_private
from cm_core.text.thoughts import schedule, type_keys, wording

_YEARS = range(1970, 3000)
_MOST_ENTITIES = 10


@operation
def thought(caller: Caller, text: str, *, said_at: str | None = None) -> Thought:
    """Save any text as a note. Its type is guessed, and it is related to the known entities that it names.

    The type is a first guess, which the daemon improves. A task or a date gets the day that it names, counted from now
    or from `said_at`, which is a time on the speaker's clock such as 2027-01-05T14:00+01:00. One that is said again is
    reopened, and its day is counted anew.
    """
    said = _checked_time(said_at) if said_at else datetime.now()
    has_private_text = has_private(text)
    if caller.is_agent:
        # An agent is only passing on text that the user has marked as not to be kept.
        text = without_private(text)
    # A person's own words are kept whole.
    added = _save(caller, text, said, private=has_private_text and not caller.is_agent)
    if not added.created:
        added = _renew(caller, added, said)
    if has_private_text:
        added = _with_warning_about_private_text(caller, added)
    entities = _relate_to_named_entities(caller, added.id, without_private(text))
    if added.created:
        enrich.enqueue(caller, added.id)
    return due.as_thought(caller, added, entities)


def _checked_time(typed: str) -> datetime:
    """A time in UTC says nothing of the speaker's zone, so that is taken to be this machine's."""
    with suppress(ValueError, OverflowError):
        said = datetime.fromisoformat(typed)
        if said.year in _YEARS:
            return said.astimezone() if typed.endswith("Z") else said
    raise BadInput("said_at is no time. Write it as 2027-01-05T14:00+01:00.")


def _save(caller: Caller, text: str, said: datetime, *, private: bool) -> Added:
    type_name = wording.classify(text)
    properties = {
        type_keys.GUESSED_TYPE: type_name,
        type_keys.TYPED_BY: type_keys.WORDING,
        schedule.SAID_AT: schedule.stamp(said),
    }
    day = said.date().isoformat()
    earlier_day = day if day < caller.today else None
    return add.add(caller, text, type=type_name, private=private, source_date=earlier_day, properties=properties)


def _renew(caller: Caller, added: Added, said: datetime) -> Added:
    """Without this, a task that was done last month would swallow the same task of today."""
    with changing(caller.workspace(), caller.client) as change:
        file = lookup.load_for_change(caller, change, added.id)
        changes = retyping.said_again(file.note, said)
        if not changes:
            return added
        change.edit(file, changes)
        change.message = f"Renew {added.id}"
    return replace(added, warnings=[*added.warnings, *change.warnings, Notice(Code.THOUGHT_RENEWED, id=added.id)])


def _with_warning_about_private_text(caller: Caller, added: Added) -> Added:
    """Replaces the usual warning about <private> tags with one that says what has happened to a thought."""
    warnings = [warning for warning in added.warnings if warning.code is not Code.PRIVATE_SPANS_KEPT]
    if caller.is_agent:
        warnings.append(Notice(Code.PRIVATE_SPANS_LEFT_OUT))
    else:
        warnings.append(Notice(Code.PRIVATE_BY_SPANS))
    return replace(added, warnings=warnings)


def _relate_to_named_entities(caller: Caller, note_id: str, text: str) -> list[str]:
    """Returns the ids of the entities to which it has related the note."""
    with reading(caller, caller.workspace()) as reader:
        named = [note for note in known.named_in_thought(reader, text) if note.id != note_id]
    entities = []
    for entity in named[:_MOST_ENTITIES]:
        relation = relate.relate(caller, note_id, RELATED_TO, entity.id)
        entities.append(relation.to)
    return entities
