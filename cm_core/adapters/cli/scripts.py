"""The entry of `scripts/cm_<verb>.py`, which also takes the flags of the earlier Context Memory skill."""

import sys
from pathlib import Path

import click

from cm_core.adapters.cli import app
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
# Nothing asks for confirmation or refuses a similar note any more.
_DROPPED = {"add": ("--force",), "delete": ("--force",), "import": ("--merge",), "export": ("--validate",)}
# Flags of `relate` that are now commands.
_NOW_COMMANDS = {
    "--show": ["neighbors"],
    "--context": ["neighbors", "--depth", "2"],
    "--path": ["path"],
    "--remove": ["unrelate"],
}


def main() -> None:
    app.main(translate(sys.argv[1], sys.argv[2:]))


def translate(verb: str, typed: list[str]) -> list[str]:
    now_arguments = _NOW_ARGUMENTS.get(verb, ())
    counts = _value_counts(verb) | dict.fromkeys([*_RENAMED, *now_arguments, "--content-file"], 1)
    command, options, rest = [verb], [], typed.copy()
    arguments: dict[str, list[str]] = {}
    while rest and (word := rest.pop(0)) != "--":
        flag, has_value, value = word.partition("=")
        if flag not in counts:
            flag, values = word, []
        elif has_value:
            values = [value]
        else:
            taken = counts[flag] + (verb == "relate" and flag == "--path")
            values, rest = rest[:taken], rest[taken:]
        if verb == "relate" and flag in _NOW_COMMANDS:
            command = _NOW_COMMANDS[flag]
        if flag in now_arguments:
            arguments[flag] = values
        elif flag == "--content-file" and values:
            _as_stdin(values[0], "--json" in typed)
            options += ["-"] if verb == "add" else ["--content", "-"]
        elif flag not in _DROPPED.get(verb, ()) and (verb, flag) != ("relate", "--remove"):
            options += [_RENAMED.get(flag, flag), *values]
    if verb == "export" and "--validate" in typed and not {"--output", "-o"} & {w.partition("=")[0] for w in options}:
        command = ["validate"]
    if command == ["relate"] and arguments.keys() == {"--from", "--to"}:
        arguments["--relation"] = ["related_to"]
    return [*command, *options, "--", *(value for flag in now_arguments for value in arguments.get(flag, ())), *rest]


def _value_counts(verb: str) -> dict[str, int]:
    command = app.cm.get_command(click.Context(app.cm), verb)
    options = [each for each in (command.params if command else ()) if isinstance(each, click.Option)]
    return {flag: option.nargs for option in options if not option.is_flag for flag in option.opts}


def _as_stdin(file: str, as_json: bool) -> None:
    try:
        sys.stdin = sys.stdin if file == "-" else Path(file).expanduser().open()
    except OSError as error:
        app.fail(BadInput(f"The content file cannot be read: {reason(error)}."), as_json)
