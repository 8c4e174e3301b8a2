"""Saves a loose thought, and relates it to the entities that it names."""

from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.results.derived import Thought
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.graph import relate
from cm_core.ops.notes import add
from cm_core.ops.reader import reading
from cm_core.ops.thoughts import enrich
from cm_core.text import thought_types
from cm_core.text.privacy.private_spans import has_private, without_private


@operation
def thought(caller: Caller, text: str) -> Thought:
    """Save anything, with no structure asked. It is classified, and related to the known entities that it names."""
    # A person's words are kept whole. An agent passes on what the user has marked as not to be kept.
    is_marked, text = has_private(text), without_private(text) if caller.is_agent else text
    added = add.add(caller, text, type=thought_types.classify(text), private=is_marked and not caller.is_agent)
    if is_marked:
        added.warnings[:] = [each for each in added.warnings if each.code is not Code.PRIVATE_SPANS_KEPT]
        added.warnings.append(Notice(Code.PRIVATE_SPANS_LEFT_OUT) if caller.is_agent else Notice(Code.PRIVATE_BY_SPANS))
    with reading(caller, caller.workspace()) as reader:
        named = [note for note in reader.named_in(without_private(text)) if note.id != added.id]
    related = [relate.relate(caller, added.id, "related_to", note.id).to for note in named[:10]]
    if added.created:
        enrich.enqueue(caller, added.id)
    return Thought(**vars(added), entities=related)
