"""The launcher, the wheel and the skill work on a machine that has only Python."""

import fcntl
import json
import os
import re
import shutil
import subprocess
import sys
from itertools import chain
from pathlib import Path

import pytest
from support import CACHE, ROOT, write
from support.disk import copy_code
from support.locations import BYTECODE
from support.mcp_client import connected

from bench import installs
from cm_core.adapters.cli import command_table

# A package mirror may be set up there. Only read, and only by pip and uv.
PIP_SETTINGS = Path.home() / ".config/pip/pip.conf"


@pytest.fixture(autouse=True)
def bare(place, monkeypatch):
    """As on a user's machine, except that downloads are kept from one run to the next."""
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.setenv("UV_CACHE_DIR", os.environ.get("UV_CACHE_DIR") or str(CACHE / "uv"))
    if PIP_SETTINGS.exists() and "PIP_CONFIG_FILE" not in os.environ:
        monkeypatch.setenv("PIP_CONFIG_FILE", str(PIP_SETTINGS))


def script(name, *arguments):
    # -S leaves out every installed package.
    command = [sys.executable, "-S", ROOT / "scripts" / name, *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def test_the_readmes_first_commands_save_and_find_a_note(monkeypatch):
    monkeypatch.setenv("CM_WORKSPACE", "readme")
    monkeypatch.delenv("CM_POSTGRES_BIN", raising=False)
    lines = re.search(r"(?m)^scripts/cm add .*(\nscripts/cm search .*)?", (ROOT / "README.md").read_text()).group()
    done = subprocess.run(lines, shell=True, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(re.search(r"Saved (\S+)", done.stdout)[1] + " ") == 2
    assert "by vector" in done.stdout


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")
def test_a_built_wheel_saves_and_finds_a_note_outside_the_checkout(place):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", place.folder, ROOT], check=True)
    installs.install_and_use(sys.executable, str(next(place.folder.glob("*.whl"))), "uv tool", place.folder, None)


def test_the_scripts_take_the_earlier_skills_flags(live, place):
    name = live.workspace
    file = write(place.folder / "text.md", "Größe der Warteschlange\r\n".encode("cp1252"))
    first = script("cm_add.py", "-n", name, "--type", "config", "--title", "Queue", "--content-file", file, "--force")
    second = script("cm_add.py", f"--project-name={name}", "--content", "--verbose", "--parent", first["id"])
    assert [live.get(note["id"]).content for note in (first, second)] == ["Größe der Warteschlange", "--verbose"]
    script("cm_update.py", "-n", name, "--id", second["id"], "--content", "Changed")
    assert script("cm_search.py", "-n", name, "--query", "changed", "--limit", 1)["hits"][0]["id"] == second["id"]
    pair = ("-n", name, "--from", first["id"], "--to", second["id"])
    assert script("cm_relate.py", *pair, "--relation", "depends_on", "--note", "-n")["created"]
    assert script("cm_relate.py", "-n", name, "--show", second["id"])["neighbors"][0]["note"] == "-n"
    assert len(script("cm_relate.py", "-n", name, "--path", first["id"], second["id"])["path"]) == 2
    assert script("cm_relate.py", *pair, "--remove")["removed"][0]["relation"] == "depends_on"
    assert len(script("cm_relate.py", "--types")["relations"]) == 24
    assert [branch["depth"] for branch in script("cm_tree.py", "-n", name, "--format", "json")["tree"]] == [0, 1]
    assert script("cm_delete.py", "-n", name, "--id", second["id"])["id"] == second["id"]
    assert name in [workspace["workspace"] for workspace in script("cm_init.py", "--list")["workspaces"]]
    assert "cannot be read" in script("cm_add.py", "--content-file", "missing.md")["error"]["message"]


def test_every_command_has_its_script():
    commands = set(chain.from_iterable(command_table.SECTIONS.values())) - {"mcp", "completion", "hook"}
    assert {file.stem.removeprefix("cm_") for file in ROOT.glob("scripts/cm_*.py")} == commands


def test_launchers_that_start_together_build_one_environment(place, monkeypatch):
    checkout = place.folder / "check out ä"
    shutil.copytree(ROOT / "scripts", checkout / "scripts")
    write(checkout / "pyproject.toml", '[project]\ndependencies = ["click"]\n')
    shutil.copy(ROOT / "constraints.txt", checkout)
    write(checkout / "cm_core/adapters/cli.py", "import click, sys\ndef main(): click.echo(sys.prefix)\n")
    monkeypatch.setenv("CM_CACHE", str(place.folder / "cache ä"))
    (place.folder / "cm").symlink_to(checkout / "scripts/cm")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    starts = [subprocess.Popen([place.folder / "cm"], **pipes) for _ in range(3)]
    prefixes, notes = zip(*(start.communicate() for start in starts), strict=True)
    assert len(set(prefixes)) == 1
    assert prefixes[0].startswith(str(place.folder / "cache ä"))
    assert "".join(notes).count("Setting up") == 1


def test_the_skill_is_valid(place):
    from skills_ref import validate

    shutil.copy(ROOT / "SKILL.md", write(place.folder / "context-memory/SKILL.md", ""))
    assert validate(place.folder / "context-memory") == []
    for name in re.findall(r"scripts/(cm\w*(?:\.py)?)", (ROOT / "SKILL.md").read_text()):
        assert (ROOT / "scripts" / name).exists()


def test_hooks_and_mcp_answer_before_the_environment_is_built(live, place, monkeypatch):
    """The test holds the lock of the build, and then finishes it by handing over its own environment."""
    checkout = copy_code(place.folder / "plugin", ("scripts", "cm_core", "sql", "store_template"))
    write(checkout / "pyproject.toml", f'[project]\ndependencies = ["click"]\n# {place.folder}\n')
    shutil.copy(ROOT / "constraints.txt", checkout)
    code = "import _launcher; print(_launcher._folder([]))"
    folder = Path(subprocess.check_output([sys.executable, "-c", code], cwd=checkout / "scripts", text=True).strip())
    launcher = checkout / "scripts/cm"
    try:
        with write(Path(f"{folder}.lock"), "").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for event, expected in (("SessionStart", "setting itself up"), ("UserPromptSubmit", "")):
                done = subprocess.run(
                    [launcher, "hook"], input=json.dumps({"hook_event_name": event}), capture_output=True, text=True
                )
                assert done.returncode == 0
                if expected:
                    assert expected in json.loads(done.stdout)["systemMessage"]
                else:
                    assert not done.stdout
            with connected(command=[launcher]) as session:
                assert session.client.instructions.startswith("Search memory first")
                assert "memory_store" in session.tools()
                write(folder / "bin/python", f'#!/bin/sh\nexec {sys.executable} "$@"\n').chmod(0o755)
                (folder / "bytecode").symlink_to(BYTECODE)
                write(folder / ".complete", "")
                fcntl.flock(lock, fcntl.LOCK_UN)
                assert live.get(session.call("memory_store", content="Stored after the wait")["id"])
                assert session.call("memory_status")["nodes"] == 1
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        Path(f"{folder}.lock").unlink()
