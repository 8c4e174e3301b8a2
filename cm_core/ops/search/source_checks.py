"""Looks at the sources of the derived notes among some hits, which the index does not follow."""

from dataclasses import replace

from cm_core.model.results.search import Hit
from cm_core.model.vocab import NEEDS_REGROUNDING
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.store.workspace import Workspace


def vetted(caller: Caller, scopes: list[Workspace], hits: list[Hit], derived: list[Hit]) -> list[Hit]:
    """One that its sources no longer bear out is marked, and goes last."""
    stale = []
    for workspace in scopes:
        with reading(caller, workspace) as reader:
            for hit in (each for each in derived if each.workspace == workspace.name):
                if (file := reader.load(hit.id, scan=False)) and reader.reason_to_reground(file):
                    stale.append(hit)
    return [hit for hit in hits if hit not in stale] + [replace(hit, status=NEEDS_REGROUNDING) for hit in stale]
