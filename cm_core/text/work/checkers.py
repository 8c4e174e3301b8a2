"""Knows the test runners, compilers and linters. Only their errors are kept from a command that ended with 0."""

import re

from cm_core.text.rules.shell import Command
from cm_core.text.work import purposes

# These are matched against the action of a `Purpose`.
_CHECKER = re.compile(
    r"pytest|unittest|tox|nox|jest|vitest|mocha|ava|playwright|rspec|phpunit|pest|ctest|bats"
    r"|mypy|pyright|basedpyright|flake8|pylint|eslint|biome|rubocop|phpstan|shellcheck|golangci-lint|ruff(?: .*)?"
    r"|tsc|vue-tsc|gcc|g\+\+|c\+\+|clang|clang\+\+|rustc|javac|kotlinc|swiftc|ninja|make"
    r"|(?:npm|make|just|task|go|cargo|mvn|gradle|dotnet|rails|rake|composer|next|vite|manage\.py) \S*?"
    r"(?<![a-z])(?:tests?|nextest|spec|check|lint|vet|clippy|type-?check|tsc|build|compile|verify|package)(?::\S+)?"
)
# What these print is of no file and no log.
_QUIET = re.compile(r"mkdir|rm|touch|cp|mv|chmod|(?:npm|pip|uv|poetry|bundle) (?:install|add|sync)|(?:cargo|go) fmt")
_PASSING_ON = ("echo", "printf", "true", ":", "sleep", "pwd", "wc", "uniq", "tr")

# A traceback alone is not enough, since a test that passes may log one.
_VERDICT = re.compile(
    r"^(?:FAILED |FAIL\b|--- FAIL|E {3}|error(?:\[\w+\])?: |npm (?:ERR!|error)|make(?:\[\d+\])?: \*\*\*|BUILD FAILED"
    r"|\[INFO\] BUILD FAILURE|Found [1-9]\d* errors?\b|\S+\.go:\d+:\d+: )"
    r"|\b[1-9]\d* (?:failed|failing|failures?|errors? in)\b|\([1-9]\d* errors?,|[:-] error TS\d|: (?:fatal )?error: "
    r"|: command not found$|python[\d.]*: No module named ",
    re.MULTILINE,
)
_CHARACTERS_AT_END = 15_000


def prints_only_checks(line: str) -> bool:
    """Whether the line runs one of those programs, and nothing else that could print an error's text."""
    has_checker = False
    for command in purposes.innermost_commands(line):
        action = purposes.purpose_of(command).action
        if _CHECKER.fullmatch(action):
            has_checker = True
        elif not _QUIET.fullmatch(action) and not _adds_no_text(command):
            return False
    return has_checker


def reports_failure(output: str) -> bool:
    """Whether such a program says that it has failed."""
    return not purposes.ends_with_success(output) and _VERDICT.search(output[-_CHARACTERS_AT_END:]) is not None


def _adds_no_text(command: Command) -> bool:
    if command.program in _PASSING_ON or command.program in purposes.PREPARING:
        return True
    is_edit = command.program == "sed" and bool(command.changed_files())
    return is_edit or (command.program in purposes.FILTERS and not purposes.prints_file(command))
