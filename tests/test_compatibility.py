"""The two promises: programs keep working, and what was stored opens."""

import asyncio
import dataclasses
import inspect
import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import ROOT, contents, run, write
from test_docs import commands

import cm_core
from cm_core import Memory, StoreError, model
from cm_core.adapters import mcp
from cm_core.adapters.web import rest, routes
from cm_core.config.settings import Role, Settings

SURFACE, STORED = ROOT / "tests/data/surface.txt", ROOT / "tests/data/format-1"


def parameters(function):
    own = [each for each in list(inspect.signature(function).parameters.values())[1:] if each.name[0] != "_"]
    for position, each in enumerate(own):
        place = "" if each.kind is each.KEYWORD_ONLY else f" at {position}"
        yield f"{each.name}{place}" + (" required" if each.default is each.empty else f" = {each.default!r}")


def arguments(schema):
    for name, about in schema.get("properties", {}).items():
        kinds = sorted({each.get("type", "object") for each in about.get("anyOf", [about])} - {"null"})
        choices = [choice for each in about.get("anyOf", [about]) for choice in each.get("enum", ())]
        yield f"{name}: {'|'.join(choices or kinds)}" + " required" * (name in schema.get("required", ()))


def surface():
    """For each public thing, its parts."""
    yield "python Memory", parameters(Memory.__init__)
    yield "python names", cm_core.__all__
    for name in (each for each in vars(Memory) if each[0] != "_" and each != "workspace"):
        yield f"python Memory.{name}", parameters(getattr(Memory, name))
    for kind in filter(dataclasses.is_dataclass, (getattr(model, name) for name in model.__all__)):
        yield f"json {kind.__name__}", (field.name.removesuffix("_") for field in dataclasses.fields(kind))
    for name, command in commands():
        yield (
            f"cm {name}",
            (flag + " required" * each.required for each in command.params for flag in each.opts + each.secondary_opts),
        )
    server = mcp.build("all", None, None)
    for tool in asyncio.run(server.list_tools()):
        yield f"mcp {tool.name}", arguments(tool.input_schema)
    yield "mcp resources", mcp.cognitive.RESOURCES
    for path, methods in json.loads(rest.openapi(routes.ENDPOINTS))["paths"].items():
        for method, about in methods.items():
            body = about.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
            yield (
                f"{method.upper()} {path}",
                [
                    *(each["name"] + " required" * each.get("required", False) for each in about["parameters"]),
                    *arguments(body),
                ],
            )
    yield "settings", (field.name for kind in (Settings, Role) for field in dataclasses.fields(kind))


def test_the_public_surface_only_grows():
    """Lines are added with UPDATE_DOCS=1. One that is taken out by hand breaks the first promise."""
    now = {name: list(parts) for name, parts in surface()}
    for line in SURFACE.read_text().splitlines():
        name, *parts = line.split("; ")
        assert name in now and set(parts) <= set(now[name]), f"{name} has lost or changed something"
        assert not [each for each in now[name] if each.endswith("required") and each not in parts]
    text = "".join("; ".join([name, *parts]) + "\n" for name, parts in sorted(now.items()))
    if os.environ.get("UPDATE_DOCS"):
        SURFACE.write_text(text)
    assert SURFACE.read_text() == text


@pytest.mark.parametrize("way", ["folder", "backup", "export"])
def test_a_workspace_of_format_1_opens_whole(live, running, way):
    """These files never change. A later format adds a folder beside them."""
    memory = Memory(name := f"format-1-{way}")
    if way == "folder":
        shutil.copytree(STORED / "workspace", running.home / name)
    elif way == "backup":
        memory.restore_backup(STORED / "backup.zip")
        assert [each.author for each in memory.history("dec-valkey").changes] == ["python"]
    else:
        assert memory.import_(STORED / "export.json").skipped == []
    expected = json.loads((STORED / "export.json").read_bytes())
    found = json.loads(Path(memory.export("json", "now.json").path).read_bytes())
    for part in ("notes", "relations", "messages", "working_memory", "labels"):
        assert len(found[part]) == len(expected[part]) > 0
        for now, then in zip(found[part], expected[part], strict=True):
            # A file with no header has its times from the disk, and an import writes its id in.
            aside = {"header", "created", "updated", "date"} if then.get("header") == "" else set()
            assert {key: now[key] for key in then.keys() - aside} == {key: then[key] for key in then.keys() - aside}
    assert memory.status().problems == [] and memory.search("Redis")[0].id == "dec-valkey"
    assert memory.threads().threads[0].summary and memory.lessons().lessons and memory.eval_run().mrr == 1
    assert memory.eval_judge().pairs and (way == "export" or "forgotten" in run("get", "tho-erased", "-w", name).stderr)


def test_a_workspace_of_a_newer_format_is_refused_untouched(memory, place):
    folder = shutil.copytree(STORED / "workspace", place.home / "project")
    write(folder / "memory.toml", re.sub("format = 1", "format = 2", (folder / "memory.toml").read_text()))
    before, file = contents(folder), write(place.folder / "a.md", "Text")
    attempts = {
        "add": ["Text"],
        "get": ["dec-valkey"],
        "search": ["Redis"],
        "ingest": [file],
        "import_": [file],
        "thought": ["Text"],
    }
    attempts |= {"keep_in_mind": ["Text"], "forget": ["dec-valkey"], "export": ["json", "out"], "eval_add": ["Text"]}
    attempts |= {
        name: []
        for name in ("init", "status", "index", "backup", "consolidate", "messages", "history", "working_memory")
    }
    for name, given in attempts.items():
        with pytest.raises(StoreError, match="Upgrade"):
            getattr(memory, name)(*given)
            pytest.fail(name)
    for attempt in (lambda: memory.log("Text", conversation="c"), lambda: memory.sync(remote="remote.git")):
        with pytest.raises(StoreError, match="Upgrade"):
            attempt()
    assert contents(folder) == before
