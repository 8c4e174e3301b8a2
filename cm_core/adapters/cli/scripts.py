"""The arguments of `scripts/cm_<command>.py`, which also takes the flags of the earlier Context Memory skill."""

import sys
from pathlib import Path

import click

from cm_core.adapters.cli import app
from cm_core.adapters.cli.command import count_values
from cm_core.model.errors import BadInput, reason

_RENAMED = {"--project-name": "--workspace", "-n": "--workspace", "--output-dir": "--output"}
# Flags whose value is now an argument, in the order of those arguments.
_NOW_ARGUMENTS = {
    "add": ("--content",),
    "search": ("--query",),
    "import": ("--input",),
    "ingest": ("--file",),
    "curate": ("--path",),
    "get": ("--id",),
    "update": ("--id",),
    "delete": ("--id",),
    "relate": ("--from", "--relation", "--to", "--show", "--context", "--path"),
}
# Nothing asks for confirmation or refuses a similar note any more. The last two choose a command, and are no option.
_DROPPED = {
    "add": ("--force",),
    "delete": ("--force",),
    "import": ("--merge",),
    "export": ("--validate",),
    "relate": ("--remove",),
}
# Flags of `relate` that are now commands.
_NOW_COMMANDS = {
    "--show": ["neighbors"],
    "--context": ["neighbors", "--depth", "2"],
    "--path": ["path"],
    "--remove": ["unrelate"],
}


def translate(name: str, typed: list[str]) -> list[str]:
    """The arguments for `cm` that mean the same as these arguments of the script for the command `name`."""
    now_arguments = _NOW_ARGUMENTS.get(name, ())
    flags, texts = _split(name, typed)
    command = [name]
    options = []
    arguments: dict[str, list[str]] = {}
    for flag, values in flags:
        if name == "relate" and flag in _NOW_COMMANDS:
            command = _NOW_COMMANDS[flag]
        if flag in now_arguments:
            arguments[flag] = values
        elif flag == "--content-file" and values:
            _open_as_stdin(values[0], "--json" in typed)
            options += ["-"] if name == "add" else ["--content", "-"]
        elif flag not in _DROPPED.get(name, ()):
            options += [_RENAMED.get(flag, flag), *values]
    has_output = any(option.partition("=")[0] in ("--output", "-o") for option in options)
    if name == "export" and "--validate" in typed and not has_output:
        command = ["validate"]
    if command == ["relate"] and arguments.keys() == {"--from", "--to"}:
        arguments["--relation"] = ["related_to"]
    in_order = []
    for flag in now_arguments:
        in_order += arguments.get(flag, [])
    return [*command, *options, "--", *in_order, *texts]


def _split(name: str, typed: list[str]) -> tuple[list[tuple[str, list[str]]], list[str]]:
    """Each word before `--` with the values that belong to it, and the words after `--`."""
    value_counts = _value_counts(name)
    flags: list[tuple[str, list[str]]] = []
    rest = typed.copy()
    while rest:
        word = rest.pop(0)
        if word == "--":
            break
        flag, equals_sign, value = word.partition("=")
        if flag not in value_counts:
            flags.append((word, []))
        elif equals_sign:
            flags.append((flag, [value]))
        else:
            count = value_counts[flag]
            flags.append((flag, rest[:count]))
            del rest[:count]
    return flags, rest


def _value_counts(name: str) -> dict[str, int]:
    """How many values follow each flag that takes any, today's and the earlier ones."""
    command = app.cm.get_command(click.Context(app.cm), name)
    parameters = command.params if command else []
    counts = {flag: count for flag, count in count_values(parameters).items() if count > 0}
    counts |= dict.fromkeys([*_RENAMED, *_NOW_ARGUMENTS.get(name, ()), "--content-file"], 1)
    if name == "relate":
        # Both ends of the path.
        counts["--path"] = 2
    return counts


def _open_as_stdin(file: str, as_json: bool) -> None:
    if file == "-":
        return
    try:
        sys.stdin = Path(file).expanduser().open()
    except OSError as error:
        app.fail(BadInput(f"The content file cannot be read: {reason(error)}."), as_json)
