"""The process that reads a transcript for which a hook has no time."""

import os

from cm_core.adapters.hooks.failures import log_failure
from cm_core.memory import Memory

# The agent's own work comes first.
_NICENESS = 10


def main() -> None:
    os.nice(_NICENESS)
    try:
        Memory(client="hook", agent=True)._finish_captures()
    except Exception as error:
        log_failure("Capturing in the background", error)
