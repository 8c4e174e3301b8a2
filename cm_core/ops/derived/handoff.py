"""Records what was handed on from a conversation to somewhere else."""

from cm_core.model.results.notes import Added
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import add, drafts

_KINDS = ("journal", "memory", "knowledge", "action")


@operation
def handoff(
    caller: Caller, content: str, source_ids: Ids, *, kind: str = "memory", reference: str | None = None
) -> Added:
    """Record that something from a conversation was handed on to another place.

    `kind` is journal, memory, knowledge or action. `reference` says where it went.
    """
    properties = {"handoff": drafts.choice("kind of handoff", kind, _KINDS)}
    if reference:
        properties["reference"] = reference
    return add.add(caller, content, type="handoff", source_ids=source_ids, properties=properties)
