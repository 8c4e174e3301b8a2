"""The catalog's SQLite file. It is a cache, so whatever is wrong with it is mended by starting again."""

import sqlite3
from contextlib import suppress
from functools import cache
from pathlib import Path

from cm_core.config.home import bundled, make_folder, short_hash, time_zone
from cm_core.store.workspace import Workspace
from cm_core.version import VERSION


def location(workspace: Workspace) -> Path:
    """A new file for whatever would make the rows wrong."""
    depends_on = (VERSION, _schema(), workspace.id, workspace.path, workspace.vault, time_zone())
    return workspace.home.state / "catalogs" / f"{workspace.name}.{short_hash(str(depends_on))}.sqlite"


def discard(workspace: Workspace) -> None:
    """Those of earlier versions too."""
    for file in (workspace.home.state / "catalogs").glob(f"{workspace.name}.{'?' * 12}.sqlite*"):
        file.unlink(missing_ok=True)


def connect(workspace: Workspace) -> sqlite3.Connection:
    """With no usable state folder, work goes on in memory, only slower."""
    file = location(workspace)
    for _ in range(3):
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
    database = sqlite3.connect(file, timeout=20, isolation_level=None, check_same_thread=False)
    try:
        database.execute("PRAGMA synchronous = NORMAL")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(f"BEGIN IMMEDIATE; {_schema()}; PRAGMA user_version = 1; COMMIT")
    except BaseException:
        database.close()
        raise
    return database


@cache
def _schema() -> str:
    return bundled("sql/catalog.sql").read_text()
