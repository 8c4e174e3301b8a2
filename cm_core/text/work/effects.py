"""Works out what a command line has done: which files it touched, and which commit it made."""

import posixpath
import re
from dataclasses import dataclass

from cm_core.model.results.work import CHANGE, READ
from cm_core.text.rules import shell
from cm_core.text.rules.calls import VIEWERS
from cm_core.text.rules.shell import Command
from cm_core.text.work import commands

_MOST_FILES = 20
_LONGEST_PATH = 500
# A name with one of these is worked out by the shell, or is a script.
_NO_PLAIN_NAME = re.compile(rf"[$*?{{}}\n|;{commands.LEFT_OUT}]|^/dev/|^[-+]?\d*$")
# These only prepare the shell, and seldom fail.
_HARMLESS = ("cd", "pushd", "export", "source", ".", "set", "mkdir", "echo", "printf", "true", ":")
# To remove what a tool has generated changes nothing in the project.
_GENERATED = re.compile(
    r"(?:.*/)?(?:node_modules|\.?venv|__pycache__|\.\w+[_-]cache|\.cache|\.next|\.tox|\.gradle|[\w.-]+\.egg-info)(?:/.*)?"
    r"|(?:.*/)?(?:build|dist|target|coverage)/?"
)
_NEW_COMMIT = re.compile(r"^\[(?:detached HEAD|\S+)(?: \([\w -]+\))? ([0-9a-f]{7,64})\] ", re.MULTILINE)


@dataclass(frozen=True)
class Touched:
    """A file that was read or changed. Its path is absolute, or starts at the folder in which the line began."""

    kind: str
    path: str


class CommandLine:
    def __init__(self, line: str) -> None:
        self._line = commands.without_here_documents(line)
        self._commands = shell.commands_in(self._line)

    def shows_a_file(self) -> bool:
        """Whether its output may have a file's contents, such as an old log."""
        return any(_files_read_by(command) for command in self._commands)

    def new_commit(self, output: str) -> str | None:
        """The commit that git says it has made."""
        subcommands = [command.operands()[:1] for command in self._commands if command.program == "git"]
        if not any(subcommand in (["commit"], ["cherry-pick"], ["revert"]) for subcommand in subcommands):
            return None
        commits = _NEW_COMMIT.findall(output)
        return str(commits[-1]) if commits else None

    def touched_files(self, *, has_failed: bool, output: str) -> list[Touched]:
        """The files that it has plainly read or changed."""
        touched = []
        folder = ""
        for command in self._commands_that_worked(output) if has_failed else self._commands:
            if command.program in ("cd", "pushd"):
                target = next(iter(command.operands()), "~")
                if _NO_PLAIN_NAME.search(target) or "-" in command.arguments:
                    break
                folder = _joined(folder, target)
            for kind, files in ((READ, _files_read_by(command)), (CHANGE, _files_changed_by(command))):
                plain = [file for file in files if len(file) < _LONGEST_PATH and not _NO_PLAIN_NAME.search(file)]
                touched += [Touched(kind, _joined(folder, file)) for file in plain]
        return list(dict.fromkeys(touched))[:_MOST_FILES]

    def _commands_that_worked(self, output: str) -> list[Command]:
        """Of a line that has failed: the changes with which it began, as `sed -i` in `sed -i ... && pytest`."""
        worked = []
        for command in self._commands[:-1]:
            is_preparation = command.program in _HARMLESS or bool(command.changed_files())
            complaints = [f"{name}: " for name in (command.program, *command.outputs)]
            if not is_preparation or any(complaint in output for complaint in complaints):
                break
            worked.append(command)
        return worked


def _files_read_by(command: Command) -> list[str]:
    if command.program in VIEWERS:
        return command.operands()
    if command.program == "sed" and "-n" in command.arguments:
        return _files_after_script(command)
    return []


def _files_changed_by(command: Command) -> list[str]:
    changed = command.changed_files()
    if command.program == "rm":
        return [file for file in changed if not _GENERATED.fullmatch(file)]
    if command.program in ("sed", "perl") and changed != command.outputs:
        return command.outputs + _files_after_script(command)
    return changed


def _files_after_script(command: Command) -> list[str]:
    """The operands of sed or perl that are no script. A script must never pass for the name of a file."""
    operands = []
    has_script = False
    previous = ""
    for argument in command.arguments:
        if re.fullmatch(r"-[\w.]*[ef]|--expression|--file", previous) or argument.startswith("--expression="):
            has_script = True
        elif argument and not argument.startswith("-") and not (previous == "-i" and argument.startswith(".")):
            operands.append(argument)
        previous = argument
    return operands if has_script else operands[1:]


def _joined(folder: str, path: str) -> str:
    return path if path.startswith("~") else posixpath.join(folder, path)
