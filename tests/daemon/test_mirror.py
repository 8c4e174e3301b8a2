"""The index follows a file that changes between the catalog's look at it and the mirror's."""

import threading
from contextlib import closing
from pathlib import Path

import pytest
from support import write

from cm_core.config.home import Home
from cm_core.daemon.indexer.background_load import BackgroundLoad
from cm_core.daemon.indexer.mirror import Mirror
from cm_core.index.database import Database
from cm_core.index.postgres.cluster import Cluster
from cm_core.ops.caller import Caller


def loaded(value):
    load = BackgroundLoad(lambda report: value, "Loading", lambda: None)
    load.value = value
    return load


@pytest.mark.parametrize("is_missing", [False, True])
def test_a_file_that_returns_to_its_earlier_text_is_indexed_with_that(memory, is_missing):
    home = Home.find()
    added = memory.add("The port is unknown.")
    workspace = Caller.of_task(home, "project", "test").workspace()
    with closing(Cluster(home)) as cluster, closing(Database(home, cluster.start(print))) as database:
        mirror = Mirror(workspace, False, loaded(database), loaded(None), threading.Event())
        mirror.reconcile(None).result()
        memory.update(added.id, content="The port is 8410.")
        note = memory.get(added.id)
        file = Path(note.path)
        original = file.read_text()
        if is_missing:
            file.unlink()
        else:
            write(file, original.replace("8410", "9999"))
        mirror.reconcile().result()
        write(file, original)
        mirror.reconcile(None).result()
        assert [document.note.revision for document in mirror.queue.partition.by_path.values()] == [note.revision]
