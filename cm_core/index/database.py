"""Connections to the index, in the private cluster or in the user's own server, and its schema."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from typing import Any

import psycopg
from pgvector.psycopg import register_vector
from psycopg import sql

from cm_core.config.home import APPLICATION, Home, bundled, short_hash
from cm_core.index import pooler
from cm_core.model.errors import Unavailable, reason

Connection = psycopg.Connection[tuple[Any, ...]]

SCHEMA = "context_memory"

_MOST_CONNECTIONS = 8
_CONNECT_SECONDS = 10
_OLDEST_PGVECTOR = [0, 7]
_HOME_KEY_LENGTH = 24
# The starts of the SQLSTATE codes for corrupt data, a missing file and a missing table.
_DAMAGE_CODES = ("XX", "58P01", "42P01")
_SESSION_SETTINGS = {
    # The files are the truth. A commit that a crash takes back is simply indexed again.
    "synchronous_commit": "off",
    # The queries are short, so compiling them or starting workers would cost more than it saves.
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    # Removing a large partition can take minutes, whatever limit the server has by default.
    "statement_timeout": "0",
}


class Broken(Unavailable):
    """Postgres failed in the middle of work. The database has to be opened again."""

    def __init__(self, cause: psycopg.Error) -> None:
        super().__init__(f"Postgres failed: {reason(cause)}")
        # Whether the stored data is at fault, so that opening it again would not help.
        self.damaged = (cause.sqlstate or "").startswith(_DAMAGE_CODES)


class Database:
    """A pool of connections to the index. After the first failure it refuses all work, and a new one has to be made.

    `address` is the private cluster's, or None for the server in CM_DATABASE_URL.
    """

    def __init__(self, home: Home, address: dict[str, Any] | None) -> None:
        self.failure: Broken | None = None
        # Tells this home's partitions from those of other homes in the same database.
        self.home_key = str(home.path) if address else _key_in_shared_server(home)
        self._url = home.database_url or ""
        self._address = address or {}
        self._idle: list[Connection] = []
        self._slots = threading.Semaphore(_MOST_CONNECTIONS)
        self._is_pooled = False
        try:
            # This connection only holds the lock that makes this daemon the one writer.
            self._owner = self._connect()
        except psycopg.Error as error:
            raise Unavailable(_why_unreachable(error, is_shared=not address)) from None
        try:
            if not address:
                self._check_pooler()
            self._become_only_writer(self._owner)
            self._search_path = _migrate(self._owner)
        except BaseException as error:
            self._close_owner()
            if isinstance(error, pooler.PoolIsFull):
                raise Unavailable(str(error)) from None
            if isinstance(error, psycopg.Error):
                raise Broken(error) from error
            raise

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """Lends a connection in autocommit mode. Any error of Postgres is raised as `Broken`."""
        if self.failure:
            raise self.failure
        with self._slots:
            try:
                connection = self._take()
                try:
                    yield connection
                finally:
                    self._give_back(connection)
            except psycopg.Error as error:
                self.failure = Broken(error)
                raise self.failure from error

    def check(self) -> None:
        """Sets `failure` if Postgres no longer answers. Searches read from memory, and would not notice."""
        with suppress(Broken), self.connection() as connection:
            connection.execute("SELECT 1")

    def close(self) -> None:
        self.failure = self.failure or Broken(psycopg.OperationalError("it was stopped"))
        for connection in list(self._idle):
            connection.close()
        self._close_owner()

    def _check_pooler(self) -> None:
        """Refuses a pooler that shares sessions, before anything is locked or set."""
        if not pooler.is_in_between(self._owner):
            return
        with closing(self._connect()) as second:
            pooler.require_sessions(self._owner, second)
        self._is_pooled = True
        self._owner.prepare_threshold = None

    def _close_owner(self) -> None:
        if self._is_pooled:
            with suppress(psycopg.Error):
                pooler.release_locks(self._owner)
        self._owner.close()

    def _take(self) -> Connection:
        """An idle connection, or else a new one."""
        while True:
            # Another thread could take the last one between a test and the pop.
            with suppress(IndexError):
                return self._idle.pop()
            if connection := self._open_for_work():
                return connection

    def _open_for_work(self) -> Connection | None:
        """A new connection. None if one of ours has become idle while a full pool kept the new one waiting."""
        with ExitStack() as unless_ready:
            connection = unless_ready.enter_context(closing(self._connect()))
            if self._is_pooled and not pooler.wait_for_server(connection, is_needed=lambda: not self._idle):
                return None
            settings = _SESSION_SETTINGS | {"search_path": self._search_path}
            for name, value in settings.items():
                connection.execute("SELECT set_config(%s, %s, false)", (name, value))
            register_vector(connection)
            unless_ready.pop_all()
        return connection

    def _give_back(self, connection: Connection) -> None:
        if self.failure:
            connection.close()
        else:
            self._idle.append(connection)

    def _connect(self) -> Connection:
        options: dict[str, Any] = {
            "connect_timeout": _CONNECT_SECONDS,
            "application_name": APPLICATION,
            "client_encoding": "UTF8",
        }
        if self._is_pooled:
            # The session may still have statements of the same names, from whoever had it before.
            options["prepare_threshold"] = None
        options.update(self._address)
        return psycopg.connect(self._url, autocommit=True, **options)

    def _become_only_writer(self, connection: Connection) -> None:
        """Locks this home's part of the index. A second writer would make what this one has in memory wrong."""
        try:
            connection.execute("SET lock_timeout = '3s'")
            connection.execute("SELECT pg_advisory_lock(hashtextextended(%s, 0))", [self.home_key])
            connection.execute("RESET lock_timeout")
        except psycopg.errors.LockNotAvailable as error:
            raise Unavailable("another daemon indexes this home in the same database. Use one CM_STATE") from error


