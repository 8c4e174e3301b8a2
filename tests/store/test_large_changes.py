"""A change of very many files takes quicker ways than a small one, and must end in the same state."""

import json
import os
import random

import pytest
from support import folder_of, git

from cm_core.config.home import Home
from cm_core.store import scan
from cm_core.store.git import import_stream
from cm_core.store.git.import_stream import Commit
from cm_core.store.git.repository import Repository
from cm_core.store.workspace import Workspace

FOLDERS = ("", "a/", "a/b/", "a.b/", 'ü "x"\t/')
NAMES = ("1.md", "2.md", "a.md", "b-", "*\n.md")


@pytest.mark.parametrize("seed", range(3))
def test_finished_trees_give_the_same_history_as_single_files(place, monkeypatch, seed):
    histories = []
    for least_files in (1, 1000):
        monkeypatch.setattr(import_stream, "_LEAST_FILES_FOR_A_TREE", least_files)
        root = place.folder / f"repository-{least_files}"
        repository = Repository(root / ".git", root)
        chance = random.Random(seed)
        written = set()
        for _ in range(4):
            files = {}
            for _ in range(12):
                path = chance.choice(FOLDERS) + chance.choice(NAMES)
                files[path] = chance.choice([None, b"", b"one", b"two"])
            written.update(files)
            repository.commit([Commit("Some", "test", 0, files)])
        repository.commit([Commit("None", "test", 0, dict.fromkeys(written))])
        git(root, "fsck", "--strict")
        histories.append(git(root, "log", "--format=%T"))
    assert histories[0] == histories[1]


@pytest.mark.parametrize("operation", ["delete", "merge"])
def test_a_hub_goes_with_all_of_its_edges(memory, monkeypatch, operation):
    monkeypatch.setattr(import_stream, "_LEAST_FILES_FOR_A_TREE", 100)
    hub = memory.add("The hub").id
    other = memory.add("Another note").id
    folder = folder_of(memory)
    (folder / "relations").mkdir()
    for number in range(240):
        (folder / f"n{number}.md").write_text(f"---\nid: n{number}\n---\nSpoke {number}")
        entries = [{"relation": "part_of", "to": hub}]
        if number % 2:
            entries.append({"relation": "depends_on", "to": other})
        (folder / f"relations/n{number}.json").write_text(json.dumps(entries))
    memory.init()
    if operation == "delete":
        memory.delete(hub)
    else:
        memory.merge(other, hub)
    assert memory.neighbors(other).total == {"delete": 120, "merge": 360}[operation]
    assert not any(hub in file.read_text() for file in (folder / "relations").iterdir())
    assert git(folder, "status", "--porcelain") == ""


def test_a_path_is_direct_if_resolving_it_changes_nothing(place):
    workspace = Workspace.open(Home.find(), "project")
    (workspace.path / "real").mkdir(parents=True)
    (workspace.path / "link").symlink_to("real")
    (workspace.path / "real/link").symlink_to("missing")
    chance = random.Random(0)
    for _ in range(300):
        path = "/".join(chance.choices(["real", "real", "link", "new", "..", ".", ""], k=chance.randint(1, 3)))
        is_unchanged = os.path.realpath(workspace.path / path) == f"{workspace.path}/{path}"
        assert scan.is_direct(workspace, path) == is_unchanged, path
