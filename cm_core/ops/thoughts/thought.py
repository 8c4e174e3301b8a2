"""Saves a loose thought, and relates it to the entities that it names."""

from dataclasses import replace

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.derived import Thought
from cm_core.model.results.notes import Added
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.graph import relate
from cm_core.ops.notes import add
from cm_core.ops.reader import reading
from cm_core.ops.thoughts import enrich
from cm_core.text.privacy.private_spans import has_private, without_private
from cm_core.text.thoughts import wording

_MOST_ENTITIES = 10


@operation
def thought(caller: Caller, text: str) -> Thought:
    """Save any text as a note. Its type is guessed, and it is related to the known entities that it names."""
    has_private_text = has_private(text)
    if caller.is_agent:
        # An agent is only passing on text that the user has marked as not to be kept.
        text = without_private(text)
        added = add.add(caller, text, type=wording.classify(text))
    else:
        # A person's own words are kept whole.
        added = add.add(caller, text, type=wording.classify(text), private=has_private_text)
    if has_private_text:
        added = _with_warning_about_private_text(caller, added)
    entities = _relate_to_named_entities(caller, added.id, without_private(text))
    if added.created:
        enrich.enqueue(caller, added.id)
    return Thought(**vars(added), entities=entities)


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
        named = [note for note in reader.named_in(text) if note.id != note_id]
    entities = []
    for entity in named[:_MOST_ENTITIES]:
        relation = relate.relate(caller, note_id, "related_to", entity.id)
        entities.append(relation.to)
    return entities
