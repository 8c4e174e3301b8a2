"""Says what a command line is for, so that a rerun is recognised under other flags, paths, prefixes and pipes.

A hook uses this after every command, so it imports nothing that takes time.
"""

from itertools import pairwise

from cm_core.text.rules import shell
from cm_core.text.rules.shell import Command


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These only show something. One that fails, such as a `grep` with no match, is no error to mend.
_SHOWING = _set_of(
    """
    ls ll cat bat head tail less more grep egrep rg ag find fd tree wc sort uniq cut tr awk sed jq yq nl tee column
    xargs echo printf pwd which type whereis command file stat du df ps pgrep lsof ss netstat env printenv whoami id
    uname date diff cmp test [ [[ true false : sleep wait exit basename dirname realpath readlink xxd od man set for
    done fi
    """
)
_SHOWING_SUBCOMMANDS = _set_of(
    """
    status log logs diff show blame grep ls ls-files list rev-parse branch remote reflog describe ps images inspect
    info freeze view why tree outdated version help get
    """
)
# These prepare the shell for the command that follows.
PREPARING = _set_of("cd pushd popd export unset source . nvm ulimit")
# These check or record the work, and so mend no other command.
_CHECKING = _set_of(
    """
    pytest unittest tox jest vitest mocha mypy pyright tsc eslint flake8 pylint test check lint vet typecheck clippy
    curl
    """
)
_RECORDING = ("git add", "git commit", "git push")
_JAVASCRIPT_MANAGERS = _set_of("npm pnpm yarn bun")
_INTERPRETERS = _set_of("python py node tsx ts-node deno ruby perl php bash sh zsh")
_WITH_SUBCOMMANDS = _JAVASCRIPT_MANAGERS | _set_of(
    """
    git go cargo docker podman kubectl helm terraform make just task mvn gradle dotnet pip uv poetry conda apt brew gh
    alembic prisma rails rake bundle composer ruff next vite manage.py
    """
)
# These are followed by the subcommand that counts.
_GROUPS = _set_of("run compose pip mod")
_SAME_AS = {"i": "install", "ci": "install", "t": "test", "py.test": "pytest", "cc": "gcc"}
# These change only how much is printed, or how soon a run stops.
_COSMETIC_OPTIONS = _set_of("-v -vv -vvv -q -qq -s -x -xvs -xv -xq -sv -vs -rA --verbose --quiet --silent --no-header")
_COSMETIC_PREFIXES = ("--tb", "--color", "--no-color", "--maxfail", "--reporter")
FILTERS = _set_of("head tail grep egrep rg tee cat sed awk cut less sort")

_WITH_PATTERN_FIRST = _set_of("grep egrep rg ag sed awk jq yq")
_PRINTING = _WITH_PATTERN_FIRST | _set_of("cat bat head tail less more nl diff sort cut xxd od")

# What only a run that has failed prints. A line begins with one of the first, or has one of the second.
_FAILURE_STARTS = (
    *("Traceback (most recent", "FAILED ", "FAIL ", "FAIL\t", "--- FAIL", "E   ", "panic: ", "fatal: "),
    *("error: ", "error[E", "npm ERR!", "npm error", "make: ***", "BUILD FAILED", "[INFO] BUILD FAILURE", "Node.js v"),
)
_FAILURE_PARTS = (": error TS", ": error: ", ": fatal error: ", ": command not found", " failed, ", ": No module named")
_SUCCESS_PARTS = (" passed", "test result: ok", "BUILD SUCCESS", "Successfully ")
_CHARACTERS_AT_END = 15_000
_LAST_LINES = 4


class Purpose:
    """What one program is asked to do, such as `pytest` or `npm build`, and to which files or names."""

    def __init__(self, action: str, targets: list[str]) -> None:
        self.action = action
        paths = [target for target in targets if _is_path(target)]
        self.targets = paths or targets

    def is_like(self, other: "Purpose") -> bool:
        """Whether both do the same to the same. One that names nothing is about everything."""
        if self.action != other.action:
            return False
        if not self.targets or not other.targets:
            return True
        return any(_overlap(target, other_target) for target in self.targets for other_target in other.targets)

    def is_narrower_than(self, other: "Purpose") -> bool:
        if not self.targets or not other.targets:
            return bool(self.targets)
        return all(_is_below(target, other.targets) for target in self.targets)


def purposes_of(line: str) -> list[Purpose]:
    """One for each command in the line that does more than show something or prepare the shell."""
    return [purpose_of(command) for command in innermost_commands(line) if does_work(command)]


def may_mend(line: str) -> bool:
    """Whether the line may change what another command finds. The files that it edits are steps of their own."""
    commands = innermost_commands(line)
    purposes = purposes_of(line)
    if not purposes:
        return bool(commands) and all(command.program in PREPARING for command in commands)
    if "--fix" in line:
        return True
    return any(not _is_check(purpose) for purpose in purposes)


def prints_files(line: str) -> bool:
    """Whether a file's contents may be in the line's output. A filter behind a pipe names no file."""
    return any(prints_file(command) for command in innermost_commands(line))


