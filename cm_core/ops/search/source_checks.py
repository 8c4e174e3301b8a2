"""Checks whether the derived notes among some hits still match their sources. The index does not know that."""

from cm_core.model.results.search import Hit
from cm_core.ops.caller import Caller
from cm_core.ops.reader import reading
from cm_core.store.workspace import Workspace


def find_stale(caller: Caller, scopes: list[Workspace], derived_hits: list[Hit]) -> list[Hit]:
    """Returns the hits on notes that should be written again from their sources."""
    stale_hits = []
    for workspace in scopes:
        with reading(caller, workspace) as reader:
            for hit in derived_hits:
                if hit.workspace != workspace.name:
                    continue
                file = reader.load(hit.id, scan=False)
                if file and reader.reason_to_reground(file):
                    stale_hits.append(hit)
    return stale_hits
