"""Carries the live rows of the private cluster into a new one.

Postgres keeps deleted text in free space, statistics and its write-ahead log. Only a new cluster is sure to
hold none of it, and carrying the rows over saves embedding everything again.
"""

import os
import shutil
from pathlib import Path

from psycopg import sql

from cm_core.index.database import Database

_TABLES = ("shelves", "documents", "chunks", "postings", "vectors", "centroids")
_READ_BYTES = 1 << 20


def dump(database: Database, folder: Path) -> None:
    """Writes each table into a file in the folder. The folder appears only once it is whole."""
    partial = folder.with_suffix(".partial")
    discard(folder)
    partial.mkdir(mode=0o700)
    with database.connection() as connection, connection.transaction():
        connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        for table in _TABLES:
            statement = sql.SQL("COPY {} TO STDOUT (FORMAT BINARY)").format(sql.Identifier(table))
            with (partial / table).open("wb") as file, connection.cursor().copy(statement) as copy:
                file.writelines(copy)
    os.rename(partial, folder)


def load(database: Database, folder: Path) -> None:
    """Fills an empty database from a dump, if there is one.

    Whatever happens, the dump is gone afterwards: the rows can be made again from the files.
    """
    try:
        if folder.is_dir():
            _load(database, folder)
    finally:
        discard(folder)


def discard(folder: Path) -> None:
    """Removes a dump, whether it is whole or not."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(folder.with_suffix(".partial"), ignore_errors=True)


def _load(database: Database, folder: Path) -> None:
    with database.connection() as connection, connection.transaction():
        for table in _TABLES:
            statement = sql.SQL("COPY {} FROM STDIN (FORMAT BINARY)").format(sql.Identifier(table))
            with (folder / table).open("rb") as file, connection.cursor().copy(statement) as copy:
                while data := file.read(_READ_BYTES):
                    copy.write(data)
        # The next partition must not get an id that has just been loaded.
        connection.execute("SELECT setval(pg_get_serial_sequence('shelves', 'shelf'), max(shelf)) FROM shelves")