def prints_file(command: Command) -> bool:
    # A number is the value of an option, as in `tail -n 20`.
    operands = [operand for operand in command.operands() if not operand.isdigit()]
    if command.program == "git" and operands[:1] in (["diff"], ["show"], ["grep"], ["blame"]):
        return True
    files = operands[1:] if command.program in _WITH_PATTERN_FIRST else operands
    return command.program in _PRINTING and bool(files)


def programs_in(line: str) -> list[str]:
    return [command.program for command in shell.commands_in(line)]


def is_only_cd(line: str) -> bool:
    return all(command.program == "cd" for command in innermost_commands(line))


def essential_words(line: str, *, with_folder: bool) -> set[str]:
    """The words that can decide whether the line passes. `with_folder` says whether a `cd` is among them."""
    words: set[str] = set()
    for command in innermost_commands(line):
        if command.program in _SHOWING or (command.program == "cd" and not with_folder):
            continue
        words.update(command.whole)
    return {word for word in words - _COSMETIC_OPTIONS if not word.startswith(_COSMETIC_PREFIXES)}


def hides_status(line: str) -> bool:
    """Whether the line does some work, and ends with the status of a filter or an `echo` after that."""
    if "|" not in line and ";" not in line:
        return False
    commands = innermost_commands(line)
    if not commands or "pipefail" in line or not purposes_of(line):
        return False
    last = commands[-1].program
    if last in ("echo", "true", ":"):
        return "&&" not in line.rpartition(last)[0][-len(" && ") :]
    return last in FILTERS and "|" in line


def shows_failure(output: str) -> bool:
    """Whether the output looks like that of a run which has failed. It may also be a log of one."""
    if ends_with_success(output):
        return False
    for line in output[-_CHARACTERS_AT_END:].strip().splitlines():
        if line.startswith(_FAILURE_STARTS):
            return True
        if any(part in line.replace(" 0 failed", "") for part in _FAILURE_PARTS):
            return True
    return False


def ends_with_success(output: str) -> bool:
    lines = output[-_CHARACTERS_AT_END:].strip().splitlines()
    ending = " ".join(lines[-_LAST_LINES:]).replace(" 0 failed", "").replace(" xfailed", "")
    if "failed" in ending.lower():
        return False
    # The last is unittest's.
    return any(part in ending for part in _SUCCESS_PARTS) or lines[-1:] == ["OK"]


def innermost_commands(line: str) -> list[Command]:
    """Of `uv run pytest`, only `pytest`."""
    commands = shell.commands_in(line)
    innermost: list[Command] = []
    for command in commands:
        if innermost and innermost[-1].whole is command.whole:
            innermost.pop()
        innermost.append(command)
    return innermost


def does_work(command: Command) -> bool:
    if command.program in _SHOWING or command.program in PREPARING:
        return False
    if not {"--version", "--help"}.isdisjoint(command.arguments):
        return False
    if command.program == "go" or command.program not in _WITH_SUBCOMMANDS:
        return True
    return purpose_of(command).action.rpartition(" ")[2] not in _SHOWING_SUBCOMMANDS


def purpose_of(command: Command) -> Purpose:
    program = _SAME_AS.get(command.program, command.program)
    operands = command.operands()
    if program in _INTERPRETERS and operands and _is_path(operands[0]):
        program = operands.pop(0).rpartition("/")[2].lower()
    subcommand = []
    if program in _WITH_SUBCOMMANDS:
        operands = _without_values(operands, command.arguments, ("-f", "-C", "--prefix", "--filter", "-n", "-w"))
        is_group = len(operands) > 1 and operands[0] in _GROUPS and program not in ("go", "cargo")
        length = 2 if is_group else 1
        subcommand = operands[:length]
        operands = operands[length:]
    if program in _JAVASCRIPT_MANAGERS:
        program = "npm"
        subcommand = [_SAME_AS.get(word, word) for word in subcommand[-1:]]
    action = " ".join([program, *subcommand]).replace("uv pip", "pip")
    options = tuple(word for word in command.arguments if word.startswith("-") and word not in _COSMETIC_OPTIONS)
    names = _without_values(operands, command.arguments, options)
    targets = [operand for operand in operands if operand in names or _is_path(operand)]
    return Purpose(action, [target for target in map(_plain, targets) if target])


def _without_values(operands: list[str], arguments: list[str], options: tuple[str, ...]) -> list[str]:
    values = {value for option, value in pairwise(arguments) if option in options}
    return [operand for operand in operands if operand not in values]


def _is_check(purpose: Purpose) -> bool:
    words = purpose.action.replace(":", " ").split()
    return purpose.action in _RECORDING or not _CHECKING.isdisjoint(words)


def _is_path(word: str) -> bool:
    return " " not in word and ("/" in word or (word.rpartition(".")[2].isalpha() and "." in word))


def _plain(target: str) -> str:
    """It is empty for the current folder, and for Go's `./...`. A test in a file is treated like a file in a folder."""
    return target.replace("::", "/").removesuffix("...").removeprefix("./").rstrip("/.")


def _overlap(one: str, other: str) -> bool:
    """Whether one is in the other, or both have the same name, as after a `cd`."""
    names = one.split("/")
    other_names = other.split("/")
    return names[-1] in other_names or other_names[-1] in names


def _is_below(target: str, others: list[str]) -> bool:
    return any(target.startswith(f"{other}/") for other in others)