@cache
def stored_query(name: str) -> str:
    """The text of a query in sql/queries."""
    return bundled(f"sql/queries/{name}.sql").read_text()


def _migrate(connection: Connection) -> str:
    """Brings the schema up to date. Returns the search path, which includes wherever pgvector is installed."""
    with connection.transaction():
        # The daemons of several homes may start at once.
        connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [SCHEMA])
        search_path = f"{SCHEMA}, {_install_pgvector(connection)}"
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


def _install_pgvector(connection: Connection) -> str:
    """Makes sure that the database has a pgvector that is new enough. Returns the schema that it is in."""
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.errors.InsufficientPrivilege as error:
        raise Unavailable("the database lacks pgvector. Have a superuser run: CREATE EXTENSION vector") from error
    except (psycopg.errors.FeatureNotSupported, psycopg.errors.UndefinedFile) as error:
        raise Unavailable("this Postgres has no pgvector. Install pgvector 0.7 or newer for it") from error
    query = "SELECT extnamespace::regnamespace::text, extversion FROM pg_extension WHERE extname = 'vector'"
    ((schema, version),) = connection.execute(query)
    version_numbers = [int(part) for part in re.findall(r"\d+", version)]
    if version_numbers < _OLDEST_PGVECTOR:
        raise Unavailable(
            f"pgvector {version} is too old. Install 0.7 or newer, then run: ALTER EXTENSION vector UPDATE"
        )
    return str(schema)


def _why_unreachable(error: psycopg.Error, *, is_shared: bool) -> str:
    if isinstance(error, psycopg.ProgrammingError):
        # Its message would repeat the address, password included.
        return "CM_DATABASE_URL is not a Postgres address, such as postgresql://user@host/database"
    server = "the server in CM_DATABASE_URL" if is_shared else "Postgres"
    return f"{server} cannot be reached: {reason(error)}"


def _key_in_shared_server(home: Home) -> str:
    """A key for this home, made from a random id that is stored in it.

    The path would not do, since two machines can have a home at the same one. The host name serves only where no id
    can be stored, since a container has a new one on each start.
    """
    file = home.path / ".home-id"
    with suppress(OSError):
        home.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not file.exists():
            file.write_text(os.urandom(16).hex())
        return short_hash(f"{file.read_text()}:{home.path}", _HOME_KEY_LENGTH)
    return short_hash(f"{os.uname().nodename}:{home.path}", _HOME_KEY_LENGTH)
