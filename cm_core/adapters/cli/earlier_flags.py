"""Turns the flags of the earlier Context Memory skill into today's. docs/earlier-skill.md lists them.

A flag that the command has itself always keeps its own meaning, as `init --path` does.
"""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

import click

from cm_core.adapters.cli import command_table
from cm_core.adapters.cli.command import count_values
from cm_core.config.home import absolute
from cm_core.memory import Memory
from cm_core.model.errors import BadInput, reason

_PROJECT = "--project-name"
_HOME = "--base-path"

_EVERY_COMMAND = {"-n": _PROJECT, "-p": _HOME, "--path": _HOME}
# Other spellings of a flag. The flag itself is the command's own, or is in one of the tables below.
_SPELLINGS = {
    "add": {"-t": "--type", "-r": "--relevance", "-c": "--content", "-f": "--content-file"},
    "search": {
        "-q": "--query",
        "-t": "--type",
        "-l": "--limit",
        "-v": "--explain",
        "--verbose": "--explain",
        "-R": "--with-relations",
    },
    "update": {"-c": "--content", "-f": "--content-file", "-r": "--relevance", "-s": "--status"},
    "relate": {"-r": "--relation", "-b": "--bidirectional", "-s": "--show", "-g": "--graph"},
    "tree": {"-f": "--format"},
    "ingest": {"-f": "--file", "-t": "--type", "-r": "--relevance", "-s": "--split", "-d": "--description"},
    "curate": {"-d": "--depth"},
    "export": {"-f": "--format", "-v": "--validate", "--output-dir": "--output"},
    "import": {"-i": "--input"},
    "init": {"-l": "--list"},
}
# Flags whose values are now arguments, in the order of those arguments.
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
# Flags that ask for what always happens now.
_NOW_ALWAYS = {
    "add": ("--force",),
    "delete": ("--force", "--keep-children"),
    "import": ("--merge",),
    "relate": ("--bidirectional",),
}
# How many values follow each of the remaining flags.
_VALUE_COUNTS = {
    "add": {"--content-file": 1},
    "update": {"--content-file": 1},
    "relate": {"--path": 2, "--context-depth": 1, "--remove": 0},
    "export": {"--validate": 0},
}
# Flags of `relate` that are now commands. Of several, the first decides.
_NOW_COMMANDS = {"--show": "neighbors", "--path": "path", "--context": "neighbors", "--remove": "unrelate"}
_CONTEXT_DEPTH = "2"

_WITH_NUMBER = re.compile(r"(-[a-z])(\d+)")
_SEVERAL_LETTERS = re.compile(r"-[A-Za-z]{2,}")


class _Word(NamedTuple):
    """A flag with its values, or a text, which has none."""

    typed: str
    # The flag in its long form. Empty for a text, and for a flag that nobody knows.
    flag: str
    values: list[str]


class _Flags:
    """The flags that one command takes, today's and the earlier ones."""

    def __init__(self, name: str, command: click.Command) -> None:
        self._own = count_values(command.params)
        if isinstance(command, click.Group):
            for subcommand in command.commands.values():
                self._own |= count_values(subcommand.params)
        self._counts = {_PROJECT: 1, _HOME: 1}
        self._counts |= dict.fromkeys(_NOW_ARGUMENTS.get(name, ()), 1)
        self._counts |= dict.fromkeys(_NOW_ALWAYS.get(name, ()), 0)
        self._counts |= _VALUE_COUNTS.get(name, {}) | self._own
        self._spellings = _EVERY_COMMAND | _SPELLINGS.get(name, {})

    def is_own(self, typed: str) -> bool:
        return typed.partition("=")[0] in self._own

    def long_form(self, typed: str) -> str:
        return typed if typed in self._counts else self._spellings.get(typed, "")

    def value_count(self, typed: str) -> int | None:
        """None if this is no flag."""
        return self._counts.get(self.long_form(typed))


def translate(name: str, typed: list[str]) -> list[str]:
    """The arguments for `cm` that mean the same as these arguments of the command `name`.

    The folder of the workspaces is set as CM_HOME, and a content file becomes standard input.
    """
    command = command_table.load(name)
    if command is None:
        return [name, *typed]
    flags = _Flags(name, command)
    words, texts = _split(flags, typed)
    if name == "search" and not texts and (sought := _flag_as_query(flags, words)):
        words = [word for word in words if word.typed != sought]
        texts = [sought]
    elif not _has_earlier_flag(name, flags, words):
        return [name, *typed]
    _check_values(flags, words)

    _choose_home(name, words)
    _choose_workspace(words)
    _read_content_file(words)
    new_name = _choose_command(name, words)
    arguments = []
    for flag in _NOW_ARGUMENTS.get(name, ()):
        arguments += _take(words, flag) or []
    for flag in _NOW_ALWAYS.get(name, ()):
        _take(words, flag)
    return [new_name, *_spelled_out(words), "--", *arguments, *texts]


# Reading the words.


