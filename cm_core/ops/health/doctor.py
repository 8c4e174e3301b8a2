"""Checks everything that the memory needs, and says what to do about each finding."""

from dataclasses import replace

from cm_core.model.errors import ContextMemoryError, reason
from cm_core.model.results.health import Check, Diagnosis
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.ops.health.doctor_checks import PARTS, Finding, Part


@operation
def doctor(caller: Caller, *, fix: bool = False) -> Diagnosis:
    """Check everything that the memory needs, and name a remedy for each problem.

    Without `fix`, nothing is downloaded and no note is changed. With it, whatever is needed of this is done: waiting
    commits are made, the workspace is closed to other users, missing parts are downloaded, and the daemon is restarted.
    """
    checks = []
    for part in PARTS:
        checks += _examine(caller, part, fix)
    is_broken = any(check.state == "broken" for check in checks)
    return Diagnosis(ok=not is_broken, checks=checks)


def _examine(caller: Caller, part: Part, fix: bool) -> list[Check]:
    """Checks one part. If it is not in order and can be repaired, `fix` does that and checks it again."""
    findings = _findings(caller, part)
    what_was_fixed = None
    if fix and part.repair and any(finding.state != "ok" for finding in findings):
        try:
            what_was_fixed = part.repair(caller)
        except (ContextMemoryError, OSError) as error:
            findings = [Finding("broken", f"{reason(error)}.", findings[0].remedy)]
        else:
            findings = _findings(caller, part)

    checks = []
    for finding in findings:
        checks.append(Check(name=part.name, state=finding.state, detail=finding.detail, remedy=finding.remedy))
    if checks:
        checks[0] = replace(checks[0], fixed=what_was_fixed)
    return checks


def _findings(caller: Caller, part: Part) -> list[Finding]:
    """An error in a check becomes its finding, so that the other checks still run."""
    try:
        return list(part.check(caller))
    except (ContextMemoryError, OSError) as error:
        return [Finding("broken", f"{reason(error)}.", "Mend that, then run cm doctor again.")]
