"""What a chore is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass

from cm_core.daemon.indexer.embedding_queue import EmbeddingQueue
from cm_core.daemon.model_use import ModelUse
from cm_core.ops.caller import Caller
from cm_core.providers.local.embedder import Embedder
from cm_core.store.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Workplace:
    """One workspace, whose index had all its vectors when the chore began."""

    workspace: Workspace
    # It sees private notes too, and its `report` takes the chore's progress.
    caller: Caller
    notes: EmbeddingQueue
    messages: EmbeddingQueue | None
    embedder: Embedder
    models: ModelUse


@dataclass(frozen=True, kw_only=True)
class Chore:
    """Work that is run after any change of a workspace, also after its own. With nothing to do, it must be quick."""

    name: str
    # Shown while someone waits for it, as in "Checking insights".
    task: str
    # What the user is told if it cannot be done, as in "Insights are checked by their wording only".
    without_it: str
    # Does all that is waiting. It raises Unavailable if a model is missing.
    work: Callable[[Workplace], None]
    # The least seconds between two runs that nobody waits for.
    pause: float = 0
