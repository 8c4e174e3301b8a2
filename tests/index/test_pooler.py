"""The shared index behind a real PgBouncer."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import psycopg
import pytest
from support import eventually, ids
from support.platforms.shared_postgres import pgbouncer

from cm_core import Memory, Unavailable
from cm_core.config.home import Home
from cm_core.index import pooler
from cm_core.index.database import Broken, Database


def open_database(url):
    return closing(Database(replace(Home.find(), database_url=url), None))


def locks(postgres):
    return postgres.administer("memory", "SELECT pid FROM pg_locks WHERE locktype = 'advisory'")


def use(database):
    with database.connection() as connection:
        # Often enough for psycopg to prepare the statement.
        for _ in range(8):
            connection.execute("SELECT count(*) FROM shelves")


@pytest.mark.parametrize(
    ("mode", "size", "takes_turns"), [("transaction", 1, 0), ("transaction", 2, 1), ("statement", 1, 0)]
)
def test_a_pooler_that_shares_sessions_is_refused_and_left_as_it_was(postgres, place, mode, size, takes_turns):
    settings = {"pool_mode": mode, "default_pool_size": size, "server_round_robin": takes_turns}
    with pgbouncer(postgres, place.folder, **settings) as url, psycopg.connect(url, autocommit=True) as other:
        if size == 2:
            # So that the pool has both its connections.
            with other.transaction(), psycopg.connect(url) as third:
                third.execute("SELECT 1")
        with pytest.raises(Unavailable, match=r"PgBouncer, in transaction or statement mode.*pool_mode = session"):
            open_database(url)
        assert not locks(postgres)
        set_by_hand = other.execute("SELECT name FROM pg_settings WHERE source = 'session'").fetchall()
        # PgBouncer sets these itself, for each client.
        assert {name for (name,) in set_by_hand} <= {"application_name", "client_encoding"}
        assert not other.execute("SELECT FROM pg_prepared_statements").rowcount


def test_session_mode_works_and_leaves_no_lock_even_if_sessions_are_not_reset(postgres, place):
    with pgbouncer(postgres, place.folder, pool_mode="session", default_pool_size=2, server_reset_query="") as url:
        for _ in range(2):
            with open_database(url) as database, ThreadPoolExecutor() as threads:
                # More threads than the pool has room for.
                list(threads.map(use, [database] * 4))
                assert locks(postgres)
            eventually(lambda: not locks(postgres))


def test_a_pool_that_others_have_filled_is_named(postgres, place, monkeypatch):
    with (
        pgbouncer(postgres, place.folder, pool_mode="session", default_pool_size=2) as url,
        open_database(url) as database,
        psycopg.connect(url) as other,
    ):
        other.execute("SELECT 1")
        monkeypatch.setattr(pooler, "_WAIT_SECONDS", 0.001)
        with pytest.raises(Broken, match=r"PgBouncer, that has no server connection free.*pool_size"):
            use(database)


def test_a_pool_of_one_session_is_named(postgres, place, monkeypatch):
    monkeypatch.setattr(pooler, "_WAIT_SECONDS", 0.001)
    with pgbouncer(postgres, place.folder, pool_mode="session", default_pool_size=1) as url:
        with pytest.raises(Unavailable, match=r"^CM_DATABASE_URL leads to .* no server connection free"):
            open_database(url)
        assert not locks(postgres)


@pytest.mark.thorough
@pytest.mark.small_models
@pytest.mark.parametrize("mode", ["session", "transaction", "statement"])
def test_saves_and_searches_work_in_every_mode_and_a_refusal_is_shown(postgres, place, monkeypatch, mode):
    is_refused = mode != "session"
    with pgbouncer(postgres, place.folder, pool_mode=mode, default_pool_size=1 if is_refused else 20) as url:
        monkeypatch.setenv("CM_DATABASE_URL", url)
        memory = Memory()
        note = memory.add("The cache holds 2 GB.")
        memory.start_daemon()
        results = memory.search("cache")
        assert ids(results) == [note.id]
        doctor = memory.doctor()
        assert doctor.ok != is_refused
        for said in (results.warnings, memory.status().daemon.postgres, doctor):
            assert ("PgBouncer" in str(said)) == is_refused
        memory.stop_daemon()
        eventually(lambda: not locks(postgres))
