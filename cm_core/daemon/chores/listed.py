"""All chores, in the order in which `index` waits for them."""

from cm_core.daemon.chores import fidelity
from cm_core.daemon.chores.chore import Chore
from cm_core.daemon.chores.threads import proposing

CHORES: list[Chore] = [
    proposing.CHORE,
    fidelity.CHORE,
]
