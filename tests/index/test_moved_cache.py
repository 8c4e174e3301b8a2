"""Moving or linking the cache never takes the programs from a Postgres that may be running."""

import os
import shutil
from contextlib import closing
from dataclasses import replace

import pytest
import rattler
from support import write

from cm_core.client import wire
from cm_core.client.daemon import Daemon
from cm_core.config import process, quick_paths
from cm_core.config.home import Home
from cm_core.index.database import Database
from cm_core.index.postgres import binaries
from cm_core.index.postgres.cluster import Cluster


def home_with(cache):
    return replace(Home.find(), cache=cache, postgres_bin=None)


@pytest.fixture
def installed(monkeypatch):
    """The folders into which Postgres has been installed. The download is replaced by one file."""
    prefixes = []

    async def solve(*arguments, **options):
        return []

    async def install(records, prefix, **options):
        prefixes.append(prefix)
        write(prefix / "bin/postgres", str(prefix))

    def run_here(module, *arguments, report):
        monkeypatch.setattr("sys.argv", [module, *arguments])
        binaries.main()

    monkeypatch.setattr(rattler, "solve", solve)
    monkeypatch.setattr(rattler, "install", install)
    monkeypatch.setattr(process, "run_task", run_here)
    return prefixes


def test_a_cache_that_is_linked_back_is_used_by_either_path(place, installed):
    old, new = place.folder / "old", place.folder / "new"
    programs = binaries.folder(home_with(old), print)
    old.rename(new)
    old.symlink_to(new)
    for cache in (new, old):
        assert binaries.is_at_hand(home_with(cache))
        assert binaries.folder(home_with(cache), print) == programs
    assert len(installed) == 1


def test_a_moved_cache_gets_a_second_postgres_and_keeps_the_first(place, installed):
    old, new = place.folder / "old", place.folder / "new"
    programs = binaries.folder(home_with(old), print)
    for _ in range(2):
        old.rename(new)
        second = binaries.folder(home_with(new), print)
        assert (second / "postgres").read_text() == str(second.parent)
        new.rename(old)
        assert binaries.folder(home_with(old), print) == programs
    assert (programs / "postgres").read_text() == str(programs.parent)
    assert len(installed) == 2


def test_a_copy_does_not_depend_on_its_original(place, installed):
    binaries.folder(home_with(place.folder / "old"), print)
    copy = shutil.copytree(place.folder / "old", place.folder / "copy")
    assert binaries.folder(home_with(copy), print).is_relative_to(copy)


def test_a_damaged_installation_is_replaced_where_it_is(place, installed):
    home = home_with(place.folder / "cache")
    programs = binaries.folder(home, print)
    (programs / "postgres").unlink()
    assert binaries.folder(home, print) == programs
    assert (programs / "postgres").exists()


def test_with_linked_default_folders_a_client_and_its_daemon_agree(place, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    (place.folder / "linked").symlink_to(place.folder / "user")
    monkeypatch.setenv("HOME", str(place.folder / "linked"))
    monkeypatch.delenv("CM_CACHE")
    monkeypatch.delenv("CM_STATE")
    of_client = Home.find()
    assert quick_paths.state_folder() == str(of_client.state)
    for name, value in Daemon(of_client, print)._environment().items():
        monkeypatch.setenv(name, value)
    assert wire.signature(Home.find()) == wire.signature(of_client)


@pytest.mark.thorough
def test_the_real_postgres_runs_on_while_other_homes_use_its_moved_cache(place):
    old, new = place.folder / "old", place.folder / "new"

    def can_use_vectors(home, cluster):
        with closing(Database(home, cluster.start(print))) as database, database.connection() as connection:
            return connection.execute("SELECT '[1,2]'::halfvec <-> '[1,3]'").fetchone() == (1,)

    first = home_with(old)
    second = replace(home_with(new), state=place.folder / "second")
    with closing(Cluster(first)) as running, closing(Cluster(second)) as other:
        assert can_use_vectors(first, running)
        program = (old / "postgres-18/bin/postgres").stat()
        old.rename(new)
        old.symlink_to(new)
        assert can_use_vectors(second, other)
        assert can_use_vectors(first, running)
        other.stop()
        old.unlink()
        assert can_use_vectors(second, other)
        assert os.path.samestat(program, (new / "postgres-18/bin/postgres").stat())
