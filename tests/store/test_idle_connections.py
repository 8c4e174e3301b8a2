"""The daemon reuses its connections to a catalog, and must see what a new connection would."""

import sqlite3
from contextlib import closing

import pytest
from support import cm

from cm_core.config.home import Home
from cm_core.store.catalog import sqlite_file
from cm_core.store.catalog.catalog import open_catalog
from cm_core.store.catalog.idle_connections import IdleConnections
from cm_core.store.workspace import Workspace


@pytest.fixture
def workspace(memory, monkeypatch):
    for text in ("One", "Two", "Three"):
        memory.add(text)
    monkeypatch.setattr(sqlite_file, "_idle", IdleConnections())
    return Workspace.open(Home.find(), "project")


def test_a_half_read_list_does_not_hide_a_later_change(workspace):
    with open_catalog(workspace) as first:
        half_read = first.database.execute("SELECT path FROM files")
        next(half_read)
    # This change stays in the log, so the file's stamp does not give it away.
    with closing(sqlite3.connect(sqlite_file.location(workspace))) as other, other:
        other.execute("DELETE FROM files")
    with open_catalog(workspace) as second:
        assert second.database is first.database
        assert second.count() == 0


def test_two_blocks_at_once_have_a_connection_each(workspace):
    with open_catalog(workspace):
        pass
    with open_catalog(workspace) as first, open_catalog(workspace) as second:
        assert first.database is not second.database


@pytest.mark.parametrize("fault", ["discarded", "deleted", "overwritten"])
def test_a_catalog_that_another_process_makes_anew_is_followed(workspace, fault):
    with open_catalog(workspace) as catalog:
        old_identity = catalog.identity
    cm("add", "Four " + " ".join(f"word{number}" for number in range(3000)), "-w", "project")
    file = sqlite_file.location(workspace)
    if fault == "discarded":
        sqlite_file.discard(workspace)
    elif fault == "deleted":
        file.unlink()
    else:
        file.write_bytes(b"damage" * 1000)
    cm("add", "Five", "-w", "project")
    with open_catalog(workspace) as catalog:
        assert catalog.identity not in (old_identity, None)
        assert catalog.count() == 5
