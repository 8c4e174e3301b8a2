"""Every call that the daemon answers, with its arguments and its result. mypy checks both sides against this.

A client writes `daemon.call(protocol.index(workspace="shop", rebuild=False))`, and `daemon/handlers/` answers it.
Every call must be safe to send twice. Clients of released versions send these names too, so the names stay.
"""

# mypy: disable-error-code="empty-body"

from cm_core.client.call import Call
from cm_core.model.note import Note, Reference
from cm_core.model.query import Filter, Query
from cm_core.model.results.daemon import Compared, DaemonStatus, Indexed
from cm_core.model.results.search import Hit, Hits


@Call
def search(*, notes: list[str], messages: list[str], query: Query, patience: float | None, log_in: str | None) -> Hits:
    """Searches the notes of some workspaces and the messages of others.

    After `patience` seconds, it answers with what is ready and says so. `log_in` names the workspace whose search log
    gets the query.
    """


@Call
def relevant(
    *,
    notes: list[str],
    messages: list[str],
    query: Query,
    seen: list[str],
    session: str,
    compacted_at: float | None,
    within: float,
) -> list[Hit]:
    """What should arrive with a prompt, less the hits that the session has `seen`. Takes about `within` seconds."""


@Call
def session(*, name: str, is_open: bool) -> None:
    """While an agent's session is open, the daemon stays, and keeps the cross-encoder loaded."""


@Call
def similar(*, workspaces: list[str], note: Note, wanted: Filter) -> list[Reference]:
    """The notes that mean nearly the same as this one, the closest first."""


@Call
def compare_new(*, workspaces: list[str], note: Note, wanted: Filter, within: float) -> Compared:
    """For a note that has just been saved: `similar`, and its rivals as far as they are found `within` seconds."""


@Call
def rivals_of_message(*, workspace: str, message_id: str, wanted: Filter, within: float) -> list[str]:
    """The ids of the later notes and messages that may have replaced a message. Takes about `within` seconds."""


@Call
def closeness(*, texts: list[str], others: list[str]) -> list[list[float]]:
    """How alike in meaning each text is to each of the others: 0 for unrelated, 1 for the same."""


@Call
def vector(*, text: str) -> list[float]:
    """What the embedder makes of a short text."""


@Call
def judge(*, model: str, query: str, passages: list[str]) -> list[float]:
    """How well each passage fits the query, from 0 to 1. `model` is the embedder or a cross-encoder."""


@Call
def logits(*, queries: list[str], passages: list[str], patience: float | None) -> list[float]:
    """The cross-encoder's logit for each query and its passage. It waits `patience` seconds for the model to load."""


@Call
def index(*, workspace: str, rebuild: bool) -> Indexed:
    """Returns once the index has everything that the workspace's files hold."""


@Call
def purge(*, workspace: str) -> bool:
    """Leaves nothing in the index that the files no longer hold. False if an outside server could not be told."""


@Call
def start(*, workspaces: list[str]) -> DaemonStatus:
    """Like `status`, but waits until Postgres and the model are ready or have failed."""


@Call
def status(*, workspaces: list[str]) -> DaemonStatus:
    """The daemon's state. It also makes the daemon follow these workspaces."""


# A daemon answers the next three whatever its version and settings. `Daemon` has a method for each.


@Call
def pid() -> int:
    """The daemon's process id."""


@Call
def stop() -> None:
    """Ends the daemon. There is no reply: the connection closes when the process has ended."""


@Call
def attend() -> None:
    """Keeps the daemon from going idle for as long as the connection is open. There is no reply."""
