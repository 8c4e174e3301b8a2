"""Pairs each command that failed with what was done until it passed."""

from collections.abc import Sequence

from cm_core.model.results.work import COMMAND, READ, Fix, WorkStep


def fixes_in(steps: Sequence[WorkStep]) -> list[Fix]:
    """Returns each error that was mended, in order. The last of a fix's steps is the command that passed."""
    fixes = []
    failed_at: dict[str, int] = {}
    for position, step in enumerate(steps):
        if step.kind != COMMAND or not step.command or step.exit_status is None:
            continue
        if step.exit_status:
            failed_at.setdefault(step.command, position)
        elif step.command in failed_at:
            start = failed_at.pop(step.command)
            done = [later for later in steps[start + 1 : position + 1] if later.kind != READ]
            fixes.append(Fix(command=step.command, error=steps[start].error or "", steps=done))
    return fixes


def still_failing(steps: Sequence[WorkStep]) -> list[WorkStep]:
    """Returns the last run of each command that failed, and has not passed since."""
    last_runs = {step.command: step for step in steps if step.kind == COMMAND and step.exit_status is not None}
    return [step for step in last_runs.values() if step.exit_status]
