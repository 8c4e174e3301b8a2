"""Says whether a tool call matches a pattern. Guards and reminders use the same patterns, which docs/rules.md explains.

    command   git push --force|-f     a program, and words that its arguments must have. `!word` must be missing
    path      migrations/             a file that the call changes, as in .gitignore
    code      console.log(            text that an edit adds. Only reminders have these

`*` is the only wildcard, and is matched in one pass, so no pattern can run away. Like `shell.py`, this imports nothing
that takes time.
"""

import posixpath

from cm_core.text.rules import shell
from cm_core.text.rules.shell import Command

COMMAND = "command"
PATH = "path"
CODE = "code"

# The tools of Claude Code that run a command, change a file or read one. The hook is registered for these alone.
COMMAND_TOOLS = ("Bash", "PowerShell", "Monitor")
EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
READING_TOOLS = ("Read",)

_LONGEST_CODE = 200_000
_LONGEST_PATH = 4096
# An argument can be a whole message or query. Only this much of it is compared.
_LONGEST_ARGUMENT = 2000
# A text about code is no code.
_PROSE_SUFFIXES = (".md", ".txt", ".rst")
# A command of these shows the files that it names.
VIEWERS = ("cat", "head", "tail", "less", "more", "bat", "nl")
# A push with a remote and nothing more is about the current branch.
_OPERANDS_OF_PLAIN_PUSH = 2


class Call:
    """What a tool is about to do. Paths are matched from `project` on. `branch` is the one that git has checked out."""

    def __init__(self, tool: str, arguments: object, *, folder: str, project: str, branch: str = "") -> None:
        self._project = project
        self._branch = branch
        # The command line or the file's path, as the agent gave it.
        self.text = ""
        # The absolute paths of the files that it reads or changes. A command's may be no files, such as sed's script.
        self.files: list[str] = []
        self._commands: dict[str, list[_Arguments]] = {}
        self._paths: list[_Path] = []
        self._code = ""
        if not isinstance(arguments, dict):
            return
        if tool in COMMAND_TOOLS:
            self.text = _text_at(arguments, "command")
            self._read_command_line(folder)
        elif tool in READING_TOOLS:
            for file in files_named_in(arguments):
                self._add_file(folder, file)
        elif tool in EDITING_TOOLS:
            self.text = _text_at(arguments, "file_path") or _text_at(arguments, "notebook_path")
            for file in files_named_in(arguments):
                self._add_path(folder, file)
            if not all(file.endswith(_PROSE_SUFFIXES) for file in files_named_in(arguments)):
                self._code = _added_text(arguments)[:_LONGEST_CODE]

    def matches_any(self, patterns: list[tuple[str, str]]) -> bool:
        """Each pattern is its kind and its text."""
        return any(self.matches(kind, pattern) for kind, pattern in patterns)

    def matches(self, kind: str, pattern: str) -> bool:
        if kind == COMMAND:
            return bool(self._commands) and self._runs(pattern)
        if kind == PATH:
            return any(path.matches(pattern.lower()) for path in self._paths)
        return _has_code(self._code, pattern)

    def _runs(self, pattern: str) -> bool:
        programs, _, words = pattern.partition(" ")
        for program, commands in self._commands.items():
            if _is_any_of(programs, program) and any(command.have(words.split()) for command in commands):
                return True
        return False

    def _read_command_line(self, folder: str) -> None:
        for command in shell.commands_in(self.text):
            operands = command.operands()
            if command.program == "cd" and operands:
                folder = posixpath.join(folder, operands[0])[:_LONGEST_PATH]
            if command.program == "git" and operands[:1] in (["checkout"], ["switch"]):
                self._branch = ""
            self._commands.setdefault(command.program, []).append(_Arguments(command, self._branch))
            for file in command.changed_files():
                self._add_path(folder, file)
            if command.program in VIEWERS or command.program == "sed":
                for file in operands:
                    self._add_file(folder, file)

    def _add_path(self, folder: str, file: str) -> None:
        """Adds a file that the call changes."""
        if path := self._add_file(folder, file):
            self._paths.append(_Path(path, self._project))

    def _add_file(self, folder: str, file: str) -> str:
        """Returns its absolute path, or an empty text if it is no file."""
        if file in ("", "/dev/null"):
            return ""
        path = posixpath.normpath(posixpath.join(folder, file[:_LONGEST_PATH]))
        self.files.append(path)
        return path


class _Path:
    """A file that a call changes."""

    def __init__(self, path: str, project: str) -> None:
        all_names = path.lower().split("/")[1:]
        project_names = project.lower().split("/")[1:]
        # The folders that it shares with the project say nothing about it: the project may lie in one called build/.
        self._names = all_names[len(posixpath.commonprefix([all_names, project_names])) :]
        is_in_project = all_names[: len(project_names)] == project_names
        self._names_from_top = self._names if is_in_project else all_names

    def matches(self, pattern: str) -> bool:
        """A leading `/` stands for the top of the project, or for a file outside it, of the file system."""
        return _has_names(pattern, self._names_from_top if pattern.startswith("/") else self._names)


