"""Starts a standby process in the background."""

import fcntl
import os
from contextlib import ExitStack, suppress

from cm_core.config.home import Home
from cm_core.model.errors import ContextMemoryError

# A home has at most this many: for the plugin and for an installed package, each under a shell's limits and an agent's.
_MOST_PROCESSES = 4


def start_if_daemon_runs(address: bytes) -> None:
    """Starts a standby process for this address, and does not wait for it. It never raises an error."""
    with suppress(OSError, ContextMemoryError), ExitStack() as stack:
        home = Home.find()
        daemon_lock = stack.enter_context(open(home.state / "daemon.lock", "rb")).fileno()
        if _try_lock(daemon_lock, fcntl.LOCK_SH):
            # A daemon holds this lock for as long as it runs.
            return
        for number in range(_MOST_PROCESSES):
            own_lock = os.open(home.state / f"standby-{number}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            stack.callback(os.close, own_lock)
            if _try_lock(own_lock, fcntl.LOCK_EX):
                _start(address, daemon_lock, own_lock)
                return


def _start(address: bytes, daemon_lock: int, own_lock: int) -> None:
    import socket
    import subprocess

    from cm_core.config import process

    with socket.socket(socket.AF_UNIX) as listener:
        # This fails if another one is still loading.
        listener.bind(address)
        descriptors = [listener.fileno(), daemon_lock, own_lock]
        subprocess.Popen(
            process.python_command("cm_core.adapters.standby.server", *map(str, descriptors)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=descriptors,
            cwd="/",
            start_new_session=True,
        )


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