def _split(flags: _Flags, typed: list[str]) -> tuple[list[_Word], list[str]]:
    """Each word before `--` with the values that belong to it, and the words after `--`."""
    words = []
    rest = typed.copy()
    while rest:
        word = rest.pop(0)
        if word == "--":
            break
        if joined := _joined_words(flags, word):
            words += joined
            continue
        values = rest[: flags.value_count(word) or 0]
        if _is_cut_short(flags, word, values):
            values = []
        del rest[: len(values)]
        words.append(_Word(word, flags.long_form(word), values))
    return words, rest


def _joined_words(flags: _Flags, word: str) -> list[_Word]:
    """Takes apart what was typed as one word: `--limit=5`, `-l5` or `-vR`. Empty for any other word."""
    flag, equals_sign, value = word.partition("=")
    if with_number := _WITH_NUMBER.fullmatch(word):
        flag, value = with_number.groups()
    if (equals_sign or with_number) and flags.value_count(flag):
        return [_Word(word, flags.long_form(flag), [value])]
    if _SEVERAL_LETTERS.fullmatch(word):
        letters = [f"-{letter}" for letter in word[1:]]
        if all(flags.value_count(letter) == 0 for letter in letters):
            return [_Word(word, flags.long_form(letter), []) for letter in letters]
    return []


def _is_cut_short(flags: _Flags, word: str, values: list[str]) -> bool:
    """Whether an earlier flag is followed by one of the command's own, as in `-t --json`. Only text may look so."""
    takes_text = flags.long_form(word) in ("--content", "--query")
    return not flags.is_own(word) and not takes_text and any(flags.is_own(value) for value in values)


def _flag_as_query(flags: _Flags, words: list[_Word]) -> str | None:
    """With no other query, an earlier flag such as `--verbose` is what is being looked for."""
    candidates = set()
    for word in words:
        if not word.flag or (word.flag in ("--query", "--file") and word.values):
            return None
        has_its_value = word.values and flags.value_count(word.typed)
        if word.flag == "--deep-only" or not (has_its_value or flags.is_own(word.typed)):
            candidates.add(word.typed)
    return candidates.pop() if len(candidates) == 1 else None


def _has_earlier_flag(name: str, flags: _Flags, words: list[_Word]) -> bool:
    if name == "init" and _has(words, "--list") and _has(words, "--path"):
        return True
    return any(word.flag and not flags.is_own(word.typed) for word in words)


def _check_values(flags: _Flags, words: list[_Word]) -> None:
    for word in words:
        count = flags.value_count(word.flag) or 0
        if len(word.values) < count:
            raise BadInput(f"Option {word.typed} needs {'a value' if count == 1 else 'two values'}.")


def _take(words: list[_Word], flag: str) -> list[str] | None:
    """Removes a flag from the words, and returns its values. If it is repeated, the last one counts."""
    found = [word for word in words if word.flag == flag]
    words[:] = [word for word in words if word.flag != flag]
    return found[-1].values if found else None


def _has(words: list[_Word], flag: str) -> bool:
    return any(word.flag == flag for word in words)


def _add(words: list[_Word], flag: str, value: str) -> None:
    words.append(_Word(flag, flag, [value]))


def _spelled_out(words: list[_Word]) -> list[str]:
    spelled = []
    for word in words:
        spelled += [word.flag or word.typed, *word.values]
    return spelled


# The flags that are more than another spelling.


def _choose_home(name: str, words: list[_Word]) -> None:
    folder = _take(words, _HOME)
    if name == "init" and _has(words, "--list"):
        # A list attaches no vault, so the flag is free for its earlier meaning.
        folder = _take(words, "--path") or folder
    if folder and folder[0]:
        os.environ["CM_HOME"] = str(absolute(folder[0]))


def _choose_workspace(words: list[_Word]) -> None:
    if project := _take(words, _PROJECT):
        _add(words, "--workspace", Memory()._workspace_of_project(project[0]))


def _read_content_file(words: list[_Word]) -> None:
    file = _take(words, "--content-file")
    if not file:
        return
    # The skill's `add` demanded --content even beside a file, and then ignored it.
    _take(words, "--content")
    _add(words, "--content", "-")
    if file == ["-"]:
        return
    try:
        sys.stdin = Path(file[0]).expanduser().open()
    except OSError as error:
        raise BadInput(f"The content file cannot be read: {reason(error)}.") from error


def _choose_command(name: str, words: list[_Word]) -> str:
    """Returns the command that does the work today, and adjusts the words to it."""
    if name == "relate":
        return _command_for_relate(words)
    if name == "export" and _has(words, "--validate"):
        return _command_for_validate(words)
    return name


def _command_for_validate(words: list[_Word]) -> str:
    _take(words, "--validate")
    if _has(words, "--output") or _has(words, "-o"):
        # An export reports the score too.
        return "export"
    _take(words, "--format")
    return "validate"


def _command_for_relate(words: list[_Word]) -> str:
    depth = _take(words, "--context-depth") or [_CONTEXT_DEPTH]
    if _has(words, "--context") and not _has(words, "--depth"):
        words.insert(0, _Word("--depth", "--depth", depth))
    commands = [command for flag, command in _NOW_COMMANDS.items() if _has(words, flag)]
    _take(words, "--remove")
    if commands:
        return commands[0]
    if _has(words, "--from") and _has(words, "--to") and not _has(words, "--relation"):
        _add(words, "--relation", "related_to")
    return "relate"
