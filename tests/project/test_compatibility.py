"""The two promises: programs keep working, and what was stored opens."""

import inspect
import json
import re
import shutil
import typing
from pathlib import Path

import pytest
from support import ROOT, contents, run, write

import cm_core
from cm_core import Memory, StoreError
from devtools import surface

STORED = ROOT / "tests/data/format-1"


def test_the_public_surface_only_grows():
    """`scripts/generate` adds lines to the list. One that is taken out by hand breaks the first promise."""
    assert surface.breaks(surface.recorded(), surface.current()) == []


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("query at 0 required", ["query at 0 = None"]),
        ("query: string required", ["query: string"]),
        ("query required", ["query", "--file"]),
    ],
)
def test_a_required_argument_may_become_optional(before, now):
    assert surface.breaks({"search": [before]}, {"search": now, "new": ["id required"]}) == []


@pytest.mark.parametrize(
    ("before", "now"),
    [
        ("query at 0 required", {}),
        ("query at 0 required", {"search": []}),
        ("query at 0 required", {"search": ["query at 1 = None"]}),
        ("query at 0 required", {"search": ["query at 0 required", "file required"]}),
        ("query: string", {"search": ["query: string required"]}),
        ("limit = 10", {"search": ["limit = 5"]}),
    ],
)
def test_any_other_change_of_the_surface_is_a_break(before, now):
    assert surface.breaks({"search": [before]}, now)


def test_the_types_of_every_public_method_can_be_read_at_run_time():
    """Frameworks make a tool of a method in this way."""
    memory = Memory()
    methods = [name for name, _ in inspect.getmembers(Memory, inspect.isfunction) if not name.startswith("_")]
    hints = {name: typing.get_type_hints(getattr(memory, name)) for name in methods}
    assert hints["add"]["return"] is cm_core.Added
    assert hints["add"]["title"] == str | None


@pytest.mark.parametrize("way", ["folder", "backup", "export"])
def test_a_workspace_of_format_1_opens_whole(live, running, way):
    """These files never change. A later format adds a folder beside them."""
    name = f"format-1-{way}"
    memory = Memory(name)
    if way == "folder":
        shutil.copytree(STORED / "workspace", running.home / name)
    elif way == "backup":
        memory.restore_backup(STORED / "backup.zip")
        assert [change.author for change in memory.history("dec-valkey").changes] == ["python"]
    else:
        assert memory.import_(STORED / "export.json").skipped == []
    expected = json.loads((STORED / "export.json").read_bytes())
    exported = json.loads(Path(memory.export("json", "now.json").path).read_bytes())
    for part in ("notes", "relations", "messages", "working_memory", "labels"):
        assert len(exported[part]) == len(expected[part])
        assert len(expected[part]) > 0
        for now, then in zip(exported[part], expected[part], strict=True):
            # A file with no header has its times from the disk, and an import writes its id in.
            aside = {"header", "created", "updated", "date"} if then.get("header") == "" else set()
            assert {key: now[key] for key in then.keys() - aside} == {key: then[key] for key in then.keys() - aside}
    assert memory.status().problems == []
    assert memory.search("Redis")[0].id == "dec-valkey"
    assert memory.threads().threads[0].summary
    assert memory.lessons().lessons
    assert memory.eval_run().mrr == 1
    assert memory.eval_run().model_labels
    if way == "folder":
        assert memory.eval_judge().pairs
    if way != "export":
        assert "forgotten" in run("get", "tho-erased", "-w", name).stderr


def test_a_workspace_of_a_newer_format_is_refused_untouched(memory, place):
    folder = shutil.copytree(STORED / "workspace", place.home / "project")
    write(folder / "memory.toml", re.sub("format = 1", "format = 2", (folder / "memory.toml").read_text()))
    before = contents(folder)
    file = write(place.folder / "a.md", "Text")
    attempts = {
        "add": ["Text"],
        "get": ["dec-valkey"],
        "search": ["Redis"],
        "ingest": [file],
        "import_": [file],
        "thought": ["Text"],
    }
    attempts |= {"keep_in_mind": ["Text"], "forget": ["dec-valkey"], "export": ["json", "out"], "eval_add": ["Text"]}
    for name in ("init", "status", "index", "backup", "consolidate", "messages", "history", "working_memory"):
        attempts[name] = []
    for name, given in attempts.items():
        with pytest.raises(StoreError, match="Upgrade"):
            getattr(memory, name)(*given)
            pytest.fail(name)
    for attempt in (lambda: memory.log("Text", conversation="c"), lambda: memory.sync(remote="remote.git")):
        with pytest.raises(StoreError, match="Upgrade"):
            attempt()
    assert contents(folder) == before
