"""Connections to the index, in the private cluster or in the user's own server, and its schema."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from pgvector.psycopg import register_vector
from psycopg import sql

from cm_core.config.home import APPLICATION, Home, bundled, short_hash
from cm_core.model.errors import Unavailable, reason

Connection = psycopg.Connection[tuple[Any, ...]]

SCHEMA = "context_memory"
# At 100,000 chunks, 200 finds 0.88 of the nearest and this 0.99, for about 10 ms more.
EF_SEARCH = 800
# Corrupt data, a missing file, a missing table.
_DAMAGE = ("XX", "58P01", "42P01")
_SESSION = {
    # The files are the truth. A commit that a crash takes back is simply indexed again.
    "synchronous_commit": "off",
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "statement_timeout": "0",
    "hnsw.ef_search": str(EF_SEARCH),
}


class Broken(Unavailable):
    """Postgres failed in the middle of work. The database has to be opened again."""

    def __init__(self, cause: psycopg.Error) -> None:
        super().__init__(f"Postgres failed: {reason(cause)}")
        self.damaged = (cause.sqlstate or "").startswith(_DAMAGE)


class Database:
    """Open until the first failure. `address` is the private cluster's, or None for CM_DATABASE_URL."""

    def __init__(self, home: Home, address: dict[str, Any] | None) -> None:
        self.failure: Broken | None = None
        self.home_key = str(home.path) if address else _shared_key(home)
        self.is_shared = not address
        self._url = home.database_url or ""
        self._address = address or {}
        self._idle: list[Connection] = []
        self._slots = threading.Semaphore(8)
        try:
            self._owner = self._connect()
        except psycopg.Error as error:
            raise Unavailable(_refusal(error, private=bool(address))) from None
        try:
            self._claim(self._owner)
            self._search_path = _migrate(self._owner)
        except BaseException as error:
            self._owner.close()
            if isinstance(error, psycopg.Error):
                raise Broken(error) from error
            raise

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        if self.failure:
            raise self.failure
        with self._slots:
            try:
                connection = self._take()
                try:
                    yield connection
                finally:
                    connection.close() if self.failure else self._idle.append(connection)
            except psycopg.Error as error:
                self.failure = Broken(error)
                raise self.failure from error

    def close(self) -> None:
        self.failure = self.failure or Broken(psycopg.OperationalError("it was stopped"))
        for connection in (*self._idle, self._owner):
            connection.close()

    def _take(self) -> Connection:
        with suppress(IndexError):
            return self._idle.pop()
        connection = self._connect()
        for name, value in (_SESSION | {"search_path": self._search_path}).items():
            connection.execute("SELECT set_config(%s, %s, false)", (name, value))
        register_vector(connection)
        return connection

    def _connect(self) -> Connection:
        options: dict[str, Any] = {"connect_timeout": 10, "application_name": APPLICATION, "client_encoding": "UTF8"}
        return psycopg.connect(self._url, autocommit=True, **options | self._address)

    def _claim(self, connection: Connection) -> None:
        """The index has one writer, which also keeps parts of it in memory."""
        try:
            connection.execute("SET lock_timeout = '3s'")
            connection.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [self.home_key])
            connection.execute("RESET lock_timeout")
        except psycopg.errors.LockNotAvailable as error:
            raise Unavailable("another daemon indexes this home in the same database. Use one CM_STATE") from error


def _migrate(connection: Connection) -> str:
    """Bring the schema up to date. Returns the search path, which includes wherever pgvector is installed."""
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [SCHEMA])
        search_path = f"{SCHEMA}, {_extension_schema(connection)}"
        if not connection.execute("SELECT FROM pg_namespace WHERE nspname = %s", [SCHEMA]).rowcount:
            connection.execute(sql.SQL("CREATE SCHEMA {}").format(sql.Identifier(SCHEMA)))
        connection.execute("SELECT set_config('search_path', %s, true)", [search_path])
        connection.execute("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
        applied = {name for (name,) in connection.execute("SELECT name FROM migrations")}
        for file in sorted(bundled("sql/migrations").glob("*.sql")):
            if file.stem not in applied:
                connection.execute(file.read_bytes())
                connection.execute("INSERT INTO migrations VALUES (%s)", [file.stem])
    return search_path


def _extension_schema(connection: Connection) -> str:
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.errors.InsufficientPrivilege as error:
        raise Unavailable("the database lacks pgvector. Have a superuser run: CREATE EXTENSION vector") from error
    except (psycopg.errors.FeatureNotSupported, psycopg.errors.UndefinedFile) as error:
        raise Unavailable("this Postgres has no pgvector. Install pgvector 0.7 or newer for it") from error
    query = "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension WHERE extname = 'vector'"
    ((schema, version),) = connection.execute(query)
    if [int(part) for part in re.findall(r"\d+", version)] < [0, 7]:
        raise Unavailable(
            f"pgvector {version} is too old. Install 0.7 or newer, then run: ALTER EXTENSION vector UPDATE"
        )
    return str(schema)


def _refusal(error: psycopg.Error, *, private: bool) -> str:
    if isinstance(error, psycopg.ProgrammingError):
        # Its message would repeat the address, password included.
        return "CM_DATABASE_URL is not a Postgres address, such as postgresql://user@host/database"
    return f"{'Postgres' if private else 'the server in CM_DATABASE_URL'} cannot be reached: {reason(error)}"


def _shared_key(home: Home) -> str:
    """Two machines can have a home at the same path, and a container has a new host name on each start."""
    file = home.path / ".home-id"
    with suppress(OSError):
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.write_text(os.urandom(16).hex())
        return short_hash(f"{file.read_text()}:{home.path}", 24)
    return short_hash(f"{os.uname().nodename}:{home.path}", 24)
