"""Pairs each command that failed with what was done until it passed."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from cm_core.model.results.work import CHANGE, COMMAND, Fix, WorkStep
from cm_core.text.work import by_products, purposes
from cm_core.text.work.purposes import Purpose
from cm_core.text.work.tasks import Exchange, Task

# After more steps than these, nobody can say which of them has mended the error.
_MOST_STEPS_UNTIL_PASS = 200
_MOST_REMEDIES = 16
# Each command is compared with every open failure, so only the latest are kept.
_MOST_OPEN_FAILURES = 20
# Only such an error can be mended by a `cd`.
_NOT_FOUND = re.compile(r"(?i)no such|not found|(?:not|n't) (?:find|open|exist)|enoent|\bno \w|not a git|missing")
# Their scripts are not stored. So such a command is taken for a rerun only if it follows soon.
_WITH_INLINE_SCRIPT = ("python", "node", "bash", "sh", "ruby", "perl")
_MOST_STEPS_FOR_INLINE_SCRIPT = 8
# An edit can cause such an error, which then comes before the one that it was to mend, and hides it.
_BROKEN_SOURCE = re.compile(r"(?:Syntax|Indentation|Name|Reference|Import)Error|error TS\d|error\[E\d|\.\w+:\d+:\d+: ")
# Begins the action of a command such as `ls` or `test`.
_SHOWING = "showing "

# An agent runs the same few commands again and again, and reading one takes longer than all else here.
_purposes_of = lru_cache(maxsize=4096)(purposes.purposes_of)
_is_mending_command = lru_cache(maxsize=4096)(purposes.may_mend)


@dataclass
class _Failure:
    """One error of one command, with the positions of the steps in which it was first and last seen."""

    purpose: Purpose
    first: int
    last: int


class _Occasion(NamedTuple):
    """The task and the prompt for which a step was taken."""

    task: Task
    exchange: Exchange


def fixes_in_tasks(tasks: Sequence[Task]) -> list[Fix]:
    """Like `fixes_in`, for a whole conversation. What was done for another request in between is no part of a fix."""
    steps = []
    occasions = {}
    for task in tasks:
        for exchange in task.exchanges:
            steps += exchange.steps
            for step in exchange.steps:
                occasions[step.id] = _Occasion(task, exchange)
    return _Walk(steps, occasions).fixes()


def fixes_in(steps: Sequence[WorkStep]) -> list[Fix]:
    """Returns each error that was mended, in order.

    A fix has the changes and the commands that may have mended it. Its last step is the command that passed, which
    is the whole fix if only the command was changed.
    """
    return _Walk(steps).fixes()


def still_failing(steps: Sequence[WorkStep]) -> list[WorkStep]:
    """Returns the last run of each command that failed, and has not passed since."""
    latest: list[_Failure] = []
    for failure in sorted(_Walk(steps).open_failures, key=lambda failure: failure.last):
        latest = [other for other in latest if not other.purpose.is_like(failure.purpose)]
        latest.append(failure)
    return [steps[failure.last] for failure in latest if not failure.purpose.action.startswith(_SHOWING)]


def has_failed(step: WorkStep) -> bool:
    """A command that has failed behind a pipe has an error, and the status 0."""
    return bool(step.exit_status or step.error)


def is_changed_command(failed: str, passed: str, error: str) -> bool:
    """Whether a rerun differs in something that can mend the error."""
    with_folder = _NOT_FOUND.search(error) is not None
    before = purposes.essential_words(failed, with_folder=with_folder)
    return before != purposes.essential_words(passed, with_folder=with_folder)


class _Walk:
    """Goes through the steps once, and keeps the failures that no pass has ended yet."""

    def __init__(self, steps: Sequence[WorkStep], occasions: Mapping[str, _Occasion] | None = None) -> None:
        self._steps = steps
        self._occasions = occasions
        self.open_failures: list[_Failure] = []
        self._mended: list[tuple[_Failure, Fix]] = []
        # Those whose pass may have hidden or skipped the error. The next run of the command can refute them.
        self._doubtful: list[_Failure] = []
        for position, step in enumerate(steps):
            if step.kind != COMMAND or step.exit_status is None:
                continue
            step_purposes = _purposes_of(step.command or "")
            if not step_purposes and (step.error or not step.exit_status):
                # It only shows something, so only the very same command confirms a fix.
                step_purposes = [Purpose(f"{_SHOWING}{step.command}", [])]
            if step_purposes and has_failed(step):
                self._fail(position, step_purposes[-1])
            elif step_purposes:
                self._pass(position, step_purposes)

    def fixes(self) -> list[Fix]:
        return [fix for _, fix in sorted(self._mended, key=lambda mended: mended[0].first)]

    def _fail(self, position: int, purpose: Purpose) -> None:
        for failure in [failure for failure in self._doubtful if failure.purpose.is_like(purpose)]:
            self._doubtful.remove(failure)
            if self._has_same_error(failure, position):
                self._mended = [mended for mended in self._mended if mended[0] is not failure]
                self.open_failures.append(failure)
        for failure in self.open_failures:
            if failure.purpose.is_like(purpose) and self._has_same_error(failure, position):
                failure.last = position
                failure.purpose = purpose
                return
        self.open_failures.append(_Failure(purpose, first=position, last=position))
        del self.open_failures[:-_MOST_OPEN_FAILURES]
        del self._doubtful[:-_MOST_OPEN_FAILURES]

    def _has_same_error(self, failure: _Failure, position: int) -> bool:
        earlier = self._steps[failure.last].error or ""
        later = self._steps[position].error or ""
        return earlier == later or (bool(_keys_of(earlier)) and _keys_of(earlier) == _keys_of(later))

    def _pass(self, position: int, passed: list[Purpose]) -> None:
        is_status_hidden = purposes.hides_status(self._steps[position].command or "")
        if not is_status_hidden:
            self._doubtful = [failure for failure in self._doubtful if not _is_covered(failure.purpose, passed)]
        for failure in list(self.open_failures):
            if not any(purpose.is_like(failure.purpose) for purpose in passed):
                continue
            is_narrower = not _is_covered(failure.purpose, passed)
            fix = self._fix_of(failure, position, counts_command=not is_narrower)
            if is_narrower or is_status_hidden:
                if fix is None:
                    continue
                self._doubtful.append(failure)
            self.open_failures.remove(failure)
            if fix and fix.error:
                self._mended.append((failure, fix))

    def _fix_of(self, failure: _Failure, position: int, *, counts_command: bool) -> Fix | None:
        """Returns None if nothing was done, as with a flaky test."""
        failed = self._steps[failure.last]
        passed = self._steps[position]
        error = failed.error or ""
        if position - failure.last > _MOST_STEPS_UNTIL_PASS:
            return None
        remedies = self._remedies(failure, self._end_of(failure, position))
        since_last_failure = {step.id for step in self._steps[failure.last + 1 : position]}
        was_something_done = any(step.id in since_last_failure for step in remedies)
        if failure.purpose.action in _WITH_INLINE_SCRIPT:
            if position - failure.last > _MOST_STEPS_FOR_INLINE_SCRIPT:
                return None
            counts_command = counts_command and _NOT_FOUND.search(error) is not None
        is_changed = counts_command and is_changed_command(failed.command or "", passed.command or "", error)
        if not was_something_done and not is_changed:
            return None
        return Fix(command=failed.command or "", error=error, steps=[*remedies[:_MOST_REMEDIES], passed])

    def _end_of(self, failure: _Failure, pass_position: int) -> int:
        """The position of the first run without the error: the pass, or one in which it gave way to another."""
        failed = self._steps[failure.last]
        error = failed.error or ""
        for position in range(failure.last + 1, pass_position):
            step = self._steps[position]
            if not step.error or not _is_covered(failure.purpose, _purposes_of(step.command or "")[-1:]):
                continue
            if _keys_of(error) & _keys_of(step.error):
                continue
            since_failure = self._steps[failure.last + 1 : position]
            remedies = [remedy for remedy in self._remedies(failure, position) if remedy in since_failure]
            was_edited = any(remedy.kind == CHANGE for remedy in remedies)
            if was_edited and _BROKEN_SOURCE.search(step.error) and not _BROKEN_SOURCE.search(error):
                continue
            if remedies or is_changed_command(failed.command or "", step.command or "", error):
                return position
        return pass_position

    @cached_property
    def _by_product_ids(self) -> set[str]:
        return by_products.ids_among(self._steps)

    def _remedies(self, failure: _Failure, position: int) -> list[WorkStep]:
        """Each changed file and each command once. A command after which the error came again has not mended it."""
        error = self._steps[failure.last].error or ""
        candidates = []
        start = max(failure.first + 1, position - _MOST_STEPS_UNTIL_PASS)
        for between in range(start, position):
            step = self._steps[between]
            if step.id in self._by_product_ids:
                continue
            is_change = step.kind == CHANGE and by_products.call_of(step) != self._steps[failure.first].id
            if is_change or (between > failure.last and _may_mend(step, failure.purpose, error)):
                candidates.append(step)
        related = self._related(candidates, self._steps[failure.last], self._steps[position])
        return list({step.path or step.command: step for step in related}.values())

    def _related(self, steps: list[WorkStep], failed: WorkStep, rerun: WorkStep) -> list[WorkStep]:
        """The steps for the prompts of both runs and those that go on about the error, or else for both runs' tasks."""
        if not self._occasions:
            return steps
        of_failure = self._occasions[failed.id]
        of_rerun = self._occasions[rerun.id]
        closest = []
        in_same_tasks = []
        for step in steps:
            occasion = self._occasions[step.id]
            exchange = occasion.exchange
            if occasion.task is not of_failure.task and occasion.task is not of_rerun.task:
                continue
            in_same_tasks.append(step)
            has_a_run = exchange is of_failure.exchange or exchange is of_rerun.exchange
            if has_a_run or exchange.goes_on_about(of_failure.exchange, failed.error or ""):
                closest.append(step)
        return closest or in_same_tasks


@lru_cache(maxsize=256)
def _keys_of(error: str) -> frozenset[str]:
    from cm_core.text.work import fingerprints

    return frozenset(fingerprint.key for fingerprint in fingerprints.of_error(error))


def _is_covered(failed: Purpose, passed: list[Purpose]) -> bool:
    return any(purpose.is_like(failed) and not purpose.is_narrower_than(failed) for purpose in passed)


def _may_mend(step: WorkStep, failed: Purpose, error: str) -> bool:
    if step.kind != COMMAND or not step.command or has_failed(step) or not _is_mending_command(step.command):
        return False
    if step.exit_status is None and purposes.hides_status(step.command):
        # It seems to have failed behind a pipe.
        return False
    if purposes.is_only_cd(step.command):
        return _NOT_FOUND.search(error) is not None
    step_purposes = _purposes_of(step.command)
    return not step_purposes or not all(purpose.is_like(failed) for purpose in step_purposes)
