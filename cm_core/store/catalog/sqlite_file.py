"""Opens the catalog's SQLite file. It is only a cache, so a damaged file is deleted and made anew."""

import sqlite3
from contextlib import suppress
from functools import cache
from pathlib import Path

from cm_core.config.home import bundled, make_folder, short_hash, time_zone
from cm_core.store.workspace import Workspace
from cm_core.version import VERSION

_CONNECT_ATTEMPTS = 3
# How long to wait for another process's transaction.
_BUSY_SECONDS = 20
_HASH_LENGTH = 12


def location(workspace: Workspace) -> Path:
    """The file's path. Its name has a hash of all that the rows depend on, so a change in that starts a new file."""
    depends_on = (VERSION, _schema(), workspace.id, workspace.path, workspace.vault, time_zone())
    hashed = short_hash(str(depends_on), _HASH_LENGTH)
    return workspace.home.state / "catalogs" / f"{workspace.name}.{hashed}.sqlite"


def discard(workspace: Workspace) -> None:
    """Delete a workspace's catalog, and those that earlier versions made."""
    any_hash = "?" * _HASH_LENGTH
    for file in (workspace.home.state / "catalogs").glob(f"{workspace.name}.{any_hash}.sqlite*"):
        file.unlink(missing_ok=True)


def connect(workspace: Workspace) -> sqlite3.Connection:
    """Open the file, or create it. If the state folder cannot be used, work goes on in memory, only slower."""
    file = location(workspace)
    for _ in range(_CONNECT_ATTEMPTS):
        try:
            if not file.exists():
                make_folder(file.parent)
                file.touch(mode=0o600)
            return _connect(file)
        except (OSError, sqlite3.OperationalError):
            continue
        except sqlite3.DatabaseError:
            with suppress(OSError):
                discard(workspace)
    return _connect(":memory:")


def _connect(file: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        database.execute("PRAGMA synchronous = NORMAL")
        # This is 0 until the tables have been created.
        (user_version,) = database.execute("PRAGMA user_version").fetchone()
        if user_version == 0:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(f"BEGIN IMMEDIATE; {_schema()}; PRAGMA user_version = 1; COMMIT")
    except BaseException:
        database.close()
        raise
    return database


@cache
def _schema() -> str:
    return bundled("sql/catalog.sql").read_text()
