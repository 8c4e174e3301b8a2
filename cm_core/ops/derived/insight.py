"""Saves an insight: a note that says what follows from some messages or notes."""

from cm_core.model.results.notes import Added
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import add, drafts
from cm_core.ops.notes.drafts import Tags


@operation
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
    """Save a conclusion that follows from some messages or notes, whose ids are `source_ids`.

    If the text strays from those sources or is padded, it is saved with a warning. `strength` is from 0 to 1.
    """
    properties = {}
    if strength is not None:
        properties["strength"] = drafts.number_between("strength", strength, 0, 1)
    return add.add(
        caller,
        content,
        type="insight",
        source_ids=source_ids,
        title=title,
        tags=tags,
        confidence=confidence,
        properties=properties,
    )
