"""Saves an insight: a note that says what follows from some messages or notes."""

from typing import Any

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
    """Save what follows from some messages or notes. One that strays from them, or is padded, gets a warning."""
    properties = {} if strength is None else {"strength": drafts.number_between("strength", strength, 0, 1)}
    given: dict[str, Any] = {"title": title, "tags": tags, "confidence": confidence, "properties": properties}
    return add.add(caller, content, type="insight", source_ids=source_ids, **given)
