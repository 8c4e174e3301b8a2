"""What all commands have in common: help, errors, input, colour, completion and a quick start."""

import os
import pty
import subprocess
import sys
from itertools import chain

import pytest
from support import COMMAND, cm, run

from cm_core.adapters.cli import app as cli
from cm_core.adapters.cli import command_table

NAMES = list(chain.from_iterable(command_table.SECTIONS.values()))


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_examples_and_the_shared_flags(name):
    command = cli.cm.get_command(None, name)
    assert "Examples:" in command.help
    subcommands = getattr(command, "commands", None) or {name: command}
    for subcommand in subcommands.values():
        flags = set(chain.from_iterable(parameter.opts for parameter in subcommand.params))
        assert "-w" in flags
        assert "--json" in flags


@pytest.mark.parametrize(
    ("arguments", "status", "code", "wording"),
    [
        (["get", "dec-aaaaaa"], 1, "not_found", "dec-aaaaaa"),
        (["add", ""], 2, "bad_input", "no text"),
        (["add", "Text", "--titel", "x"], 2, "bad_input", "--title"),
        (["add", "Text", "--title"], 2, "bad_input", "--title"),
        (["serach", "x"], 2, "bad_input", '"search"'),
    ],
)
def test_a_failure_is_one_json_object_and_an_exit_status(arguments, status, code, wording):
    error = cm(*arguments, status=status)["error"]
    assert error["code"] == code
    assert wording in error["message"]
    plain = run(*arguments)
    assert plain.returncode == status
    assert plain.stdout == ""
    assert plain.stderr == f"Error: {error['message']}\n"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_standard_input_is_read_as_people_save_it(codec):
    added = cm("add", "-", stdin="Größe\r\nzwei\r\n".encode(codec), env={"LC_ALL": "C", "PYTHONUTF8": "0"})
    assert cm("get", added["id"])["content"] == "Größe\nzwei"


def test_colour_only_on_a_terminal_and_never_from_a_note():
    added = cm("add", "Evil \x1b]0;title\x07 text")
    assert "\x1b" not in run("get", added["id"]).stdout
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    subprocess.run([*COMMAND, "get", added["id"]], stdout=theirs, env=environment, check=True)
    shown = os.read(ours, 10_000)
    os.close(ours)
    os.close(theirs)
    assert b"\x1b[36m" in shown
    assert b"\x1b]0" not in shown


def test_a_shell_completes_commands_and_workspaces():
    cm("init", "shop")
    assert "_CM_COMPLETE" in run("completion", "bash").stdout
    for words, expected in (("cm sea", "search"), ("cm add -w sh", "shop")):
        asked = {"_CM_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert run(env=asked).stdout == f"plain,{expected}\n"


def test_a_cold_search_imports_nothing_heavy(live, monkeypatch):
    monkeypatch.setenv("CM_STANDBY", "off")
    live.add("The kettle is broken")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "search", "kettle"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "kettle is broken" in done.stdout
    assert "click" in imported
    assert not imported & {"psycopg", "onnxruntime", "mcp", "git", "numpy", "yaml"}
