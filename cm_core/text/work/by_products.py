"""Finds the steps that look like a part of the work and leave nothing: scratch files, removals, and saved output."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from posixpath import basename

from cm_core.model.results.work import CHANGE, COMMAND, WorkStep
from cm_core.text.rules.shell import Command
from cm_core.text.work import purposes

_REMOVING = ("rm", "unlink", "rmdir")
_TEMPORARY_SCRIPT = re.compile(r"(?<!\S)(?:/private|/var)?/tmp/([\w.-]+\.(?:py|[cm]?js|ts|sh|rb))(?!\S)")
# A pattern with fewer plain characters at its start, such as `*.py`, may be meant for any folder.
_SHORTEST_PATTERN_START = 3


def ids_among(steps: Sequence[WorkStep]) -> set[str]:
    """The ids of those steps. A removal counts as the command that it is, and not as a changed file."""
    search = _Search()
    for step in steps:
        if step.kind == COMMAND:
            search.follow_command(step)
        elif step.path:
            search.follow_file(step, step.path)
    return search.result(steps)


def call_of(step: WorkStep) -> str:
    """The files that a command changes are steps whose ids are that command's, with a number after a dot."""
    return step.id.rpartition(".")[0] or step.id


class _Search:
    def __init__(self) -> None:
        self._ids: set[str] = set()
        # Whether each file was changed before it was ever read, and so is likely new.
        self._is_new: dict[str, bool] = {}
        self._changes_by_path: dict[str, list[WorkStep]] = {}
        # They come before the step of their command.
        self._changes_by_call: dict[str, list[WorkStep]] = {}
        self._scratch_names: set[str] = set()

    def follow_file(self, step: WorkStep, path: str) -> None:
        self._is_new.setdefault(path, step.kind == CHANGE)
        if step.kind != CHANGE:
            return
        self._changes_by_path.setdefault(path, []).append(step)
        self._changes_by_call.setdefault(call_of(step), []).append(step)

    def follow_command(self, step: WorkStep) -> None:
        self._scratch_names.update(_TEMPORARY_SCRIPT.findall(step.command or ""))
        changes = self._changes_by_call.get(step.id, [])
        if not changes and "*" not in (step.command or ""):
            return
        for command in purposes.innermost_commands(step.command or ""):
            if command.program in _REMOVING:
                removals = _changes_of(command.operands(), changes)
                self._ids.update(removal.id for removal in removals)
                self._remove(command, removals)
            elif purposes.does_work(command):
                logs = [output for output in command.outputs if output.endswith((".log", ".out"))]
                self._ids.update(change.id for change in _changes_of(logs, changes))

    def result(self, steps: Sequence[WorkStep]) -> set[str]:
        for step in steps:
            if step.command and self._is_only_about_scratch_files(step.command):
                self._ids.add(step.id)
        return self._ids

    def _remove(self, command: Command, removals: list[WorkStep]) -> None:
        """What was written to a file that is gone has mended nothing."""
        patterns = [operand for operand in command.operands() if operand.find("*") >= _SHORTEST_PATTERN_START]
        removed = {removal.path for removal in removals}
        folders = tuple(f"{path}/" for path in removed)
        for path in list(self._changes_by_path):
            matching = [pattern for pattern in patterns if fnmatchcase(path, pattern)]
            if path not in removed and not path.startswith(folders) and not matching:
                continue
            earlier = [change for change in self._changes_by_path.pop(path) if change not in removals]
            self._ids.update(change.id for change in earlier)
            if earlier and self._is_new[path]:
                self._scratch_names.update([basename(path), *map(basename, matching)])

    def _is_only_about_scratch_files(self, line: str) -> bool:
        """Whether the line does nothing but run or remove them."""
        if not any(name in line for name in self._scratch_names):
            return False
        for command in purposes.innermost_commands(line):
            if command.program in _REMOVING:
                is_about_them = self._scratch_names.issuperset(map(basename, command.operands()))
            else:
                is_about_them = not self._scratch_names.isdisjoint(map(basename, command.whole))
            if purposes.does_work(command) and not is_about_them:
                return False
        return True


def _changes_of(files: list[str], changes: list[WorkStep]) -> list[WorkStep]:
    """A step's path starts at the top of the repository, so only the last names are compared."""
    names = {basename(file.rstrip("/")) for file in files}
    return [change for change in changes if basename(change.path or "") in names]
