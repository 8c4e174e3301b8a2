"""The daily chores of the daemon."""

import json
import os
import time
from pathlib import Path

import pytest
from support import eventually, folder_of, write


@pytest.mark.small_models
def test_the_daemon_catches_up_on_consolidation_and_backups(memory, place):
    memory.get(memory.add("Text").id)
    place.configure(f'[backup]\nfolder = "{place.folder}/backups"\n')
    made = Path(memory.backup().path)
    mark = made.name.partition("Z")[2]
    old = [write(made.with_name(f"project-2020010{day}T000000.000Z{mark}"), made.read_bytes()) for day in range(1, 9)]
    made.unlink()
    foreign = write(place.folder / "backups/project-2.zip", "")
    for file in old:
        os.utime(file, (time.time() - 2 * 86400,) * 2)
    memory.start_daemon()
    eventually(lambda: not old[1].exists())
    assert len(list(foreign.parent.iterdir())) == 8
    assert foreign.exists()
    assert old[2].exists()
    assert json.loads((folder_of(memory) / ".cm/usage.json").read_text())["salience"]
