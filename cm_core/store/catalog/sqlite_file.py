"""Opens the catalog's SQLite file. It is only a cache, so a damaged file is deleted and made anew."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

from cm_core.config.home import bundled, make_folder, short_hash, time_zone
from cm_core.store import scan, sqlite_cache
from cm_core.store.catalog.idle_connections import Connection, IdleConnections, Opened
from cm_core.store.local.work import tool_index
from cm_core.store.workspace import Workspace
from cm_core.version import VERSION

_CONNECT_ATTEMPTS = 3
# How long to wait for another process's transaction.
_BUSY_SECONDS = 20
_HASH_LENGTH = 12

C = TypeVar("C", bound=sqlite3.Connection)

_idle: IdleConnections | None = None


def location(workspace: Workspace) -> Path:
    """The file's path. Its name has a hash of all that the rows depend on, so a change in that starts a new file."""
    return _location(workspace.home.state, workspace.id, workspace.path, workspace.vault, time_zone())


@lru_cache(maxsize=256)
def _location(state: Path, workspace_id: str, path: Path, vault: Path | None, zone: str) -> Path:
    depends_on = (VERSION, _schema(), workspace_id, path, vault, zone)
    hashed = short_hash(str(depends_on), _HASH_LENGTH)
    return state / "catalogs" / f"{path.name}.{hashed}.sqlite"


def discard(workspace: Workspace) -> None:
    """Delete a workspace's catalog, and those that earlier versions made, and the hints that were prepared from it."""
    any_hash = "?" * _HASH_LENGTH
    for file in (workspace.home.state / "catalogs").glob(f"{workspace.name}.{any_hash}.sqlite*"):
        file.unlink(missing_ok=True)
    tool_index.discard(workspace.home.state, workspace.name)


def keep_connections() -> None:
    """From now on, this process reuses its connections. It must not fork afterwards, so only the daemon does this."""
    global _idle
    _idle = IdleConnections()


@contextmanager
def connected(workspace: Workspace) -> Iterator[sqlite3.Connection]:
    """Gives the block a connection that no other thread uses."""
    file = location(workspace)
    if _idle is None:
        with closing(_open(workspace, file, sqlite3.Connection)) as database:
            yield database
            _empty_log(database)
        return
    opened = _idle.take(file)
    if opened is None:
        stamp = scan.stamp_of(file)
        opened = Opened(file, stamp, _open(workspace, file, Connection))
    try:
        yield opened.connection
    except BaseException:
        opened.connection.close()
        raise
    opened.connection.end_queries()
    _empty_log(opened.connection)
    _idle.give_back(opened)


def _empty_log(database: sqlite3.Connection) -> None:
    """Moves what this connection wrote from the log into the file, as SQLite does when the last connection closes.

    The daemon's stay open. Pages in the log would hide damage to the file until an operation is half done.
    """
    if database.total_changes:
        with suppress(sqlite3.Error):
            database.execute("PRAGMA wal_checkpoint(PASSIVE)")


def _create_if_missing(file: Path) -> None:
    """If someone has deleted only the file, the log that the daemon still has open must go too."""
    leftovers = [log for log in (f"{file}-wal", f"{file}-shm") if os.path.exists(log)]
    if file.exists():
        return
    for log in leftovers:
        Path(log).unlink(missing_ok=True)
    make_folder(file.parent)
    file.touch(mode=0o600)


def _open(workspace: Workspace, file: Path, kind: type[C]) -> C:
    """Open the file, or create it. If the state folder cannot be used, work goes on in memory, only slower."""
    for _ in range(_CONNECT_ATTEMPTS):
        try:
            _create_if_missing(file)
            return _connect(file, kind)
        except (OSError, sqlite3.OperationalError):
            continue
        except sqlite3.DatabaseError:
            with suppress(OSError):
                discard(workspace)
    return _connect(":memory:", kind)


def _connect(file: Path | str, kind: type[C]) -> C:
    return sqlite_cache.connect(file, _schema(), kind, busy_seconds=_BUSY_SECONDS, with_log=True)


@cache
def _schema() -> str:
    return bundled("sql/catalog.sql").read_text()
