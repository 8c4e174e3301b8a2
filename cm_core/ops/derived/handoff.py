"""Records what was handed on from a conversation to somewhere else."""

from cm_core.model.results.notes import Added
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.derived.grounding import Ids
from cm_core.ops.notes import add, drafts

HANDOFFS = ("journal", "memory", "knowledge", "action")


@operation
def handoff(
    caller: Caller, content: str, source_ids: Ids, *, kind: str = "memory", reference: str | None = None
) -> Added:
    """Record what was handed on: a journal entry, a memory, a change of knowledge or an action, and where it went."""
    properties = {"handoff": drafts.choice("kind of handoff", kind, HANDOFFS)} | (
        {"reference": reference} if reference else {}
    )
    return add.add(caller, content, type="handoff", source_ids=source_ids, properties=properties)