class _Arguments:
    """The arguments of one command, in each spelling by which a pattern can name them."""

    def __init__(self, command: Command, branch: str) -> None:
        self._command = command
        self._branch = branch
        self._spellings: set[str] | None = None

    def have(self, words: list[str]) -> bool:
        """Whether the command has all the words of a pattern, and none of those that begin with `!`."""
        if words and not self._has_subcommand(words[0]):
            return False
        if self._spellings is None:
            self._spellings = _spellings(self._command.arguments + self._implied_branch())
        for word in words:
            if word.startswith("!"):
                if _has_word(_spellings(self._command.whole), word[1:]):
                    return False
            elif not _has_word(self._spellings, word):
                return False
        return True

    def _has_subcommand(self, word: str) -> bool:
        """`git push` is not `git stash push`. For other programs, it is not known which options take a value."""
        if self._command.program != "git" or word.startswith(("-", "!")):
            return True
        return any(_is_any_of(word, subcommand) for subcommand in self._command.operands()[:1])

    def _implied_branch(self) -> list[str]:
        """The current branch, if this is a git command that writes to it without naming it."""
        if self._command.program != "git" or not self._branch:
            return []
        operands = self._command.operands()
        if operands[:1] == ["push"] and (len(operands) <= _OPERANDS_OF_PLAIN_PUSH or "HEAD" in operands):
            return [self._branch]
        return [self._branch] if operands[:1] == ["commit"] else []


def files_named_in(arguments: dict[object, object]) -> list[str]:
    """The files of a call that reads or edits. Only a patch of Codex has several."""
    several = arguments.get("file_paths")
    if isinstance(several, list):
        return [str(file) for file in several]
    return [_text_at(arguments, "file_path") or _text_at(arguments, "notebook_path")]


def fits(pattern: str, text: str) -> bool:
    """Whether the whole text fits a pattern in which `*` stands for any characters."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in middle:
        # The earliest place leaves the most room for the rest, so no other has to be tried.
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return len(text) - position >= len(last) and text.endswith(last)


def _is_any_of(alternatives: str, text: str) -> bool:
    if "|" not in alternatives:
        return fits(alternatives, text)
    return any(fits(alternative, text) for alternative in alternatives.split("|"))


def _spellings(arguments: list[str]) -> set[str]:
    spellings: set[str] = set()
    for whole_argument in arguments:
        argument = whole_argument[:_LONGEST_ARGUMENT]
        if argument.startswith("-"):
            # `--env=prod` is also `--env` and `prod`, and `-rf` is also `-r` and `-f`.
            option, _, value = argument.partition("=")
            spellings.update((argument, option, value.lower()))
            if option[1:].isalpha():
                spellings.update(f"-{letter}" for letter in option[1:])
            continue
        argument = argument.lower()
        spellings.add(argument)
        if " " not in argument:
            # A file or a folder by its name, `HEAD:main` as `main`, and a package without its version.
            if argument.startswith((".", "/", "~")) or "." in argument.rpartition("/")[2]:
                spellings.add(argument.rstrip("/").rpartition("/")[2])
            spellings.add(argument.rstrip("/").rpartition(":")[2])
            spellings.add(argument.partition("@")[0].partition("=")[0].rstrip("<>~"))
    return spellings


def _has_word(spellings: set[str], word: str) -> bool:
    for alternative in word.split("|"):
        if not alternative.startswith("-"):
            alternative = alternative.lower()
        if alternative in spellings:
            return True
        if "*" in alternative and any(fits(alternative, spelling) for spelling in spellings):
            return True
        is_group_of_options = alternative.startswith("-") and alternative[1:].isalpha()
        if is_group_of_options and all(f"-{letter}" in spellings for letter in alternative[1:]):
            return True
    return False


def _has_names(pattern: str, names: list[str]) -> bool:
    """Whether the names in the pattern follow each other in the path. A leading `/` ties them to the path's start."""
    position = 0
    is_tied = pattern.startswith("/")
    for run in pattern.split("**"):
        wanted = [name for name in run.split("/") if name]
        starts = [0] if is_tied else range(position, len(names) - len(wanted) + 1)
        start = next((start for start in starts if _begins_with(names[start : start + len(wanted)], wanted)), None)
        if start is None:
            return False
        position = start + len(wanted)
        is_tied = False
    return True


def _begins_with(names: list[str], wanted: list[str]) -> bool:
    return len(names) == len(wanted) and all(map(fits, wanted, names))


def _has_code(code: str, piece: str) -> bool:
    """Whether the code has the piece, other than as a part of a longer name."""
    start = code.find(piece)
    while start >= 0:
        end = start + len(piece)
        continues_a_name = _is_in_name(piece[0]) and _is_in_name(code[max(start - 1, 0) : start])
        is_continued = _is_in_name(piece[-1]) and _is_in_name(code[end : end + 1])
        if not continues_a_name and not is_continued:
            return True
        start = code.find(piece, end)
    return False


def _is_in_name(character: str) -> bool:
    return character.isalnum() or character == "_"


def _added_text(arguments: dict[object, object]) -> str:
    texts = [_text_at(arguments, key) for key in ("content", "new_string", "new_source")]
    edits = arguments.get("edits")
    if isinstance(edits, list):
        texts += [_text_at(edit, "new_string") for edit in edits if isinstance(edit, dict)]
    return "\n".join(texts)


def _text_at(arguments: dict[object, object], key: str) -> str:
    value = arguments.get(key)
    return value if isinstance(value, str) else ""
