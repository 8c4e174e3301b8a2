"""Spells the command that runs this installation of `cm`, for other programs and for notices.

A plugin or a checkout puts no `cm` on the path, and the `cm` that is there may be another program. The hook before a
tool call uses this module, so it does without `pathlib`.
"""

import os
import re
import shlex
import sys

# If one of these is set now, whoever runs the command has to get the same value.
PATH_VARIABLES = ("CM_HOME", "CM_STATE", "CM_CACHE", "CM_POSTGRES_BIN")
_CHECKOUT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
# A quotation is matched only so that nothing within it is.
_QUOTATION_OR_CM = re.compile(r'"(?:[^"\\\n]|\\.)*"|(?<![^\s`(])cm(?= [a-z])')


def command() -> list[str]:
    """The program and its first arguments. They work from any folder and with any PATH."""
    script = f"{_CHECKOUT}/scripts/cm"
    # A careless package may have left a pyproject.toml among the installed ones.
    if os.path.exists(f"{_CHECKOUT}/pyproject.toml") and os.path.exists(script):
        return [script]
    return [sys.executable, "-P", "-m", "cm_core"]


def environment() -> dict[str, str]:
    """The variables that lead the command to the same home as this process has."""
    variables = {}
    for name in PATH_VARIABLES:
        if path := os.environ.get(name):
            variables[name] = os.path.abspath(os.path.expanduser(path))
    return variables


def shell_command() -> str:
    """The variables and the command, for a shell with any PATH."""
    return _with_variables(command())


def runnable(notice: str) -> str:
    """Returns the notice with each `cm ...` in it spelled so that it works in a shell. Quotations stay as they are."""
    spelled = _with_variables(["cm"] if _is_on_path() else command())
    return _QUOTATION_OR_CM.sub(lambda match: spelled if match[0] == "cm" else match[0], notice)


def _with_variables(words: list[str]) -> str:
    assignments = [f"{name}={shlex.quote(value)}" for name, value in environment().items()]
    return " ".join([*assignments, shlex.join(words)])


def _is_on_path() -> bool:
    """Whether the `cm` that a shell finds is this installation."""
    program, *arguments = command()
    # An installed package has its script beside the interpreter.
    ours = os.path.join(os.path.dirname(program), "cm") if arguments else program
    for folder in os.get_exec_path():
        candidate = os.path.join(folder, "cm")
        if os.path.isfile(candidate) and os.access(candidate, os.X_OK):
            return os.path.isabs(folder) and os.path.realpath(candidate) == os.path.realpath(ours)
    return False
