"""Waits for conditions. A test never waits for a time, since no time is long enough on every machine."""

import socket
import time
from contextlib import contextmanager
from pathlib import Path

from cm_core.client import wire
from cm_core.config.home import Home

# Only so that a broken test ends. No test that works comes near it, however busy the machine is.
PATIENCE_SECONDS = 300
_FIRST_PAUSE_SECONDS = 0.02
_LONGEST_PAUSE_SECONDS = 0.25


def eventually(condition):
    """Calls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    pause = _FIRST_PAUSE_SECONDS
    while True:
        if result := condition():
            return result
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(pause)
        # Looking too often would take the processor from what is waited for.
        pause = min(1.5 * pause, _LONGEST_PAUSE_SECONDS)


def is_alive(pid):
    """Whether the process runs. One that has ended and is not yet reaped does not."""
    try:
        after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2]
    except OSError:
        return False
    state = after_name.split()[0]
    return state != "Z"


@contextmanager
def attending():
    """Keeps the running daemon from leaving as idle, as any client does for as long as it is connected."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(wire.socket_path(Home.find())))
        yield
