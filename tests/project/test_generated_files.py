"""An operation and a command are declared once, and `scripts/generate` writes what follows from them."""

import json
import os
import subprocess
import sys

import pytest
from support import ROOT, write
from support.disk import copy_code

from cm_core.adapters.cli import command_table
from devtools import command_files, generate

OPERATION = '''\
from dataclasses import dataclass

from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation


@dataclass(frozen=True)
class Greeting:
    text: str


@operation
def greet(caller: Caller, name: str, *, loud: bool = False) -> Greeting:
    """Say hello."""
    text = f"Hello, {name}, from {caller.client}"
    return Greeting(text.upper() if loud else text)
'''

COMMAND = '''\
import click

from cm_core.adapters.cli import output
from cm_core.adapters.cli.command import command
from cm_core.adapters.cli.declaration import Section, listed
from cm_core.memory import Memory
from cm_core.ops.notes.greet import Greeting


@listed(Section.EVERY_DAY)
@command(lambda greeting: output.line(greeting.text))
@click.argument("name")
def greet(memory: Memory, name: str) -> Greeting:
    """Greet someone."""
    return memory.greet(name)
'''


def test_the_generated_files_are_current():
    for generator in generate.generators():
        for file, text in generator().items():
            assert file.read_text() == text, f"Run scripts/generate: {file.relative_to(ROOT)} is out of date"
    assert command_files.orphaned_scripts() == []


def test_every_command_has_its_script():
    commands = set()
    for summaries in command_table.SECTIONS.values():
        commands.update(summaries)
    scripts = {file.stem.removeprefix("cm_") for file in ROOT.glob("scripts/cm_*.py")}
    assert scripts == commands - {"mcp", "completion", "hook"}


@pytest.fixture
def checkout(place):
    folder = copy_code(place.folder / "checkout", ("cm_core", "devtools", "docs", "hooks", "scripts", "web"))
    for name in ("pyproject.toml", "tests/data/surface.txt"):
        write(folder / name, (ROOT / name).read_bytes())
    return folder


def python_in(checkout, *arguments):
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.run([sys.executable, *arguments], cwd=checkout, env=variables, capture_output=True, text=True)


def test_a_new_command_is_its_operation_and_its_presentation(checkout):
    write(checkout / "cm_core/ops/notes/greet.py", OPERATION)
    write(checkout / "cm_core/adapters/cli/commands/greet.py", COMMAND)
    generated = python_in(checkout, "-m", "devtools.generate")
    assert generated.returncode == 0, generated.stderr

    every_day = python_in(checkout, "-m", "cm_core", "--help").stdout.partition("Conversations:")[0]
    assert "Greet someone." in every_day
    greeted = python_in(checkout, "-m", "cm_core", "greet", "Ada", "--json")
    assert json.loads(greeted.stdout) == {"text": "Hello, Ada, from cli"}
    program = "from cm_core import *; said = Memory().greet('Ada', loud=True); print(type(said) is Greeting, said.text)"
    assert python_in(checkout, "-c", program).stdout == "True HELLO, ADA, FROM PYTHON\n"
    assert os.access(checkout / "scripts/cm_greet.py", os.X_OK)
    assert "## greet" in (checkout / "docs/commands.md").read_text()
    assert "python Memory.greet; name at 0 required; loud = False" in (checkout / "tests/data/surface.txt").read_text()
