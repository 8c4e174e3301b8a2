"""Finds out whether a connection pooler, such as PgBouncer, gives each connection a session of its own.

The index needs that, for its advisory lock and its settings. A pooler does not tell its mode, so this looks at which
server process answers. It sets nothing, since that would stay on a connection that other programs get next.
"""

import selectors
import time
from collections.abc import Callable
from typing import Any

import psycopg

from cm_core.config.deadlines import stretched
from cm_core.model.errors import Unavailable

# PgBouncer would let a query wait two minutes for a free server connection.
_WAIT_SECONDS = 10.0
_POLL_SECONDS = 0.05
# In a busy pool, the processes of one round could fall by chance as they do in session mode.
_ROUNDS = 3
_SHARES_SESSIONS = (
    "CM_DATABASE_URL leads to a connection pooler, such as PgBouncer, in transaction or statement mode, and the index "
    "needs a session of its own. Set pool_mode = session for this database, or use the address of Postgres itself"
)
_POOL_IS_FULL = (
    "CM_DATABASE_URL leads to a connection pooler, such as PgBouncer, that has no server connection free. "
    "Set pool_mode = session and a pool_size of nine for each daemon, or use the address of Postgres itself"
)


class PoolIsFull(psycopg.OperationalError):
    def __init__(self) -> None:
        super().__init__(_POOL_IS_FULL)


def is_in_between(connection: psycopg.Connection[Any]) -> bool:
    """Whether the connection leads to a pooler. At login, that makes up a process id, having no process to name yet."""
    wait_for_server(connection)
    return _process(connection) != connection.info.backend_pid


def require_sessions(first: psycopg.Connection[Any], second: psycopg.Connection[Any]) -> None:
    """Raises Unavailable unless each connection keeps one server process, and the two do not share it.

    One connection would not show it: an idle pool hands out the same process again and again, in any mode.
    """
    wait_for_server(second)
    of_first: set[int] = set()
    of_second: set[int] = set()
    for _ in range(_ROUNDS):
        # Twice in a row, since a pool of two that takes turns would else give each connection the same one.
        of_first.update([_process(first), _process(first)])
        of_second.update([_process(second), _process(second)])
    if len(of_first) > 1 or len(of_second) > 1 or of_first == of_second:
        raise Unavailable(_SHARES_SESSIONS)


def wait_for_server(connection: psycopg.Connection[Any], is_needed: Callable[[], bool] = lambda: True) -> bool:
    """Waits until the pooler has a server connection for this one. Raises PoolIsFull if that takes too long.

    Returns False as soon as it is no longer needed. The connection is then good only for closing.
    """
    deadline = time.monotonic() + stretched(_WAIT_SECONDS)
    # Through libpq, because psycopg's own `execute` has no time limit.
    libpq = connection.pgconn
    libpq.send_query(b"SELECT 1")
    while not _has_answered(libpq, _POLL_SECONDS):
        if not is_needed():
            return False
        if time.monotonic() > deadline:
            raise PoolIsFull
    while result := libpq.get_result():
        if result.error_message:
            raise psycopg.OperationalError(result.error_message.decode(errors="replace"))
    return True


def release_locks(connection: psycopg.Connection[Any]) -> None:
    """Call this before closing. The session outlives the connection, and a pooler may be set not to reset it."""
    # No answer is awaited, since the server may be gone. If we close first, the pooler ends the session.
    connection.pgconn.send_query(b"SELECT pg_advisory_unlock_all()")


def _has_answered(libpq: psycopg.pq.abc.PGconn, seconds: float) -> bool:
    with selectors.DefaultSelector() as selector:
        selector.register(libpq.socket, selectors.EVENT_READ)
        selector.select(seconds)
    libpq.consume_input()
    return not libpq.is_busy()


def _process(connection: psycopg.Connection[Any]) -> int:
    ((process,),) = connection.execute("SELECT pg_backend_pid()", prepare=False)
    return int(process)
