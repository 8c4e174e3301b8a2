"""The rivals and duplicates that nobody has settled yet."""

from cm_core.model.notice import Notice
from cm_core.model.pair import Pair
from cm_core.ops.caller import Caller
from cm_core.ops.graph import consolidate
from cm_core.ops.reader import Reader
from cm_core.store.workspace import Workspace


def open_pairs(reader: Reader) -> list[Pair]:
    """Returns the unanswered pairs of current notes that the reader's caller may see, the surest first."""
    return reader.pairs()


def await_pairs(caller: Caller, workspace: Workspace) -> list[Notice]:
    """Waits until the daemon has compared all that has been saved. Returns a warning if it cannot."""
    return consolidate.await_neighbours(caller, workspace)
