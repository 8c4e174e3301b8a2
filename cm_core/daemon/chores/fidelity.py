"""Has derived notes checked against their sources. The NLI model is fetched when the first one has been saved."""

from cm_core.config import process
from cm_core.daemon.chores.chore import Chore, Workplace
from cm_core.ops.derived import unsupported
from cm_core.ops.reader import reading

# By name, so that the daemon does not import what only that process needs.
_TASK = "cm_core.ops.derived.model_check"


def _check(place: Workplace) -> None:
    if not place.caller.home.settings().fidelity_use_model:
        return
    with reading(place.caller, place.workspace) as reader:
        is_waiting = bool(unsupported.unchecked(reader))
    if is_waiting:
        process.run_task(_TASK, place.workspace.name, report=place.caller.report)


CHORE = Chore(
    name="fidelity",
    task="Checking derived notes",
    without_it="Insights and summaries are checked against their sources by their wording only",
    work=_check,
)
