"""All chores, in the order in which `index` waits for them."""

from cm_core.daemon.chores import entities, fidelity, thought_types
from cm_core.daemon.chores.chore import Chore
from cm_core.daemon.chores.threads import proposing

CHORES: list[Chore] = [
    thought_types.CHORE,
    proposing.CHORE,
    entities.CHORE,
    fidelity.CHORE,
]
