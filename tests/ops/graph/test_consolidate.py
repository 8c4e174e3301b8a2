"""Notes that are used often become salient."""

import json

import pytest
from support import folder_of, git, ids, write


def test_salience_rises_with_use_fades_and_ranks_only_if_switched_on(live):
    folder = folder_of(live)
    used = live.add("Rotate the signing keys.")
    other = live.add("Rotate the signing certificates.")
    before = {hit.id: hit.score for hit in live.search("rotate signing")}
    for _ in range(5):
        live.get(used.id)
    live.consolidate()
    assert git(folder, "status", "--porcelain") == ""
    assert ids(live.get(used.id).recalled_with) == [other.id]
    assert ids(live.cleanup(older_than=0).stale) == [other.id, used.id]
    assert {hit.id: hit.score for hit in live.search("rotate signing")} == before
    write(folder / "memory.toml", (folder / "memory.toml").read_text() + "[ranking]\nsalience = 0.5\n")
    assert live.search("rotate signing")[0].score > before[used.id] + 0.2
    live.consolidate()
    file = folder / ".cm/usage.json"
    usage = json.loads(file.read_text())
    write(file, json.dumps(usage | {"at": usage["at"] - 30 * 86400}))
    live.consolidate()
    assert json.loads(file.read_text())["salience"][used.id] == pytest.approx(usage["salience"][used.id] / 2, 0.01)
