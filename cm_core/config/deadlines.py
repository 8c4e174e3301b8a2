"""Lets a slow or busy machine wait longer before a hook, an agent's search or a short call to the daemon gives up."""

import os

VARIABLE = "CM_TIME_FACTOR"
# A timer cannot be set to any time whatever.
_LARGEST_FACTOR = 1000


def stretched(seconds: float) -> float:
    """Multiplies a time limit by `CM_TIME_FACTOR`. A value that is no number from 1 to 1000 is ignored."""
    try:
        factor = float(os.environ.get(VARIABLE, "1"))
    except ValueError:
        return seconds
    if 1 <= factor <= _LARGEST_FACTOR:
        return seconds * factor
    return seconds
